/* Scheduled and periodic tasks.
 *
 * A timer's one task takes it back and forth: to the loop to wait, and to wherever the executor
 * runs tasks to fire. Whoever finds it waiting, and clears that, sends it on. */
#include <errno.h>
#include <stdlib.h>

#include "executor/executor.h"

struct lull_timer {
    lull__task task;
    lull__alarm alarm;
    lull__resource resource;
    lull_task_fn *function;
    void *arg;
    lull__time due, period;
    atomic_uint references; /* the executor's and the handle's */

    /* A waiting timer's loop cannot terminate while another thread holds this lock. */
    pthread_mutex_t lock;
    bool waiting, cancelled;
};

static void release(lull_timer *timer)
{
    if (atomic_fetch_sub(&timer->references, 1) > 1)
        return;
    pthread_mutex_destroy(&timer->lock);
    free(timer);
}

static void arrive(lull__task *task, int status);

/* Keeps to the first run's rhythm, and skips the runs that were missed. */
static int repeat(lull_timer *timer)
{
    lull__time late = lull__now() - timer->due;
    timer->due = lull__after(timer->due + late - late % timer->period, timer->period);
    timer->task.run = arrive;
    return lull__loop_post(timer->alarm.loop, &timer->task);
}

static void fire(lull__task *task, int status)
{
    lull_timer *timer = LULL__CONTAINER(task, lull_timer, task);
    pthread_mutex_lock(&timer->lock);
    if (timer->cancelled)
        status = -ECANCELED;
    pthread_mutex_unlock(&timer->lock);

    timer->function(timer->arg, status);
    if (status == 0 && timer->period > 0) {
        if (repeat(timer) >= 0)
            return;
        timer->function(timer->arg, -ECANCELED);
    }
    release(timer);
}

static void leave_loop(lull_timer *timer)
{
    lull__alarm_set(&timer->alarm, LULL__NEVER);
    lull__list_remove(&timer->resource.link);
}

static void send_to_fire(lull_timer *timer)
{
    leave_loop(timer);
    timer->task.run = fire;
    if (lull__loop_dispatch(timer->alarm.loop, &timer->task) < 0)
        fire(&timer->task, -ECANCELED);
}

/* On the loop: for a new timer, after each period, and when it is cancelled while it waits. */
static void arrive(lull__task *task, int status)
{
    (void)status; /* only a loop that is shutting down cancels, and that refuses to register */
    lull_timer *timer = LULL__CONTAINER(task, lull_timer, task);
    pthread_mutex_lock(&timer->lock);
    bool waiting =
        !timer->cancelled && lull__loop_register(timer->alarm.loop, &timer->resource) >= 0;
    timer->waiting = waiting;
    timer->cancelled = !waiting;
    pthread_mutex_unlock(&timer->lock);
    if (waiting)
        lull__alarm_set(&timer->alarm, timer->due);
    else
        send_to_fire(timer);
}

static void stop_waiting(lull_timer *timer, bool cancel)
{
    pthread_mutex_lock(&timer->lock);
    bool was_waiting = timer->waiting;
    timer->waiting = false;
    timer->cancelled |= cancel;
    pthread_mutex_unlock(&timer->lock);
    if (was_waiting)
        send_to_fire(timer);
}

static void on_due(lull__alarm *alarm)
{
    stop_waiting(LULL__CONTAINER(alarm, lull_timer, alarm), false);
}

static void on_shutdown(lull__resource *resource)
{
    stop_waiting(LULL__CONTAINER(resource, lull_timer, resource), true);
}

int lull_executor_schedule(lull_executor *executor, lull_duration delay, lull_duration period,
                           lull_task_fn *task, void *arg, lull_timer **ret)
{
    if (!executor || !task)
        return -EINVAL;
    lull_timer *timer = malloc(sizeof *timer);
    if (!timer)
        return -ENOMEM;
    *timer = (lull_timer){
        .task.run = arrive,
        .resource.close = on_shutdown,
        .function = task,
        .arg = arg,
        .due = lull__after(lull__now(), delay.ns),
        .period = period.ns,
        .references = ret ? 2 : 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    lull__list_init(&timer->resource.link);
    lull__alarm_init(&timer->alarm, lull__executor_choose(executor), on_due);

    /* A task that cancels itself reads the handle, so that is stored before it can run. */
    lull_timer *before = ret ? *ret : NULL;
    if (ret)
        *ret = timer;
    int r = lull__loop_post(timer->alarm.loop, &timer->task);
    if (r < 0) {
        if (ret)
            *ret = before;
        free(timer);
    }
    return r;
}

void lull_timer_cancel(lull_timer *timer)
{
    if (!timer)
        return;
    lull_executor *loop = timer->alarm.loop;
    pthread_mutex_lock(&timer->lock);
    timer->cancelled = true;
    bool wake = timer->waiting && lull__loop_enqueue(loop, &timer->task) > 0;
    timer->waiting = false;
    pthread_mutex_unlock(&timer->lock);
    if (wake)
        lull__loop_wake(loop);
    release(timer);
}
