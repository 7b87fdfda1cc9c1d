/* Monotonic time, in nanoseconds. */
#include "base/clock.h"

#include <time.h>

lull__time lull__now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return LULL__SEC(now.tv_sec) + now.tv_nsec;
}
