/* Monotonic time, in nanoseconds. */
#pragma once

#include <lull/base.h>

typedef int64_t lull__time;

#define LULL__NEVER INT64_MAX
#define LULL__MS(count) ((lull__time)(count)*1000000)
#define LULL__SEC(count) ((lull__time)(count)*1000000000)

/* The only reading of the clock, so that a simulation can link another. Always above zero. */
lull__time lull__now(void);

/* `start + span`, which stops at LULL__NEVER. A negative span counts as none. */
static inline lull__time lull__after(lull__time start, lull__time span)
{
    if (span <= 0)
        return start;
    return span > LULL__NEVER - start ? LULL__NEVER : start + span;
}

static inline double lull__seconds(lull__time span)
{
    return (double)span / (double)LULL__SEC(1);
}
