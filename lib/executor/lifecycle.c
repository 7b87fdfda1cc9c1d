/* NOT_STARTED -> STARTED -> SHUTTING_DOWN -> SHUTDOWN -> TERMINATED, for a loop or a pool.
 *
 * Any thread makes the first two moves, and the executor's own thread the last two. */
#include "executor/lifecycle.h"

#include <errno.h>
#include <sched.h>

#include "base/pool.h"
#include "executor/future.h"
#include "executor/thread.h"

/* Even past the timeout, the last pass runs tasks for this long before it cancels the rest. */
#define MIN_LAST_PASS_TIME LULL__MS(250)
/* Free lists would otherwise keep the peak of each size for good, and pin the heap around it. */
#define TRIM_INTERVAL LULL__SEC(5)

static bool advance(lull_executor *loop, lull_state to)
{
    lull_state from = (lull_state)(to - 1);
    return atomic_compare_exchange_strong(&loop->state, &from, to);
}

static void *run_loop(void *loop)
{
    lull__pool_attach();
    for (lull__time trimmed_at = lull__now(); lull__loop_turn(loop);) {
        if (lull__loop_now(loop) - trimmed_at < TRIM_INTERVAL)
            continue;
        trimmed_at = lull__loop_now(loop);
        lull__pool_trim();
    }
    lull__pool_detach();
    return NULL;
}

/* With the lock held. */
static int start(lull_executor *loop)
{
    const char *name = loop->workers ? "lull-pool" : "lull-loop";
    int r = lull__thread_start(&loop->thread, name, run_loop, loop);
    if (r < 0)
        return r;
    loop->has_thread = true;
    advance(loop, LULL_STARTED);
    return 0;
}

int lull__lifecycle_start(lull_executor *loop)
{
    int r = 0;
    if (loop->state == LULL_NOT_STARTED) {
        pthread_mutex_lock(&loop->lock);
        if (loop->state == LULL_NOT_STARTED)
            r = start(loop);
        pthread_mutex_unlock(&loop->lock);
    }
    return loop->state < LULL_SHUTDOWN ? r : -ESHUTDOWN;
}

int lull__loop_register(lull_executor *loop, lull__resource *resource)
{
    if (loop->state >= LULL_SHUTTING_DOWN)
        return -ESHUTDOWN;
    lull__list_append(&loop->resources, &resource->link);
    return 0;
}

void lull__lifecycle_shut_down(lull_executor *loop, lull__time quiet, lull__time timeout)
{
    /* As a waker, this thread keeps the executor from being freed until it has left. */
    atomic_fetch_add(&loop->inbox->wakers, 1);
    pthread_mutex_lock(&loop->lock);
    /* With no thread to be had, no task was ever accepted, and there is nothing to wait for. */
    bool threadless = loop->state == LULL_NOT_STARTED && start(loop) < 0;
    if (threadless) {
        loop->state = LULL_TERMINATED;
    } else if (loop->state == LULL_STARTED) {
        loop->quiet = quiet;
        loop->deadline = lull__after(lull__now(), timeout);
        advance(loop, LULL_SHUTTING_DOWN);
    }
    pthread_mutex_unlock(&loop->lock);
    if (threadless)
        lull__future_complete(loop->termination);
    lull__loop_wake(loop);
}

static void close_resources(lull_executor *loop)
{
    while (!lull__list_is_empty(&loop->resources)) {
        lull__resource *resource = LULL__CONTAINER(loop->resources.next, lull__resource, link);
        lull__list_remove(&resource->link);
        resource->close(resource);
    }
}

/* When the quiet period ends, unless another task comes. */
static lull__time quiet_end(lull_executor *loop)
{
    lull__time since = loop->busy_at;
    if (loop->workers) {
        lull__time workers_since = lull__workers_idle_since(loop->workers);
        since = LULL__MAX(since, workers_since);
    }
    return lull__loop_is_idle(loop) ? lull__after(since, loop->quiet) : LULL__NEVER;
}

static void terminate(lull_executor *loop)
{
    advance(loop, LULL_SHUTDOWN);
    lull__inbox_close(loop->inbox);

    lull__time cutoff = LULL__MAX(loop->deadline, loop->now + MIN_LAST_PASS_TIME);
    lull__loop_run_remaining(loop, cutoff);
    if (loop->workers)
        lull__workers_finish(loop->workers, cutoff);

    advance(loop, LULL_TERMINATED);
    lull__future_complete(loop->termination);
}

bool lull__lifecycle_wind_down(lull_executor *loop, bool ran_tasks)
{
    bool first = !loop->check_at;
    if (first) {
        close_resources(loop);
        lull__hooks_release(loop);
    }
    lull__time now = lull__loop_refresh_now(loop);
    if (first || ran_tasks)
        loop->busy_at = now;

    lull__time end = quiet_end(loop);
    loop->check_at = LULL__MIN(end, loop->deadline);
    /* However short the timeout, the hooks get one turn in which tasks are still accepted. */
    if (now < loop->check_at || (first && end > now))
        return true;
    terminate(loop);
    return false;
}

void lull__lifecycle_join(lull_executor *loop)
{
    if (loop->has_thread)
        lull__thread_join(loop->thread);
    loop->has_thread = false;
    lull__loop_wake_put_off(); /* the caller may be one of the wakers */
    while (loop->inbox->wakers > 0)
        sched_yield();
}
