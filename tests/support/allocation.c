/* Failed allocations. */
#include "tests/support/allocation.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

/* How many are left until the one that fails: 0 if none will, and FAILED once it has. */
enum { FAILED = -1 };
static _Thread_local atomic_int here;
static atomic_int anywhere;

void fail_allocation(int nth)
{
    here = nth;
}

void fail_allocation_anywhere(int nth)
{
    anywhere = nth;
}

bool allocation_failed(void)
{
    int left_here = atomic_exchange(&here, 0);
    return atomic_exchange(&anywhere, 0) == FAILED || left_here == FAILED;
}

/* Relaxed, so that ThreadSanitizer does not take every allocation for a synchronisation. */
static bool runs_out(atomic_int *countdown)
{
    int left = atomic_load_explicit(countdown, memory_order_relaxed);
    while (left > 0 &&
           !atomic_compare_exchange_weak_explicit(countdown, &left, left == 1 ? FAILED : left - 1,
                                                  memory_order_relaxed, memory_order_relaxed)) {
    }
    return left == 1;
}

static bool fails(void)
{
    if (!runs_out(&here) && !runs_out(&anywhere))
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(name, parameters, arguments)                \
    void *__real_##name parameters;                      \
    void *__wrap_##name parameters;                      \
    void *__wrap_##name parameters                       \
    {                                                    \
        return fails() ? NULL : __real_##name arguments; \
    }

WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(realloc, (void *memory, size_t size), (memory, size))
WRAP(reallocarray, (void *memory, size_t count, size_t size), (memory, count, size))
WRAP(strdup, (const char *text), (text))
