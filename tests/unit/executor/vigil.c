/* When a loop stays awake for its next task. */
#include "executor/vigil.h"

#include "tests/support/unit.h"

#define WAKE_TIME (LULL__MS(1) / 100)

static lull__vigil vigil;
static lull__time now = LULL__SEC(1);

static bool is_kept_after(lull__time span, bool ran_tasks)
{
    now += span;
    lull__vigil_note_turn(&vigil, ran_tasks, WAKE_TIME, now);
    return lull__vigil_is_kept(&vigil);
}

static int count_vigils(int tasks, lull__time gap)
{
    int kept = 0;
    for (int i = 0; i < tasks; i++)
        kept += is_kept_after(gap, true);
    return kept;
}

TEST(a_vigil_follows_a_task_and_lasts_for_two_wake_times)
{
    ck_assert(!is_kept_after(0, false));
    ck_assert(is_kept_after(0, true));
    ck_assert(is_kept_after(2 * WAKE_TIME - 1, false));
    ck_assert(!is_kept_after(1, false));
}
END_TEST

TEST(slow_wake_ups_do_not_stretch_it_past_the_limit)
{
    lull__vigil_note_turn(&vigil, true, LULL__SEC(1), now);
    ck_assert(!is_kept_after(LULL__LONGEST_VIGIL, false));
}
END_TEST

TEST(none_begins_without_a_wake_time)
{
    lull__vigil_note_turn(&vigil, true, 0, now);
    ck_assert(!lull__vigil_is_kept(&vigil));
}
END_TEST

TEST(vigils_are_kept_only_while_they_pay)
{
    ck_assert_int_eq(count_vigils(10000, WAKE_TIME), 10000);
    ck_assert_int_lt(count_vigils(10000, 3 * WAKE_TIME), 50);
    count_vigils(1000, WAKE_TIME);
    ck_assert_int_eq(count_vigils(10000, WAKE_TIME), 10000);
}
END_TEST
