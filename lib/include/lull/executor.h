/* Executors: an event loop, a group of loops and a worker pool, with one lifecycle.
 * Every function here may be called from any thread. */
#ifndef LULL_EXECUTOR_H
#define LULL_EXECUTOR_H

#include <lull/base.h>

LULL_BEGIN_DECLS

typedef enum {
    LULL_NOT_STARTED,
    LULL_STARTED,
    LULL_SHUTTING_DOWN,
    LULL_SHUTDOWN,
    LULL_TERMINATED
} lull_state;

#define LULL_DEFAULT_QUIET lull_sec(2)
#define LULL_DEFAULT_SHUTDOWN_TIMEOUT lull_sec(15)

/* An accepted task is called exactly once: with status 0, or with -ECANCELED so that it can free
 * `arg`. A periodic task gets any number of 0s, then one -ECANCELED. */
typedef void lull_task_fn(void *arg, int status);

/* Makes one event loop. Its thread starts with the first task. Free it with lull_executor_free().
 * Errors: -EMFILE. */
int lull_loop_new(lull_executor **ret);

/* Makes a group of `loops` loops; 0 means one per CPU that the process may use. Free it with
 * lull_executor_free(). Errors: -EMFILE. */
int lull_loop_group_new(lull_executor **ret, unsigned loops);

/* Makes a pool for tasks that block. It starts up to `threads` threads as they are needed, and
 * queues up to `max_queued` tasks; 0 means the default. Free it with lull_executor_free().
 * Errors: -EMFILE. */
int lull_worker_pool_new(lull_executor **ret, unsigned threads, size_t max_queued);

/* A group's next loop, in turn, lent by the group. Any other executor gives itself. Cannot fail. */
lull_executor *lull_executor_next(lull_executor *executor);

/* Whether the calling thread belongs to the executor. Cannot fail. */
bool lull_executor_is_current(const lull_executor *executor);

/* The executor's state. A group has started once any loop has, and is otherwise as far as its
 * least advanced loop. Cannot fail. */
lull_state lull_executor_state(const lull_executor *executor);

/* Runs `task` soon. A loop runs one thread's tasks in the order given. `arg` stays yours. From
 * a call's handler or callback on a loop, the task may not start until that has returned.
 * Errors: -ESHUTDOWN; -EAGAIN if a pool's queue is full or no thread can be started. */
int lull_executor_submit(lull_executor *executor, lull_task_fn *task, void *arg);

/* Runs `task` after `delay`, never earlier, and then every `period` unless that is zero. If `ret`
 * is not NULL it gets a handle, which you must pass to lull_timer_cancel().
 * Errors: those of lull_executor_submit(). */
int lull_executor_schedule(lull_executor *executor, lull_duration delay, lull_duration period,
                           lull_task_fn *task, void *arg, lull_timer **ret);

/* Releases the handle. A task that is still waiting is called with -ECANCELED on its executor.
 * Fine with NULL, after the task ran, and after the executor was freed. Cannot fail. */
void lull_timer_cancel(lull_timer *timer);

/* Runs `hook` once on the executor while it shuts down. A hook may add hooks. `arg` stays yours.
 * Errors: -ESHUTDOWN; -EAGAIN if no thread can be started. */
int lull_executor_add_shutdown_hook(lull_executor *executor, lull_task_fn *hook, void *arg);

/* Removes a hook, which is then never called. Errors: -ENOENT. */
int lull_executor_remove_shutdown_hook(lull_executor *executor, lull_task_fn *hook, void *arg);

/* Starts the shutdown, and does not block. Tasks are accepted until none has come for `quiet`, or
 * until `timeout`; those still queued shortly after `timeout` are cancelled. A running task is
 * waited for. Later calls change nothing. Errors: -EINVAL if `timeout` is below `quiet`. */
int lull_executor_shutdown_gracefully(lull_executor *executor, lull_duration quiet,
                                      lull_duration timeout);

/* The one future that completes at LULL_TERMINATED, lent by the executor. Cannot fail. */
lull_future *lull_executor_termination(lull_executor *executor);

/* Frees the executor; NULL is fine. Errors: -EBUSY unless it is LULL_NOT_STARTED or
 * LULL_TERMINATED; -EDEADLK on its own thread; -EINVAL for a loop that belongs to a group. */
int lull_executor_free(lull_executor *executor);

/* Blocks until the future completes. Errors: -ETIMEDOUT; -EDEADLK on a loop's thread. */
int lull_future_await(lull_future *future, lull_duration timeout);

/* Calls `listener` once, with status 0, on the thread that completes the future; or at once on
 * this thread if it is complete; or with -ECANCELED if it is freed first. `arg` stays yours.
 * Errors: -ENOMEM. */
int lull_future_listen(lull_future *future, lull_task_fn *listener, void *arg);

LULL_END_DECLS
#endif
