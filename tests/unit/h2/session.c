#include "tests/unit/h2/pair.h"

TEST(the_handshake_makes_room_for_streams)
{
    pair_make();
    ck_assert(!lull__h2_has_room(client.h2));
    exchange();
    ck_assert(client.ready == 1 && server.ready == 1);
    ck_assert(lull__h2_has_room(client.h2));
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    ck_assert_int_eq(lull__h2_next_tick(server.h2), LULL__NEVER);
    pair_free();
}
END_TEST

TEST(a_silent_peer_runs_out_of_time)
{
    pair_make();
    advance(LULL__SEC(20) - 1);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    advance(1);
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_DEAD);
    ck_assert_str_eq(lull__h2_failure(client.h2), "the handshake timed out");
    pair_free();
}
END_TEST

TEST(http_1_is_named_at_both_ends)
{
    static const char get[] = "GET / HTTP/1.1\r\nHost: a\r\n\r\n", reply[] = "HTTP/1.1 400 Bad\r\n";
    pair_make();
    lull__h2_receive(server.h2, (lull_bytes){get, strlen(get)}, now);
    assert_broken(&server, NGHTTP2_PROTOCOL_ERROR, "does not speak HTTP/2");
    carry(&client, NULL);
    lull__h2_receive(client.h2, (lull_bytes){reply, strlen(reply)}, now);
    assert_broken(&client, NGHTTP2_PROTOCOL_ERROR, "does not follow HTTP/2");
    pair_free();
}
END_TEST

/* The connection errors of RFC 9113, by section, and one limit of nghttp2's own. */
static const struct {
    uint8_t type, flags;
    int32_t id;
    uint8_t payload[6 * 33];
    uint8_t size;
    uint32_t error;
} BREACHES[] = {
    {NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 3, {0x80}, 1, NGHTTP2_COMPRESSION_ERROR}, /* 4.3 */
    {NGHTTP2_DATA, 0, 9, {0}, 1, NGHTTP2_PROTOCOL_ERROR},                                 /* 5.1 */
    {NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 2, {0x83}, 1, NGHTTP2_PROTOCOL_ERROR}, /* 5.1.1 */
    {NGHTTP2_DATA, 0, 0, {0}, 1, NGHTTP2_PROTOCOL_ERROR},                              /* 6.1 */
    {NGHTTP2_RST_STREAM, 0, 1, {0}, 3, NGHTTP2_FRAME_SIZE_ERROR},                      /* 6.4 */
    {NGHTTP2_SETTINGS, 0, 0, {0, 4, 0x80}, 6, NGHTTP2_FLOW_CONTROL_ERROR},             /* 6.5.2 */
    {NGHTTP2_PING, 0, 0, {0}, 7, NGHTTP2_FRAME_SIZE_ERROR},                            /* 6.7 */
    {NGHTTP2_WINDOW_UPDATE, 0, 0, {0}, 4, NGHTTP2_PROTOCOL_ERROR},                     /* 6.9 */
    {NGHTTP2_WINDOW_UPDATE, 0, 0, {0x7f, 0xff}, 4, NGHTTP2_FLOW_CONTROL_ERROR},        /* 6.9.1 */
    {NGHTTP2_CONTINUATION, 0, 1, {0}, 0, NGHTTP2_PROTOCOL_ERROR},                      /* 6.10 */
    {NGHTTP2_PUSH_PROMISE, 0, 1, {0, 0, 0, 2}, 4, NGHTTP2_PROTOCOL_ERROR},             /* 8.4 */
    {NGHTTP2_SETTINGS, 0, 0, {0}, 6 * 33, NGHTTP2_ENHANCE_YOUR_CALM},
};

TEST_EACH(a_breach_breaks_the_connection_though_a_stream_is_open, LULL__COUNT(BREACHES))
{
    pair_join();
    probe *call = open_call();
    inject(&server, BREACHES[_i].type, BREACHES[_i].flags, BREACHES[_i].id, BREACHES[_i].payload,
           BREACHES[_i].size);
    assert_broken(&server, BREACHES[_i].error, "does not follow HTTP/2");
    ck_assert_uint_ge(last_frame(&server, NGHTTP2_GOAWAY)->words[0], 1);
    ck_assert_int_eq(lull__h2_next_tick(server.h2), LULL__NEVER);
    pair_free();
    assert_ended(call, LULL__H2_LOST);
}
END_TEST

/* RFC 9113 section 5.5. */
TEST(unknown_frames_and_settings_are_ignored)
{
    pair_join();
    inject(&server, 0xee, 0xff, 0, "anything", 8);
    inject(&server, NGHTTP2_SETTINGS, 0, 0, "\xfe\x03\0\0\0\1", 6);
    carry(&server, NULL);
    open_call();
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    pair_free();
}
END_TEST
