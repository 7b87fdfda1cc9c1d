#include "tests/unit/h2/pair.h"

static const struct {
    uint8_t type, flags;
    int32_t id;
    const char *payload;
    size_t size;
    int burst, per_second;
    const char *complaint;
} FLOODS[] = {
    {NGHTTP2_RST_STREAM, 0, 1, "\0\0\0\x08", 4, 20000, 5000, "resets"},
    {NGHTTP2_PING, 0, 0, "12345678", 8, 1000, 100, "pings"},
    {NGHTTP2_PING, NGHTTP2_FLAG_ACK, 0, "12345678", 8, 1000, 100, "pings"},
    {NGHTTP2_SETTINGS, 0, 0, "", 0, 1000, 100, "SETTINGS"},
    {NGHTTP2_WINDOW_UPDATE, 0, 0, "\0\0\0\1", 4, 100000, 20000, "WINDOW_UPDATE"},
    {NGHTTP2_DATA, 0, 1, "", 0, 10000, 1000, "empty"},
    {NGHTTP2_PRIORITY, 0, 1, "\0\0\0\0\1", 5, 10000, 1000, "useless"},
    {0xee, 0, 0, "", 0, 10000, 1000, "useless"},
};

/* How many frames `to` takes before it breaks, up to `most`. */
static int flood(side *to, size_t kind, int most)
{
    int count = 0;
    for (; count < most && lull__h2_condition(to->h2) == LULL__H2_OPEN; count++) {
        inject(to, FLOODS[kind].type, FLOODS[kind].flags, FLOODS[kind].id, FLOODS[kind].payload,
               FLOODS[kind].size);
        if (count % 500 == 0)
            carry(to, NULL);
    }
    return count;
}

/* At either end, and at a server that has given notice. */
TEST_EACH(a_flood_is_stopped_after_its_burst_and_what_time_adds, 3 * LULL__COUNT(FLOODS))
{
    size_t kind = (size_t)_i / 3;
    side *to = _i % 3 ? &server : &client;
    pair_join();
    for (int i = 0; i < 2; i++) {
        request(0, false);
        exchange();
        respond(&server.streams[i], 0, false);
    }
    if (_i % 3 == 2)
        lull__h2_leave(server.h2, now);
    advance(LULL__SEC(1));
    exchange();
    now += LULL__SEC(100);

    /* The first reset is of a stream that has been open for long, which is free. */
    int burst = FLOODS[kind].burst + (FLOODS[kind].type == NGHTTP2_RST_STREAM);
    ck_assert_int_eq(flood(to, kind, burst), burst);
    now += LULL__SEC(1);
    ck_assert_int_eq(flood(to, kind, INT32_MAX), FLOODS[kind].per_second + 1);
    assert_broken(to, NGHTTP2_ENHANCE_YOUR_CALM, FLOODS[kind].complaint);
    pair_free();
}
END_TEST

TEST(resets_that_the_peer_provokes_count_too)
{
    pair_join();
    server.refuses = true;
    int32_t id = 1;
    for (; id < 50000 && lull__h2_condition(server.h2) == LULL__H2_OPEN; id += 2) {
        inject_request(id, "", 0);
        if (id % 32 == 1)
            carry(&server, NULL);
    }
    ck_assert_int_gt(id, 40000);
    assert_broken(&server, NGHTTP2_ENHANCE_YOUR_CALM, "resets");
    pair_free();
}
END_TEST

TEST(a_client_may_cancel_every_call_that_is_being_answered)
{
    pair_join();
    for (int32_t id = 1; id < 50000; id += 2) {
        server.n_streams = 0;
        server.streams[0] = (probe){0};
        inject_request(id, "", 0);
        respond(&server.streams[0], 0, false);
        carry(&server, NULL);
        inject(&server, NGHTTP2_RST_STREAM, 0, id, "\0\0\0\x08", 4);
    }
    ck_assert_int_eq(lull__h2_condition(server.h2), LULL__H2_OPEN);
    pair_free();
}
END_TEST
