#include "tests/unit/h2/pair.h"

/* Opens streams on which the client (if `upload`) or the server can send at will. */
static side *open_streams(bool upload, size_t count)
{
    pair_join();
    for (size_t i = 0; i < count; i++) {
        request(0, false);
        exchange();
        respond(&server.streams[i], 0, false);
    }
    exchange();
    return upload ? &client : &server;
}

static void top_up(probe *call)
{
    if (lull__h2_stream_unsent(&call->stream) < LULL__MIB(1))
        send_more(call, LULL__MIB(1), false);
}

/* Returns the bytes that were carried. */
static size_t round_trip(void)
{
    size_t size = carry(&client, &server);
    return size + carry(&server, &client);
}

TEST_EACH(an_endless_stream_does_not_hold_up_a_later_one, 2)
{
    side *from = open_streams(_i, 2), *to = _i ? &server : &client;
    for (int i = 0; i < 12; i++) {
        top_up(&from->streams[0]);
        if (i == 10)
            send_more(&from->streams[1], 100, false);
        round_trip();
    }
    ck_assert_uint_eq(to->streams[1].received, 100);
    pair_free();
}
END_TEST

TEST_EACH(endless_streams_share_the_connection, 2)
{
    side *from = open_streams(_i, 3), *to = _i ? &server : &client;
    for (size_t carried = 0; carried < LULL__MIB(15); carried += round_trip())
        for (size_t j = 0; j < 3; j++)
            top_up(&from->streams[j]);
    for (size_t j = 0; j < 3; j++)
        ck_assert_uint_ge(to->streams[j].received, LULL__MIB(4));
    pair_free();
}
END_TEST

TEST(a_queue_of_short_streams_does_not_hold_up_a_long_one)
{
    open_streams(false, 30);
    send_more(&server.streams[0], LULL__KIB(900), true);
    for (size_t i = 1; i < 30; i++)
        send_more(&server.streams[i], LULL__KIB(200), true);
    for (size_t carried = 0; carried < LULL__KIB(2560);)
        carried += round_trip();
    assert_ended(&client.streams[0], LULL__H2_ENDED);
    ck_assert(!client.streams[29].closed);
    pair_free();
}
END_TEST

TEST(streams_share_a_small_connection_window)
{
    pair_make();
    lull__h2_receive(server.h2, (lull_bytes){NGHTTP2_CLIENT_MAGIC, NGHTTP2_CLIENT_MAGIC_LEN}, now);
    inject(&server, NGHTTP2_SETTINGS, 0, 0, "\0\4\x10\0\0\0", 6);
    inject_request(1, "", 0);
    inject_request(3, "", 0);
    respond(&server.streams[0], LULL__MIB(4), true);
    respond(&server.streams[1], 100, true);
    for (int i = 0; i < 6; i++) {
        carry(&server, NULL);
        inject(&server, NGHTTP2_WINDOW_UPDATE, 0, 0, "\0\1\0\0", 4);
    }
    assert_ended(&server.streams[1], LULL__H2_ENDED);
    pair_free();
}
END_TEST

TEST(a_stream_can_be_reset_while_it_waits_for_its_turn)
{
    open_streams(false, 3);
    for (size_t i = 0; i < 3; i++)
        send_more(&server.streams[i], LULL__KIB(900), true);
    round_trip();
    lull__h2_stream_reset(&server.streams[0].stream, LULL__H2_CANCEL);
    exchange();
    assert_ended(&client.streams[1], LULL__H2_ENDED);
    assert_ended(&client.streams[2], LULL__H2_ENDED);
    pair_free();
}
END_TEST
