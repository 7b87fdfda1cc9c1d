/* Failed allocations. */
#include "tests/unit/wire/faults.h"

#include <errno.h>
#include <stddef.h>

#include "tests/support/unit.h"

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

static int countdown;

void *__wrap_malloc(size_t size)
{
    return countdown > 0 && --countdown == 0 ? NULL : __real_malloc(size);
}

int fail_each_allocation(int (*step)(void))
{
    for (int failures = 0;; failures++) {
        countdown = failures + 1;
        int r = step(), left = countdown;
        countdown = 0;
        ck_assert_int_eq(r, left > 0 ? 0 : -ENOMEM);
        if (left > 0)
            return failures;
    }
}
