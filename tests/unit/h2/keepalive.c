#include "tests/unit/h2/pair.h"

static void ping_server(int count, lull__time interval)
{
    for (int i = 0; i < count; i++) {
        advance(interval);
        inject(&server, NGHTTP2_PING, 0, 0, "12345678", 8);
        exchange();
    }
}

TEST(a_silent_peer_is_pinged_and_then_given_up)
{
    server.settings.keepalive_time = LULL__SEC(60);
    pair_join();
    advance(LULL__SEC(60));
    exchange();
    ck_assert_uint_eq(count_frames(&server, NGHTTP2_PING), 1);
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__SEC(60));

    advance(LULL__SEC(60));
    advance(LULL__SEC(20) - 1);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    advance(1);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_DEAD);
    pair_free();
}
END_TEST

TEST_EACH(a_client_pings_without_streams_only_if_told_to, 2)
{
    client.settings.keepalive_time = LULL__SEC(60);
    client.settings.ping_without_streams = _i;
    pair_join();
    ck_assert_int_eq(lull__h2_next_tick(client.h2), _i ? now + LULL__SEC(60) : LULL__NEVER);
    open_call();
    ck_assert_int_eq(lull__h2_next_tick(client.h2), now + LULL__SEC(60));
    pair_free();
}
END_TEST

TEST(the_third_early_ping_sends_the_client_away_but_its_calls_finish)
{
    server.settings.min_ping_interval = LULL__SEC(10);
    pair_join();
    probe *in = open_call();
    ping_server(10, LULL__SEC(10));
    ping_server(2, LULL__SEC(9));
    ck_assert_int_eq(client.leaving, 0);
    ping_server(1, LULL__SEC(9));
    ck_assert(client.too_many_pings);
    respond(in, 10, true);
    exchange();
    assert_ended(&client.streams[0], LULL__H2_ENDED);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_DONE);
    pair_free();
}
END_TEST

TEST(sending_data_forgives_early_pings)
{
    server.settings.min_ping_interval = LULL__SEC(10);
    pair_join();
    probe *in = open_call();
    respond(in, 1, false);
    for (int i = 0; i < 5; i++) {
        ping_server(2, 1);
        send_more(in, 1, false);
    }
    ck_assert_int_eq(client.leaving, 0);
    pair_free();
}
END_TEST

TEST_EACH(pings_without_streams_need_permission, 2)
{
    server.settings.ping_without_streams = _i;
    pair_join();
    ping_server(4, LULL__SEC(3600));
    ck_assert_int_eq(client.too_many_pings, !_i);
    pair_free();
}
END_TEST

TEST(idleness_counts_from_the_last_stream)
{
    server.settings.max_idle = LULL__SEC(10);
    pair_join();
    probe *in = open_call();
    advance(LULL__SEC(60));
    respond(in, 1, true);
    exchange();
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__SEC(10));
    advance(LULL__SEC(10));
    exchange();
    ck_assert_uint_eq(last_frame(&server, NGHTTP2_GOAWAY)->words[0], INT32_MAX);
    pair_free();
}
END_TEST

TEST(an_aged_connection_leaves_and_then_expires)
{
    server.settings.max_age = LULL__SEC(100);
    server.settings.max_age_grace = LULL__SEC(30);
    pair_join();
    open_call();
    advance(LULL__SEC(90) - 1);
    ck_assert_int_eq(server.leaving, 0);
    advance(LULL__SEC(20) + 1);
    exchange();
    ck_assert(server.leaving == 1 && client.leaving == 1);
    advance(LULL__SEC(30) - 1);
    ck_assert_int_eq(server.expired, 0);
    advance(1);
    ck_assert(server.expired == 1 && lull__h2_next_tick(server.h2) == LULL__NEVER);
    pair_free();
}
END_TEST
