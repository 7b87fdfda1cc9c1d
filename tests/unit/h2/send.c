#include "tests/unit/h2/pair.h"

TEST(progress_comes_once_when_the_queue_runs_low_and_whenever_it_runs_dry)
{
    pair_join();
    probe *in = open_call();
    in->stream.wants_progress = true;
    respond(in, LULL__KIB(900), false);
    carry(&server, &client);
    ck_assert_int_eq(in->progress, 0);
    exchange();
    ck_assert_int_eq(in->progress, 1);
    send_more(in, 10, false);
    exchange();
    ck_assert_int_eq(in->progress, 2);
    pair_free();
}
END_TEST

TEST(what_is_queued_inside_progress_comes_before_the_trailers)
{
    pair_join();
    probe *in = open_call();
    in->stream.wants_progress = true;
    in->last_words = 5;
    respond(in, 10, false);
    exchange();
    assert_ended(&client.streams[0], LULL__H2_ENDED);
    ck_assert_uint_eq(client.streams[0].received, 15);
    pair_free();
}
END_TEST

TEST_EACH(a_stream_knows_where_its_trailers_end, 4)
{
    static char value[50000];
    static const size_t sizes[] = {1, 16000, 17000, sizeof value};
    memset(value, '~', sizeof value);
    lull__h2_header trailer = {"long", value, 4, sizes[_i], LULL__H2_VOLATILE};
    pair_join();
    probe *in = open_call();
    respond(in, 10, false);
    exchange();
    ck_assert_int_eq(lull__h2_stream_finish(&in->stream, &trailer, 1), 0);
    exchange();
    assert_ended(&client.streams[0], LULL__H2_ENDED);
    ck_assert_uint_eq(in->stream.position, lull__h2_output(server.h2)->written);
    pair_free();
}
END_TEST

TEST(trailers_too_long_to_send_reset_the_stream)
{
    static char value[LULL__KIB(300)];
    memset(value, '~', sizeof value);
    lull__h2_header trailer = {"long", value, 4, sizeof value, LULL__H2_VOLATILE};
    pair_join();
    ck_assert_int_eq(lull__h2_stream_finish(&open_call()->stream, &trailer, 1), 0);
    exchange();
    assert_ended(&client.streams[0], LULL__H2_RESET);
    ck_assert(server.streams[0].closed);
    pair_free();
}
END_TEST

TEST(many_small_blocks_fit_the_output)
{
    pair_join();
    probe *in = open_call();
    respond(in, 0, false);
    for (int i = 0; i < 1000; i++)
        send_more(in, i % 3 ? 2100 : 1100, false);
    exchange();
    ck_assert_uint_eq(client.streams[0].received, in->queued);
    pair_free();
}
END_TEST

/* RFC 9113 section 6.9.2: the windows of open streams follow the setting, even below zero. */
TEST(a_smaller_window_holds_for_open_streams)
{
    pair_join();
    probe *in = open_call();
    respond(in, 100, false);
    carry(&server, NULL);
    inject(&server, NGHTTP2_SETTINGS, 0, 0, "\0\4\0\0\0\x0a", 6);
    send_more(in, 100, true);
    inject(&server, NGHTTP2_WINDOW_UPDATE, 0, 1, "\0\0\0\x5b", 4);
    carry(&server, NULL);
    ck_assert_uint_eq(lull__h2_stream_unsent(&in->stream), 99);
    pair_free();
}
END_TEST
