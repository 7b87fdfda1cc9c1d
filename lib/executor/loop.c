/* An event loop: how tasks reach it, and what it does in one turn. */
#include "executor/loop.h"

#include <errno.h>

#include "executor/executor.h"
#include "executor/lifecycle.h"

/* How long tasks may keep a loop from its I/O. */
#define MAX_TASK_TIME_PER_TURN (LULL__MS(1) / 2)
enum { MAX_TASKS_PER_TURN = 16384, TASKS_PER_CLOCK_READING = 32, MAX_DEFERRED_ROUNDS = 16 };

static LULL__THREAD_LOCAL lull_executor *turning;

lull_executor *lull__loop_current(void)
{
    return turning && !turning->workers ? turning : NULL;
}

bool lull__loop_is_turning(const lull_executor *loop)
{
    return turning == loop;
}

lull__time lull__loop_now(const lull_executor *loop)
{
    /* Only the callbacks of libevent's own services can find it unread. */
    return loop->now ? loop->now : lull__now();
}

lull__time lull__loop_refresh_now(lull_executor *loop)
{
    return loop->now = lull__now();
}

uint8_t *lull__loop_scratch(lull_executor *loop)
{
    return loop->scratch;
}

/* ---- Sending tasks ---- */

/* Whether the sender, who holds the lock, is the one to wake the loop. The lock orders this against
 * the loop's falling asleep. The loop clears the flag without it, at worst for a needless wake. */
static int claim_wake(lull_executor *loop)
{
    if (turning == loop) {
        loop->posted_to_itself = true;
        return 0;
    }
    if (!atomic_load_explicit(&loop->asleep, memory_order_relaxed))
        return 0;
    atomic_store_explicit(&loop->asleep, false, memory_order_relaxed);
    atomic_fetch_add(&loop->visitors, 1);
    return 1;
}

void lull__loop_wake(lull_executor *loop)
{
    lull__poller_wake(loop->poller);
    atomic_fetch_sub(&loop->visitors, 1);
}

static int wake_if_claimed(lull_executor *loop, int r)
{
    if (r <= 0)
        return r;
    lull__loop_wake(loop);
    return 0;
}

int lull__loop_enqueue_locked(lull_executor *loop, lull__task *task)
{
    lull__inbox_add_task(&loop->inbox, task);
    return claim_wake(loop);
}

int lull__loop_enqueue(lull_executor *loop, lull__task *task)
{
    pthread_mutex_lock(&loop->lock);
    int r = lull__lifecycle_admit_locked(loop);
    if (r >= 0)
        r = lull__loop_enqueue_locked(loop, task);
    pthread_mutex_unlock(&loop->lock);
    return r;
}

int lull__loop_post(lull_executor *loop, lull__task *task)
{
    return wake_if_claimed(loop, lull__loop_enqueue(loop, task));
}

int lull__loop_submit(lull_executor *loop, lull_task_fn *function, void *arg)
{
    pthread_mutex_lock(&loop->lock);
    int r = lull__lifecycle_admit_locked(loop);
    if (r >= 0)
        r = lull__inbox_add_function(&loop->inbox, function, arg);
    if (r >= 0)
        r = claim_wake(loop);
    pthread_mutex_unlock(&loop->lock);
    return wake_if_claimed(loop, r);
}

int lull__loop_dispatch(lull_executor *loop, lull__task *task)
{
    if (loop->workers && lull__workers_force(loop->workers, task) >= 0)
        return 0;
    return lull__loop_post(loop, task);
}

void lull__loop_defer(lull_executor *loop, lull__task *task)
{
    lull__task_queue_push(&loop->deferred, task);
}

/* ---- Running them ---- */

static void run_deferred(lull_executor *loop)
{
    for (int round = 0; loop->deferred.first && round < MAX_DEFERRED_ROUNDS; round++) {
        lull__task_queue tasks = loop->deferred;
        loop->deferred.first = NULL;
        for (lull__task *task; (task = lull__task_queue_pop(&tasks));)
            task->run(task, 0);
    }
}

/* Whether the batch has a task, after taking the inbox if it had none. */
static bool fill_batch(lull_executor *loop)
{
    if (!lull__inbox_is_empty(&loop->batch))
        return true;
    lull__inbox_recycle(&loop->batch);
    lull__inbox empty = loop->batch;
    pthread_mutex_lock(&loop->lock);
    loop->batch = loop->inbox;
    loop->inbox = empty;
    pthread_mutex_unlock(&loop->lock);
    loop->posted_to_itself = false;
    return !lull__inbox_is_empty(&loop->batch);
}

/* Runs one batch, and those that the loop sends itself meanwhile, as far as the turn allows. */
static bool run_tasks(lull_executor *loop)
{
    if (!fill_batch(loop))
        return false;
    lull__time end = loop->now + MAX_TASK_TIME_PER_TURN;
    for (unsigned count = 1; count <= MAX_TASKS_PER_TURN; count++) {
        lull__inbox_run_one(&loop->batch, 0);
        if (lull__inbox_is_empty(&loop->batch)) {
            run_deferred(loop);
            if (!loop->posted_to_itself || !fill_batch(loop))
                return true;
        }
        /* In a shutdown, a few slow tasks must not carry the loop far past its timeout. */
        bool look = count % TASKS_PER_CLOCK_READING == 0 || loop->state != LULL_STARTED;
        if (look && lull__loop_refresh_now(loop) >= end)
            break;
    }
    run_deferred(loop);
    return true;
}

void lull__loop_run_remaining(lull_executor *loop, lull__time cutoff)
{
    while (fill_batch(loop) || loop->deferred.first) {
        while (!lull__inbox_is_empty(&loop->batch))
            lull__inbox_run_one(&loop->batch,
                                lull__loop_refresh_now(loop) < cutoff ? 0 : -ECANCELED);
        run_deferred(loop);
    }
}

/* ---- The turn ---- */

static bool check_idle(lull_executor *loop, bool to_sleep)
{
    if (loop->deferred.first || !lull__inbox_is_empty(&loop->batch))
        return false;
    pthread_mutex_lock(&loop->lock);
    bool idle = lull__inbox_is_empty(&loop->inbox);
    atomic_store_explicit(&loop->asleep, idle && to_sleep, memory_order_relaxed);
    pthread_mutex_unlock(&loop->lock);
    return idle;
}

bool lull__loop_is_idle(lull_executor *loop)
{
    return check_idle(loop, false);
}

/* Until when the loop may sleep: 0 if it has work. */
static lull__time prepare_to_sleep(lull_executor *loop)
{
    lull__time until = lull__alarms_next(&loop->alarms);
    if (loop->check_at)
        until = LULL__MIN(until, loop->check_at);
    return until > loop->now && check_idle(loop, true) ? until : 0;
}

static void wake_up(lull_executor *loop)
{
    if (atomic_load_explicit(&loop->asleep, memory_order_relaxed))
        atomic_store_explicit(&loop->asleep, false, memory_order_relaxed);
    lull__loop_refresh_now(loop);
}

void lull__loop_handle_io(lull_executor *loop, lull__watch_fn *ready, void *arg, unsigned events)
{
    if (!loop->now)
        wake_up(loop);
    ready(arg, events);
    run_deferred(loop);
}

bool lull__loop_turn(lull_executor *loop)
{
    turning = loop;
    lull__time until = prepare_to_sleep(loop);
    loop->now = 0;
    lull__poller_wait(loop->poller, until);
    wake_up(loop);
    run_deferred(loop);

    lull__alarms_ring(&loop->alarms, loop->now);
    run_deferred(loop);

    bool ran_tasks = run_tasks(loop);
    bool alive = loop->state == LULL_STARTED || lull__lifecycle_wind_down(loop, ran_tasks);
    turning = NULL;
    return alive;
}
