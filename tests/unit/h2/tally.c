#include "tests/unit/h2/pair.h"

TEST_EACH(rejected_streams_are_counted_however_the_bytes_are_split, 20)
{
    pair_join();
    open_call();
    lull__h2_leave_now(server.h2);
    for (size_t i = 0; i < 7; i++)
        request(5 * i, true);
    lull__output *output = lull__h2_send(client.h2, now);
    while (output->size) {
        size_t count = 0;
        const struct iovec *part = lull__output_peek(output, &count);
        size_t size = LULL__MIN(part->iov_len, (size_t)_i + 1);
        lull__h2_receive(server.h2, (lull_bytes){part->iov_base, size}, now);
        lull__output_consume(output, size);
    }
    ck_assert_uint_eq(lull__h2_rejected(server.h2), 7);
    pair_free();
}
END_TEST

TEST(the_trailers_of_a_request_are_not_a_rejected_stream)
{
    pair_join();
    inject_request(1, "", 0);
    lull__h2_leave_now(server.h2);
    inject(&server, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM, 1,
           "\0\1a\1b", 5);
    ck_assert(server.streams[0].input_ended && lull__h2_rejected(server.h2) == 0);
    pair_free();
}
END_TEST

TEST_EACH(the_reset_of_a_stream_that_was_never_opened_is_ignored_however_it_is_split, 44)
{
    static const char frames[] = "\0\0\4\3\0\0\0\0\3\0\0\0\10" /* RST_STREAM on 3 */
                                 "\0\0\4\3\0\0\0\0\5\0\0\0\10" /* and on 5 */
                                 "\0\0\10\6\0\0\0\0\0"         /* PING */
                                 "12345678";
    pair_join();
    open_call();
    for (size_t at = 0, step = (size_t)_i + 1; at < sizeof frames - 1; at += step)
        lull__h2_receive(server.h2,
                         (lull_bytes){frames + at, LULL__MIN(step, sizeof frames - 1 - at)}, now);
    exchange();
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    ck_assert_uint_eq(count_frames(&server, NGHTTP2_PING), 1);
    pair_free();
}
END_TEST
