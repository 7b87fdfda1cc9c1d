/* Setting up locks and waiting on conditions, in lull's own time. */
#pragma once

#include <pthread.h>
#include <time.h>

#include "base/clock.h"

/* Data that different threads write is kept this far apart. */
#define LULL__CACHE_LINE_BYTES 64

/* For a lock that is held for nanoseconds, so that a moment's spinning beats going to sleep. */
#define LULL__BRIEF_LOCK ((pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP)

static inline struct timespec lull__timespec(lull__time time)
{
    return (struct timespec){.tv_sec = time / LULL__SEC(1), .tv_nsec = time % LULL__SEC(1)};
}

/* Waits for a signal on `condition`. False once `deadline` has passed. */
static inline bool lull__condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock,
                                        lull__time deadline)
{
    if (deadline == LULL__NEVER)
        return pthread_cond_wait(condition, lock) == 0;
    struct timespec until = lull__timespec(deadline);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}
