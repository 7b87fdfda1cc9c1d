/* The inside of an executor, for the files of this folder.
 *
 * A worker pool is a loop with workers: they run its tasks, and the loop keeps its timers and its
 * lifecycle. A group only has members. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "executor/alarm.h"
#include "executor/hooks.h"
#include "executor/inbox.h"
#include "executor/poller.h"
#include "executor/sync.h"
#include "executor/vigil.h"
#include "executor/workers.h"

enum { LULL__MAX_WAKES_PUT_OFF = 8 };

struct lull_executor { /* NOLINT(clang-analyzer-optin.performance.Padding): apart on purpose */
    /* Fixed once it is made. */
    lull_executor **members; /* of a loop or a pool: itself */
    size_t member_count;
    lull_executor *self, *group;
    lull_future *termination;
    lull__poller *poller;
    lull__inbox *inbox;
    lull__workers *workers;
    uint8_t *scratch;

    /* Changed a few times in all. Each field is set before the state that shows it. */
    _Atomic lull_state state;
    pthread_mutex_t lock; /* for the moves that any thread may make */
    lull__time quiet, deadline;
    pthread_t thread;
    bool has_thread;
    lull__hooks hooks;

    /* A group's. */
    alignas(LULL__CACHE_LINE_BYTES) atomic_size_t next_member;
    atomic_size_t live_members;

    /* For the loop's thread alone. */
    alignas(LULL__CACHE_LINE_BYTES) lull__time now; /* 0 from going to sleep until it is read */
    lull__task_queue deferred;
    lull__alarms alarms;
    lull__list resources;
    lull__vigil vigil;
    bool sent_to_itself, is_in_round; /* of deferred tasks */
    lull_executor *to_wake[LULL__MAX_WAKES_PUT_OFF];
    size_t n_to_wake;
    lull__time busy_at;  /* when it last ran a task while shutting down */
    lull__time check_at; /* when to see if the shutdown is over; 0 until the loop began it */
};

/* The member that gets the next task. A group passes over those that accept no more. Any thread. */
lull_executor *lull__executor_choose(lull_executor *executor);

/* ---- A loop or a pool, from any thread ---- */

int lull__loop_post(lull_executor *loop, lull__task *task);
int lull__loop_submit(lull_executor *loop, lull_task_fn *function, void *arg);

/* Posts a timer's or a hook's task where the executor runs tasks, even if a pool is full. */
int lull__loop_dispatch(lull_executor *loop, lull__task *task);

/* A round of deferred tasks runs the handlers of all the calls that one read brought. If each woke
 * the executor that it hands work to, that would fall asleep again in between. So this is true if
 * the caller is in such a round, which will then wake `target` when it ends. Other senders still
 * wake it at once, so a slow handler delays only the tasks of its own round. */
bool lull__loop_put_off_waking(lull_executor *target);

/* Wakes now whatever the calling thread has put off waking. */
void lull__loop_wake_put_off(void);

/* Whether the calling thread is inside a turn of this loop. */
bool lull__loop_is_turning(const lull_executor *loop);

/* ---- A loop or a pool, from its loop's thread ---- */

/* Waits if there is nothing to do, then handles I/O, alarms and tasks. False once the loop has
 * terminated. A loop's thread does nothing else. */
bool lull__loop_turn(lull_executor *loop);

/* Calls a watch back, for the poller. */
void lull__loop_handle_io(lull_executor *loop, lull__watch_fn *ready, void *arg, unsigned events);

/* Whether no task of any kind waits for the loop. */
bool lull__loop_is_idle(const lull_executor *loop);

/* Runs every task of a loop that accepts no more; from `cutoff` on, with -ECANCELED. */
void lull__loop_run_remaining(lull_executor *loop, lull__time cutoff);
