/* The thread that talks to a registry. It may block, so that no loop ever does, and every wait of
 * its own can be cut short. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"

typedef struct lull__errand lull__errand;
typedef void lull__errand_fn(lull__errand *errand);

/* Embedded in its owner. */
struct lull__errand {
    lull__errand_fn *run, *release;
    pthread_t thread;
    int bell; /* an eventfd, readable after a wake */
    atomic_bool stopping;
    _Atomic lull__time cutoff; /* no wait goes past it; wake the thread after lowering it */
    unsigned failures;

    pthread_mutex_t lock; /* also for what the owner shares with the thread */
    pthread_cond_t changed;
    enum { LULL__ERRAND_RUNNING, LULL__ERRAND_DONE, LULL__ERRAND_ABANDONED } state;
};

/* On success, `release` is called once, after lull__errand_end() and after `run` has returned. */
int lull__errand_start(lull__errand *errand, lull__errand_fn *run, lull__errand_fn *release);

/* Any thread. */
void lull__errand_wake(lull__errand *errand);
void lull__errand_stop(lull__errand *errand);

/* Stops the thread and waits for it. One that is stuck, in DNS or a file system, is left behind
 * after a second without progress, and releases its owner itself. */
void lull__errand_end(lull__errand *errand);

/* ---- On the thread ---- */

/* The time that may still be spent before `deadline`, in milliseconds, rounded up. */
int lull__errand_ms_left(lull__errand *errand, lull__time deadline);

/* Waits once, for a wake, `deadline` or input on `fd`, which may be -1. False if no time was left.
 */
bool lull__errand_wait(lull__errand *errand, int fd, lull__time deadline);

/* For a wait of your own that includes `bell`. */
void lull__errand_hush(lull__errand *errand);

/* Waits until `deadline`, in spite of wakes. */
void lull__errand_sleep(lull__errand *errand, lull__time deadline);

/* Sleeps, longer each time until `failures` is reset. */
void lull__errand_back_off(lull__errand *errand);
