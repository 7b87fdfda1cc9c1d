/* When a socket's low-water mark is raised, and when it falls. */
#include "call/lowwater.h"

#include <sys/socket.h>

#include "tests/support/unit.h"

#define FRAME_BYTES LULL__KIB(16)

static lull__low_water water;
static lull__low_water_share first, second;
static lull__transport transport;
static lull__time now = LULL__SEC(100);

static void open_socket(void)
{
    transport.fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(transport.fd, 0);
}

static int mark(void)
{
    int bytes = 0;
    socklen_t size = sizeof bytes;
    ck_assert_int_eq(getsockopt(transport.fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, &size), 0);
    return bytes;
}

static int mark_after_read(size_t size, size_t missing)
{
    lull__low_water_expect(&water, &first, missing);
    lull__low_water_adjust(&water, &transport, size, now);
    return mark();
}

TEST(the_mark_follows_what_a_message_lacks)
{
    open_socket();
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, LULL__MIB(3)), LULL__KIB(128));
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 50000), 50000);
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 1000), 1);
    ck_assert_int_eq(lull__low_water_next_tick(&water), LULL__NEVER);
}
END_TEST

TEST(only_the_streams_of_the_last_read_count_and_each_once)
{
    open_socket();
    lull__low_water_expect(&water, &first, 90000);
    lull__low_water_expect(&water, &second, 30000);
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 20000), 50000);
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 20000), 20000);
}
END_TEST

TEST(a_peer_that_trickles_is_not_waited_for)
{
    open_socket();
    ck_assert_int_eq(mark_after_read(1400, 50000), 1);
}
END_TEST

TEST_EACH(the_mark_falls_within_two_steps_if_the_rest_does_not_come, 3)
{
    open_socket();
    now += _i * (LULL__LOW_WATER_STEP / 2) - 1;
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 50000), 50000);
    lull__low_water_tick(&water, &transport, now + LULL__LOW_WATER_STEP);
    ck_assert_int_eq(mark(), 50000);

    lull__time due = lull__low_water_next_tick(&water);
    ck_assert_int_le(due, now + 2 * LULL__LOW_WATER_STEP);
    lull__low_water_tick(&water, &transport, due);
    ck_assert_int_eq(mark(), 1);
}
END_TEST

TEST(a_small_message_keeps_the_mark_down_for_a_while)
{
    open_socket();
    lull__low_water_note_message(&water, 50000, now);
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 50000), 50000);
    lull__low_water_note_message(&water, 100, now);
    now += LULL__LOW_WATER_REST - 1;
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 50000), 1);
    now++;
    ck_assert_int_eq(mark_after_read(FRAME_BYTES, 50000), 50000);
}
END_TEST
