/* An event loop: how tasks reach it, and what it does in one turn. */
#include "executor/loop.h"

#include <errno.h>

#include "executor/executor.h"
#include "executor/lifecycle.h"

/* How long tasks may keep a loop from its I/O. */
#define MAX_TASK_TIME_PER_TURN (LULL__MS(1) / 2)
enum { MAX_TASKS_PER_TURN = 16384, TASKS_PER_CLOCK_READING = 64, MAX_DEFERRED_ROUNDS = 16 };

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

void lull__loop_wake(lull_executor *loop)
{
    /* In the callbacks of libevent's own services, the loop itself can find that it is asleep. */
    if (turning != loop)
        lull__poller_wake(loop->poller);
    atomic_fetch_sub(&loop->inbox->wakers, 1);
}

static int wake_if_asleep(lull_executor *loop, int r)
{
    if (r <= 0)
        return r;
    lull__loop_wake(loop);
    return 0;
}

bool lull__loop_put_off_waking(lull_executor *target)
{
    lull_executor *loop = turning;
    if (!loop || !loop->is_in_round || loop == target)
        return false;
    for (size_t i = 0; i < loop->n_to_wake; i++)
        if (loop->to_wake[i] == target)
            return true;
    if (loop->n_to_wake == LULL__MAX_WAKES_PUT_OFF)
        return false;
    atomic_fetch_add(&target->inbox->wakers, 1);
    loop->to_wake[loop->n_to_wake++] = target;
    return true;
}

void lull__loop_wake_put_off(void)
{
    for (lull_executor *loop = turning; loop && loop->n_to_wake > 0;) {
        lull_executor *target = loop->to_wake[--loop->n_to_wake];
        if (target->workers)
            lull__workers_rouse(target->workers);
        else if (lull__inbox_rouse(target->inbox))
            lull__poller_wake(target->poller);
        atomic_fetch_sub(&target->inbox->wakers, 1);
    }
}

static int admit(lull_executor *loop)
{
    if (turning == loop)
        loop->sent_to_itself = true;
    return lull__lifecycle_admit(loop);
}

int lull__loop_enqueue(lull_executor *loop, lull__task *task)
{
    int r = admit(loop);
    return r < 0 ? r : lull__inbox_add_task(loop->inbox, task);
}

int lull__loop_post(lull_executor *loop, lull__task *task)
{
    return wake_if_asleep(loop, lull__loop_enqueue(loop, task));
}

int lull__loop_submit(lull_executor *loop, lull_task_fn *function, void *arg)
{
    int r = admit(loop);
    if (r < 0)
        return r;
    bool quietly = lull__loop_put_off_waking(loop);
    return wake_if_asleep(loop, lull__inbox_add_function(loop->inbox, function, arg, quietly));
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
        loop->is_in_round = true;
        for (lull__task *task; (task = lull__task_queue_pop(&tasks));)
            task->run(task, 0);
        loop->is_in_round = false;
        lull__loop_wake_put_off();
    }
}

/* Runs the batch. False if the turn was used up first. */
static bool run_batch(lull_executor *loop, unsigned *count, lull__time end)
{
    while (lull__inbox_run_one(loop->inbox, 0)) {
        /* In a shutdown, a few slow tasks must not carry the loop far past its timeout. */
        bool look = ++*count % TASKS_PER_CLOCK_READING == 0 || loop->state > LULL_STARTED;
        if (look && (lull__loop_refresh_now(loop) >= end || *count >= MAX_TASKS_PER_TURN))
            return false;
    }
    return true;
}

/* Runs one batch, and those that the loop sends itself meanwhile. Whether there was a task. */
static bool run_tasks(lull_executor *loop)
{
    lull__time end = loop->now + MAX_TASK_TIME_PER_TURN;
    unsigned count = 0;
    for (bool more = true; more && lull__inbox_collect(loop->inbox);) {
        loop->sent_to_itself = false;
        bool finished = run_batch(loop, &count, end);
        run_deferred(loop);
        more = finished && loop->sent_to_itself;
    }
    return count > 0;
}

bool lull__loop_is_idle(const lull_executor *loop)
{
    return !loop->deferred.first && lull__inbox_is_empty(loop->inbox);
}

void lull__loop_run_remaining(lull_executor *loop, lull__time cutoff)
{
    while (lull__inbox_collect(loop->inbox) || loop->deferred.first) {
        while (lull__inbox_run_one(loop->inbox,
                                   lull__loop_refresh_now(loop) < cutoff ? 0 : -ECANCELED))
            continue;
        run_deferred(loop);
    }
}

/* ---- The turn ---- */

/* Until when the loop may sleep: 0 if it has work. */
static lull__time prepare_to_sleep(lull_executor *loop)
{
    lull__time until = lull__alarms_next(&loop->alarms);
    if (loop->check_at)
        until = LULL__MIN(until, loop->check_at);
    bool has_work = until <= loop->now || loop->deferred.first;
    bool stays_awake = has_work || lull__vigil_is_kept(&loop->vigil);
    return !stays_awake && lull__inbox_fall_asleep(loop->inbox) ? until : 0;
}

static void wake_up(lull_executor *loop)
{
    lull__inbox_wake_up(loop->inbox);
    lull__loop_refresh_now(loop);
}

void lull__loop_handle_io(lull_executor *loop, lull__watch_fn *ready, void *arg, unsigned events)
{
    if (!loop->now)
        wake_up(loop);
    ready(arg, events);
    run_deferred(loop);
}

/* A loop with sockets keeps none: its next task waits for the network, and not for a thread. */
static void consider_vigil(lull_executor *loop, bool ran_tasks)
{
    bool has_only_tasks = lull__list_is_empty(&loop->resources);
    lull__vigil_note_turn(&loop->vigil, ran_tasks,
                          has_only_tasks ? lull__poller_wake_time(loop->poller) : 0, loop->now);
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
    consider_vigil(loop, ran_tasks);
    bool alive = loop->state <= LULL_STARTED || lull__lifecycle_wind_down(loop, ran_tasks);
    turning = NULL;
    return alive;
}
