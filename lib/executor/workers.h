/* The threads of a worker pool and their queue. Any thread, unless stated. */
#pragma once

#include "executor/loop.h"

#define LULL__DEFAULT_WORKER_THREADS 64
#define LULL__DEFAULT_MAX_QUEUED_TASKS 16384

typedef struct lull__workers lull__workers;

int lull__workers_new(lull__workers **ret, lull_executor *pool, unsigned threads,
                      size_t max_queued);

/* After lull__workers_finish(), or if there never was a task. NULL is fine. */
void lull__workers_free(lull__workers *workers);

/* Errors: -ESHUTDOWN; -EAGAIN if the queue is full or there is no thread and none can be had. */
int lull__workers_post(lull__workers *workers, lull__task *task);
int lull__workers_submit(lull__workers *workers, lull_task_fn *function, void *arg);

/* lull__workers_post(), even if the queue is full. */
int lull__workers_force(lull__workers *workers, lull__task *task);

/* Has a thread come for the tasks that are queued. See lull__loop_put_off_waking(). */
void lull__workers_rouse(lull__workers *workers);

/* Whether the calling thread is one of them. False for NULL. */
bool lull__workers_are_current(const lull__workers *workers);

/* For a pool that is shutting down: when its last task ended. With tasks left it is LULL__NEVER,
 * and the pool's loop is woken when they have ended. */
lull__time lull__workers_idle_since(lull__workers *workers);

/* For the loop of a pool that accepts no more: cancels the tasks that have not begun by `cutoff`,
 * and waits for the others and for the threads. */
void lull__workers_finish(lull__workers *workers, lull__time cutoff);
