/* The five states, the quiet period and the timeout, for each kind of executor. */
#include <pthread.h>
#include <unistd.h>

#include "executor/loop.h"
#include "tests/unit/executor/fixture.h"

static lull_executor *executor;
static tally calls;

TEST_EACH(the_thread_starts_with_the_first_task, KINDS)
{
    executor = make(_i);
    ck_assert_int_eq(lull_executor_state(executor), LULL_NOT_STARTED);
    ck_assert_int_eq(count_threads(), 0);
    run_on(executor, count, &calls);
    ck_assert_int_eq(lull_executor_state(executor), LULL_STARTED);
    ck_assert_int_eq(count_threads(), _i == POOL ? 2 : 1);
    stop(executor);
}

TEST_EACH(an_executor_that_never_started_shuts_down_and_frees_everything, KINDS)
{
    int descriptors = count_descriptors();
    stop(make(_i));
    ck_assert_int_eq(lull_executor_free(make(_i)), 0);
    ck_assert_int_eq(count_descriptors(), descriptors);
}

TEST_EACH(with_no_thread_to_be_had_tasks_are_refused_and_shutdown_still_ends, KINDS)
{
    executor = make(_i);
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, SIZE_MAX / 4);
    ck_assert_int_eq(pthread_setattr_default_np(&impossible), 0);

    ck_assert_int_eq(lull_executor_submit(executor, count, &calls), -EAGAIN);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, count, &calls), -EAGAIN);
    ck_assert_int_eq(lull_executor_state(executor), LULL_NOT_STARTED);
    stop(executor);
    ASSERT_TALLY(calls, 0, 0);
}

TEST_EACH(a_timeout_below_the_quiet_period_is_refused, KINDS)
{
    executor = make(_i);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, lull_ms(2), lull_ms(1)), -EINVAL);
    ck_assert_int_eq(lull_executor_state(executor), LULL_NOT_STARTED);
    stop(executor);
}

static void shut_down_from_within(void *arg, int status)
{
    (void)arg;
    (void)status;
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, AN_HOUR), 0);
    ck_assert_int_eq(lull_executor_state(executor), LULL_SHUTTING_DOWN);
}

TEST_EACH(shutdown_works_from_within_and_later_calls_change_nothing, KINDS)
{
    executor = make(_i);
    lull_future *termination = lull_executor_termination(executor);
    run_on(executor, shut_down_from_within, NULL);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, AN_HOUR, AN_HOUR), 0);
    await_termination(executor);
    ck_assert_ptr_eq(lull_executor_termination(executor), termination);
    stop(executor);
}

TEST_EACH(a_task_is_accepted_in_the_quiet_period_and_restarts_it, KINDS)
{
    executor = make(_i);
    lull_executor *member = lull_executor_next(executor);
    gate barrier;
    gate_init(&barrier);
    hold(member, &barrier);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, lull_ms(80), AN_HOUR), 0);
    usleep(40000);
    ck_assert_int_eq(lull_executor_submit(member, count, &calls), 0);
    lull__time last_task = lull__now();
    let_go(&barrier);

    await_termination(executor);
    ck_assert_int_ge(lull__now() - last_task, LULL__MS(80));
    ASSERT_TALLY(calls, 1, 0);
    stop(executor);
}

TEST_EACH(the_quiet_period_holds_for_an_executor_that_never_started, KINDS)
{
    executor = make(_i);
    lull__time start = lull__now();
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, lull_ms(30), AN_HOUR), 0);
    await_termination(executor);
    ck_assert_int_ge(lull__now() - start, LULL__MS(30));
    stop(executor);
}

static void resubmit(void *arg, int status)
{
    (void)status;
    usleep(200);
    int r = lull_executor_submit(executor, resubmit, arg);
    if (r < 0)
        *(int *)arg = r;
}

TEST_EACH(the_timeout_holds_when_tasks_keep_arriving, KINDS)
{
    executor = make(_i);
    int refusal = 0;
    ck_assert_int_eq(lull_executor_submit(executor, resubmit, &refusal), 0);
    lull__time start = lull__now();
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, lull_ms(40), lull_ms(80)), 0);
    await_termination(executor);
    ck_assert_int_ge(lull__now() - start, LULL__MS(80));
    ck_assert_int_eq(refusal, -ESHUTDOWN);
    stop(executor);
}

static void count_slowly(void *arg, int status)
{
    if (status == 0)
        usleep(50000);
    count(arg, status);
}

TEST_EACH(the_timeout_cancels_a_backlog_that_would_outlast_it, KINDS)
{
    enum { BACKLOG = 10000 };
    executor = make(_i);
    for (int i = 0; i < BACKLOG; i++)
        ck_assert_int_eq(lull_executor_submit(executor, count_slowly, &calls), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, lull_ms(20)), 0);
    stop(executor);
    ck_assert_int_gt(calls.cancelled, 0);
    ck_assert_int_eq(calls.ran + calls.cancelled, BACKLOG);
}

static void check_last_pass(void *arg, int status)
{
    count(arg, status);
    ck_assert_int_eq(lull_executor_state(executor), LULL_SHUTDOWN);
    ck_assert_int_eq(lull_executor_submit(executor, count, arg), -ESHUTDOWN);
}

/* As a hook it runs in the last turn, so the task that it leaves is for the last pass. */
static void leave_task_behind(void *arg, int status)
{
    (void)status;
    usleep(1000); /* uses up the turn */
    ck_assert_int_eq(lull_executor_submit(executor, check_last_pass, arg), 0);
}

TEST(the_last_pass_runs_what_was_accepted_and_rejects_the_rest)
{
    executor = make(LOOP);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, leave_task_behind, &calls), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, NO_DELAY), 0);
    stop(executor);
    ASSERT_TALLY(calls, 1, 0);
}

TEST_EACH(a_terminated_executor_accepts_nothing, KINDS)
{
    executor = make(_i);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, NO_DELAY), 0);
    await_termination(executor);
    lull_timer *timer = NULL;
    ck_assert_int_eq(lull_executor_submit(executor, count, &calls), -ESHUTDOWN);
    ck_assert_int_eq(lull_executor_schedule(executor, NO_DELAY, NO_DELAY, count, &calls, &timer),
                     -ESHUTDOWN);
    ck_assert_ptr_null(timer);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, count, &calls), -ESHUTDOWN);
    stop(executor);
    ASSERT_TALLY(calls, 0, 0);
}

static atomic_int accepted;

static void *race_with_shutdown(void *arg)
{
    int shut_down_at = *(const int *)arg;
    for (int i = 0, r = 0; r != -ESHUTDOWN && i < 2000; i++) {
        lull_timer *timer = NULL;
        if (i == shut_down_at)
            lull_executor_shutdown_gracefully(executor, NO_DELAY, NO_DELAY);
        if (i % 5 < 3)
            r = lull_executor_submit(executor, count, &calls);
        else if (i % 5 == 3)
            r = lull_executor_schedule(executor, lull_ns(i * 999), NO_DELAY, count, &calls, &timer);
        else
            r = lull_executor_add_shutdown_hook(executor, count, &calls);
        accepted += r == 0;
        if (i % 2)
            sched_yield();
        lull_timer_cancel(timer);
    }
    return NULL;
}

TEST_EACH(every_accepted_task_is_called_once_whoever_races_with_shutdown, KINDS)
{
    for (int round = 0; round < 30; round++) {
        executor = make(_i);
        pthread_t threads[3];
        for (size_t i = 0; i < LULL__COUNT(threads); i++)
            ck_assert_int_eq(pthread_create(&threads[i], NULL, race_with_shutdown, &round), 0);
        for (size_t i = 0; i < LULL__COUNT(threads); i++)
            pthread_join(threads[i], NULL);
        stop(executor);
        ck_assert_int_eq(calls.ran + calls.cancelled, accepted);
    }
}

static void close_resource(lull__resource *resource)
{
    ck_assert(lull__list_is_empty(&resource->link));
    ck_assert_int_eq(lull_executor_state(executor), LULL_SHUTTING_DOWN);
    ck_assert_int_eq(lull__loop_register(executor, resource), -ESHUTDOWN);
    calls.ran++;
}

static void register_three_and_remove_one(void *arg, int status)
{
    (void)status;
    lull__resource *resources = arg;
    for (size_t i = 0; i < 3; i++) {
        resources[i].close = close_resource;
        ck_assert_int_eq(lull__loop_register(executor, &resources[i]), 0);
    }
    lull__list_remove(&resources[1].link);
}

TEST(shutting_down_closes_what_is_still_registered)
{
    executor = make(LOOP);
    lull__resource resources[3];
    run_on(executor, register_three_and_remove_one, resources);
    stop(executor);
    ASSERT_TALLY(calls, 2, 0);
}
