/* How tasks get from any thread to one loop, in order, and who wakes the loop. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "executor/backlog.h"
#include "executor/sync.h"

#define LULL__INBOX_SLOTS 4096

typedef struct {
    _Atomic(lull_task_fn *) function; /* written last; NULL while the slot is free */
    void *arg;
} lull__inbox_slot;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): apart on purpose */
    alignas(LULL__CACHE_LINE_BYTES) atomic_size_t tail; /* the next position, and flags */
    atomic_size_t limit;                                /* the position at which the ring is full */
    atomic_uint wakers; /* senders that were told to wake the loop, and have yet to */

    alignas(LULL__CACHE_LINE_BYTES) pthread_mutex_t lock;
    lull__backlog overflow;
    bool closed;

    alignas(LULL__CACHE_LINE_BYTES) size_t head; /* this and the rest are the loop's own */
    size_t batch_end;
    bool fell_asleep;
    lull__backlog taken;

    alignas(LULL__CACHE_LINE_BYTES) lull__inbox_slot ring[LULL__INBOX_SLOTS];
} lull__inbox;

int lull__inbox_new(lull__inbox **ret);

/* NULL is fine. */
void lull__inbox_free(lull__inbox *inbox);

/* Any thread. 1 means that the loop is asleep: wake it, then take one from `wakers`.
 * Errors: -ESHUTDOWN; for a function, -ENOMEM. */
int lull__inbox_add_task(lull__inbox *inbox, lull__task *task);
int lull__inbox_add_function(lull__inbox *inbox, lull_task_fn *function, void *arg, bool quietly);

/* After tasks were added `quietly`: whether the caller must wake the loop. Any thread. */
bool lull__inbox_rouse(lull__inbox *inbox);

/* ---- The loop's side ---- */

/* Makes a batch of the tasks that are there now. Whether there are any. */
bool lull__inbox_collect(lull__inbox *inbox);

/* Runs the oldest task of the batch. False if none is left. */
bool lull__inbox_run_one(lull__inbox *inbox, int status);

/* For an inbox that is not closed. */
bool lull__inbox_is_empty(const lull__inbox *inbox);

/* Has the next sender wake the loop. False if there are tasks, and so the loop must not sleep. */
bool lull__inbox_fall_asleep(lull__inbox *inbox);
void lull__inbox_wake_up(lull__inbox *inbox);

/* Refuses all later tasks. */
void lull__inbox_close(lull__inbox *inbox);
