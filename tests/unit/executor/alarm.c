/* The heap of alarms, on a loop that never starts and with a time that the test chooses. */
#include "base/random.h"
#include "executor/executor.h"
#include "tests/unit/executor/fixture.h"

enum { ALARMS = 200 };

static lull__alarm alarms[ALARMS];
static lull__time expected[ALARMS];
static lull__time now, last_rung;

static void check_ring(lull__alarm *alarm)
{
    lull__time *when = &expected[alarm - alarms];
    ck_assert(*when <= now && *when >= last_rung && alarm->when == LULL__NEVER);
    last_rung = *when;
    *when = LULL__NEVER;
}

TEST(alarms_ring_in_order_however_they_are_set_moved_and_cleared)
{
    lull_executor *loop = make(LOOP);
    for (size_t i = 0; i < ALARMS; i++) {
        lull__alarm_init(&alarms[i], loop, check_ring);
        expected[i] = LULL__NEVER;
    }
    for (now = 1; now < 3000; now++) {
        for (int change = 0; change < 8; change++) {
            int64_t i = lull__random_below(ALARMS);
            expected[i] = change % 4 ? now + lull__random_below(100) : LULL__NEVER;
            lull__alarm_set(&alarms[i], expected[i]);
        }
        lull__alarms_ring(&loop->alarms, now);

        lull__time earliest = LULL__NEVER;
        for (size_t i = 0; i < ALARMS; i++)
            earliest = LULL__MIN(earliest, expected[i]);
        ck_assert(earliest > now && lull__alarms_next(&loop->alarms) == earliest);
    }
    ck_assert_int_eq(lull_executor_free(loop), 0);
}

static void set_again(lull__alarm *alarm)
{
    last_rung++;
    lull__alarm_set(alarm, 0);
}

TEST(an_alarm_that_sets_itself_to_the_past_rings_once_a_turn)
{
    lull_executor *loop = make(LOOP);
    lull__alarm_init(&alarms[0], loop, set_again);
    lull__alarm_set(&alarms[0], 0);
    for (now = 1; now <= 3; now++) {
        lull__alarms_ring(&loop->alarms, now);
        ck_assert_int_eq(last_rung, now);
    }
    ck_assert_int_eq(lull_executor_free(loop), 0);
}
