#include "base/backoff.h"

#include <limits.h>

#include "base/macros.h"
#include "tests/support/unit.h"

TEST(waits_grow_to_the_limit_and_spread_by_a_fifth)
{
    static const struct {
        unsigned failures;
        lull__time wait;
    } steps[] = {{1, 1000}, {2, 1600}, {3, 2560}, {6, 10485}, {12, 120000}, {UINT_MAX, 120000}};
    const lull__backoff backoff = {1000, 120000, LULL__BACKOFF_MULTIPLIER};
    for (size_t i = 0; i < LULL__COUNT(steps); i++) {
        lull__time least = LULL__NEVER;
        lull__time most = 0;
        for (int round = 0; round < 1000; round++) {
            lull__time wait = lull__backoff_wait(&backoff, steps[i].failures);
            least = LULL__MIN(least, wait);
            most = LULL__MAX(most, wait);
        }
        ck_assert_double_eq_tol((double)least / (double)steps[i].wait, 0.82, 0.021);
        ck_assert_double_eq_tol((double)most / (double)steps[i].wait, 1.18, 0.021);
    }
}
END_TEST

TEST(a_wait_without_a_limit_does_not_overflow)
{
    const lull__backoff backoff = {LULL__SEC(1), LULL__NEVER, 2};
    ck_assert_int_gt(lull__backoff_wait(&backoff, 5000), LULL__NEVER / 2);
}
END_TEST
