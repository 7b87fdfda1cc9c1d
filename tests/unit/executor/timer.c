/* Scheduled and periodic tasks. */
#include <unistd.h>

#include "tests/unit/executor/fixture.h"

static lull_executor *executor;
static lull_timer *timer;
static tally calls;
static sem_t called;
static lull__time start;

static void set_up(int kind)
{
    executor = make(kind);
    sem_init(&called, 0, 0);
    start = lull__now();
}

static void schedule(lull_duration delay, lull_duration period, lull_task_fn *task)
{
    ck_assert_int_eq(lull_executor_schedule(executor, delay, period, task, &calls, &timer), 0);
}

static void count_and_signal(void *arg, int status)
{
    ck_assert(lull_executor_is_current(executor));
    count(arg, status);
    sem_post(&called);
}

TEST_EACH(a_task_runs_once_after_its_delay, KINDS)
{
    set_up(_i);
    schedule(lull_ms(25), NO_DELAY, count_and_signal);
    sem_wait(&called);
    ck_assert_int_ge(lull__now() - start, LULL__MS(25));
    lull_timer_cancel(timer);
    stop(executor);
    ASSERT_TALLY(calls, 1, 0);
}

TEST(an_earlier_task_overtakes_a_later_one)
{
    set_up(LOOP);
    tally later = {0};
    tally other = {0};
    ck_assert_int_eq(lull_executor_schedule(executor, AN_HOUR, NO_DELAY, count, &later, NULL), 0);
    run_on(executor, count, &other);
    schedule(lull_ms(5), NO_DELAY, count_and_signal);
    sem_wait(&called);
    ASSERT_TALLY(later, 0, 0);
    lull_timer_cancel(timer);
    stop(executor);
}

TEST_EACH(a_cancelled_task_is_told_at_once, KINDS)
{
    set_up(_i);
    for (int i = 1; i <= 50; i++) {
        schedule(lull_forever(), NO_DELAY, count_and_signal);
        usleep(i % 2 ? 0 : 300); /* before and after it has begun to wait */
        lull_timer_cancel(timer);
        sem_wait(&called);
        ASSERT_TALLY(calls, 0, i);
    }
    stop(executor);
    ASSERT_TALLY(calls, 0, 50);
}

static void cancel_at_the_fifth_run(void *arg, int status)
{
    count(arg, status);
    ck_assert_int_ge(lull__now() - start, LULL__MS(3) * calls.ran);
    if (status < 0)
        sem_post(&called);
    else if (calls.ran == 5)
        lull_timer_cancel(timer);
}

TEST_EACH(a_periodic_task_runs_until_it_is_cancelled, KINDS)
{
    set_up(_i);
    schedule(lull_ms(3), lull_ms(3), cancel_at_the_fifth_run);
    sem_wait(&called);
    stop(executor);
    ASSERT_TALLY(calls, 5, 1);
}

static void overrun(void *arg, int status)
{
    static atomic_bool running;
    ck_assert(!atomic_exchange(&running, true));
    usleep(2000);
    running = false;
    count_and_signal(arg, status);
}

TEST_EACH(runs_never_overlap_and_shutdown_ends_them, KINDS)
{
    set_up(_i);
    schedule(NO_DELAY, lull_ns(1), overrun);
    for (int i = 0; i < 5; i++)
        sem_wait(&called);
    stop(executor);
    ck_assert_int_eq(calls.cancelled, 1);
    lull_timer_cancel(timer);
}

TEST_EACH(shutdown_cancels_scheduled_tasks_and_handles_outlive_the_executor, KINDS)
{
    set_up(_i);
    schedule(AN_HOUR, NO_DELAY, count);
    ck_assert_int_eq(lull_executor_schedule(executor, AN_HOUR, AN_HOUR, count, &calls, NULL), 0);
    stop(executor);
    ASSERT_TALLY(calls, 0, 2);
    lull_timer_cancel(timer);
    ASSERT_TALLY(calls, 0, 2);
}

static void schedule_from_hook(void *arg, int status)
{
    (void)arg;
    (void)status;
    schedule(NO_DELAY, NO_DELAY, count);
}

TEST_EACH(a_task_scheduled_during_shutdown_is_cancelled, KINDS)
{
    set_up(_i);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, schedule_from_hook, NULL), 0);
    stop(executor);
    ASSERT_TALLY(calls, 0, 1);
    lull_timer_cancel(timer);
}
