/* Failed allocations. */
#include "tests/unit/wire/faults.h"

#include <errno.h>

#include "tests/support/allocation.h"
#include "tests/support/unit.h"

int fail_each_allocation(int (*step)(void))
{
    for (int failures = 0;; failures++) {
        fail_allocation(failures + 1);
        int r = step();
        bool failed = allocation_failed();
        ck_assert_int_eq(r, failed ? -ENOMEM : 0);
        if (!failed)
            return failures;
    }
}
