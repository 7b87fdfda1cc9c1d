#include "tests/unit/h2/pair.h"

#define LITERAL(text)           \
    {                           \
        "\0" text, sizeof(text) \
    }

/* RFC 9113 sections 8.2.1, 8.2.2 and 8.3. */
static const lull_bytes MALFORMED[] = {
    LITERAL("\5Upper\1v"),     LITERAL("\3a b\1v"),         LITERAL("\1a\3x\ny"),
    LITERAL("\1a\3x\0y"),      LITERAL("\12connection\1v"), LITERAL("\2te\4gzip"),
    LITERAL("\10:unknown\1v"), LITERAL("\5:path\2/b"),      LITERAL("\7:status\003200"),
};

TEST_EACH(a_malformed_request_costs_only_its_stream, LULL__COUNT(MALFORMED))
{
    pair_join();
    inject_request(1, MALFORMED[_i].data, MALFORMED[_i].size);
    carry(&server, NULL);
    ck_assert_int_eq(server.streams[0].blocks, 0);
    assert_ended(&server.streams[0], LULL__H2_MALFORMED);
    ck_assert_uint_eq(last_frame(&server, NGHTTP2_RST_STREAM)->words[0], NGHTTP2_PROTOCOL_ERROR);
    inject_request(3, "", 0);
    ck_assert_int_eq(server.streams[1].blocks, 1);
    pair_free();
}
END_TEST

/* RFC 9113 section 8.1.1. */
TEST(a_body_shorter_than_its_content_length_does_not_end_cleanly)
{
    static const lull_bytes length = LITERAL("\16content-length\0015");
    pair_join();
    inject_request(1, length.data, length.size);
    inject(&server, NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, 1, "\0\1", 2);
    carry(&server, NULL);
    ck_assert(!server.streams[0].input_ended);
    assert_ended(&server.streams[0], LULL__H2_MALFORMED);
    pair_free();
}
END_TEST

/* A field of 100 bytes, put in the HPACK table and then named `count` times in a byte each. */
static void inject_repeated_field(size_t count)
{
    uint8_t block[2000] = {0x40, 1, 'a', 100};
    memset(block + 4, 'v', 100);
    memset(block + 104, 0x80 | 62, count);
    inject_request(1, block, 104 + count);
    carry(&server, NULL);
}

TEST(headers_over_the_limit_are_marked)
{
    server.settings.max_header_bytes = 1000;
    pair_join();
    inject_repeated_field(10);
    ck_assert(server.streams[0].oversized && !server.streams[0].closed);
    pair_free();
}
END_TEST

TEST(headers_far_over_the_limit_reset_the_stream_and_keep_hpack_in_step)
{
    server.settings.max_header_bytes = 1000;
    pair_join();
    inject_repeated_field(1500);
    assert_ended(&server.streams[0], LULL__H2_MALFORMED);
    ck_assert_uint_eq(count_frames(&server, NGHTTP2_RST_STREAM), 1);
    ck_assert_uint_eq(server.streams[0].error, NGHTTP2_ENHANCE_YOUR_CALM);
    inject_request(3, "\xbe", 1);
    ck_assert_ptr_nonnull(strstr(server.streams[1].headers, "a=vvv"));
    pair_free();
}
END_TEST

/* RFC 9113 section 6.9: such data still counts against the connection's window. */
TEST(data_for_a_reset_stream_gives_its_window_back)
{
    static const uint8_t zeros[LULL__KIB(256)];
    pair_join();
    inject_request(1, "", 0);
    lull__h2_stream_reset(&server.streams[0].stream, LULL__H2_CANCEL);
    for (int i = 0; i < 1100; i++) {
        inject(&server, NGHTTP2_DATA, 0, 1, zeros, sizeof zeros);
        carry(&server, NULL);
    }
    ck_assert_uint_eq(count_frames(&server, NGHTTP2_WINDOW_UPDATE), 3);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    pair_free();
}
END_TEST

/* RFC 9113 section 8.7: only a stream that was not processed may be called refused. */
TEST_EACH(a_stream_that_was_answered_is_never_unseen, 2)
{
    pair_join();
    respond(open_call(), 10, false);
    exchange();
    if (_i)
        inject(&client, NGHTTP2_RST_STREAM, 0, 1, "\0\0\0\7", 4);
    else
        inject(&client, NGHTTP2_GOAWAY, 0, 0, "\0\0\0\0\0\0\0\0", 8);
    assert_ended(&client.streams[0], _i ? LULL__H2_RESET : LULL__H2_LOST);
    pair_free();
}
END_TEST
