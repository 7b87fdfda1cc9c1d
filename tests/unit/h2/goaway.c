#include "tests/unit/h2/pair.h"

static void assert_goaway(size_t count, uint32_t last_id)
{
    ck_assert_uint_eq(count_frames(&server, NGHTTP2_GOAWAY), count);
    const frame *goaway = last_frame(&server, NGHTTP2_GOAWAY);
    ck_assert_uint_eq(goaway->words[0], last_id);
    ck_assert_uint_eq(goaway->words[1], NGHTTP2_NO_ERROR);
}

static void ask_to_leave(void)
{
    lull__h2_leave(server.h2, now);
    advance(0);
}

TEST(the_notice_comes_before_its_ping_and_the_final_goaway_after_the_ack)
{
    pair_join();
    probe *in = open_call();
    ask_to_leave();
    exchange();
    assert_goaway(1, INT32_MAX);
    ck_assert(last_frame(&server, NGHTTP2_GOAWAY) < last_frame(&server, NGHTTP2_PING));
    ck_assert(client.leaving == 1 && lull__h2_is_leaving(client.h2));
    ck_assert(!lull__h2_has_room(client.h2));

    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__MS(100));
    advance(LULL__MS(100));
    exchange();
    assert_goaway(2, 1);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);

    respond(in, LULL__MIB(3), true);
    exchange();
    assert_ended(&client.streams[0], LULL__H2_ENDED);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_DONE);
    ck_assert_int_eq(lull__h2_condition(client.h2), LULL__H2_DONE);
    ck_assert(!lull__h2_failure(server.h2) && !lull__h2_failure(client.h2));
    pair_free();
}
END_TEST

TEST(a_stream_that_crosses_the_notice_is_served)
{
    pair_join();
    open_call();
    ask_to_leave();
    lull__h2_send(server.h2, now);
    respond(open_call(), 10, true);
    advance(LULL__MS(100));
    exchange();
    assert_goaway(2, 3);
    assert_ended(&client.streams[1], LULL__H2_ENDED);
    ck_assert_uint_eq(lull__h2_rejected(server.h2), 0);
    pair_free();
}
END_TEST

TEST(stragglers_put_off_the_final_goaway_for_five_seconds_at_most)
{
    server.settings.max_streams = 64;
    pair_join();
    open_call();
    ask_to_leave();
    exchange();
    for (int32_t i = 1; i <= 55; i++) {
        advance(LULL__MS(90));
        inject_request(1 + 2 * i, "", 0);
    }
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__MS(50));
    advance(LULL__MS(50));
    carry(&server, NULL);
    assert_goaway(2, 111);
    pair_free();
}
END_TEST

TEST(only_the_ack_of_its_own_ping_hastens_the_final_goaway)
{
    pair_join();
    open_call();
    ask_to_leave();
    carry(&server, NULL);
    inject(&server, NGHTTP2_PING, NGHTTP2_FLAG_ACK, 0, "\0\0\0\0\0\0\0\0", 8);
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__SEC(5));
    pair_free();
}
END_TEST

/* With the final GOAWAY only queued, then sent, and then with the connection done. */
TEST_EACH(a_stream_after_the_final_goaway_is_rejected_unseen, 3)
{
    pair_join();
    probe *first = open_call();
    if (_i == 2)
        respond(first, 1, true);
    lull__h2_leave_now(server.h2);
    if (_i)
        lull__h2_send(server.h2, now);
    probe *late = request(10, true);
    exchange();
    assert_goaway(1, 1);
    assert_ended(late, LULL__H2_UNSEEN);
    ck_assert_uint_eq(server.n_streams, 1);
    ck_assert_uint_eq(lull__h2_rejected(server.h2), 1);
    pair_free();
}
END_TEST

TEST(a_request_that_is_still_queued_when_goaway_comes_is_unseen)
{
    pair_join();
    open_call();
    ask_to_leave();
    probe *queued = request(10, true);
    carry(&server, &client);
    exchange();
    assert_ended(queued, LULL__H2_UNSEEN);
    ck_assert(server.n_streams == 1 && lull__h2_rejected(server.h2) == 0);
    pair_free();
}
END_TEST

TEST(a_new_connection_gets_a_second_for_its_first_stream)
{
    pair_join();
    ask_to_leave();
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__SEC(1));
    open_call();
    advance(0);
    exchange();
    assert_goaway(1, INT32_MAX);
    pair_free();
}
END_TEST

TEST(a_connection_that_never_shakes_hands_is_closed)
{
    pair_make();
    ask_to_leave();
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + LULL__SEC(3));
    advance(LULL__SEC(3));
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_DEAD);
    pair_free();
}
END_TEST

TEST(asking_again_can_only_bring_the_time_closer)
{
    pair_join();
    open_call();
    lull__h2_leave(server.h2, now + 20);
    lull__h2_leave(server.h2, now + 10);
    lull__h2_leave(server.h2, now + 30);
    ck_assert_int_eq(lull__h2_next_tick(server.h2), now + 10);
    pair_free();
}
END_TEST

TEST(a_client_leaves_after_its_last_stream)
{
    pair_join();
    probe *in = open_call();
    lull__h2_leave(client.h2, now);
    ck_assert_int_eq(lull__h2_next_tick(client.h2), LULL__NEVER);
    respond(in, 10, true);
    exchange();
    advance(0);
    exchange();
    ck_assert_uint_eq(count_frames(&client, NGHTTP2_GOAWAY), 1);
    ck_assert_int_eq(lull__h2_condition(client.h2), LULL__H2_DONE);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_DONE);
    pair_free();
}
END_TEST

TEST(the_complaint_in_a_goaway_is_kept)
{
    pair_join();
    inject(&client, NGHTTP2_GOAWAY, 0, 0, "\0\0\0\0\0\0\0\2oops", 12);
    ck_assert_str_eq(lull__h2_failure(client.h2), "the peer sent GOAWAY (INTERNAL_ERROR: oops)");
    pair_free();
}
END_TEST
