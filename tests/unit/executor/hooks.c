/* Shutdown hooks. */
#include <string.h>

#include "tests/unit/executor/fixture.h"

static lull_executor *executor;
static tally calls;

static void add_another(void *arg, int status)
{
    ck_assert(lull_executor_is_current(executor));
    ck_assert_int_eq(lull_executor_state(executor), LULL_SHUTTING_DOWN);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, count, arg), 0);
    count(arg, status);
}

TEST_EACH(a_hook_runs_on_the_executor_and_may_add_hooks, KINDS)
{
    executor = make(_i);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, add_another, &calls), 0);
    tally other = {0};
    run_on(executor, count, &other);
    ASSERT_TALLY(calls, 0, 0);
    stop(executor);
    ASSERT_TALLY(calls, 2, 0);
}

TEST_EACH(a_removed_hook_is_never_called, KINDS)
{
    executor = make(_i);
    tally kept = {0};
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, count, &kept), 0);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, count, &calls), 0);
    ck_assert_int_eq(lull_executor_remove_shutdown_hook(executor, count, &calls), 0);
    ck_assert_int_eq(lull_executor_remove_shutdown_hook(executor, count, &calls), -ENOENT);
    stop(executor);
    ASSERT_TALLY(calls, 0, 0);
    ASSERT_TALLY(kept, 1, 0);
}

static void remove_next(void *arg, int status)
{
    (void)status;
    ck_assert_int_eq(lull_executor_remove_shutdown_hook(executor, remove_next, arg), -ENOENT);
    ck_assert_int_eq(lull_executor_remove_shutdown_hook(executor, count, arg), 0);
}

TEST(a_hook_may_remove_a_later_one)
{
    executor = make(LOOP);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, remove_next, &calls), 0);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, count, &calls), 0);
    stop(executor);
    ASSERT_TALLY(calls, 0, 0);
}

static char order[8];

static void note(void *arg, int status)
{
    (void)status;
    order[strlen(order)] = *(char *)arg;
}

TEST(hooks_run_in_order_after_the_queued_tasks)
{
    char names[] = "abc";
    executor = make(LOOP);
    gate barrier;
    gate_init(&barrier);
    hold(executor, &barrier);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, note, &names[1]), 0);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, note, &names[2]), 0);
    ck_assert_int_eq(lull_executor_submit(executor, note, &names[0]), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, AN_HOUR), 0);
    let_go(&barrier);
    stop(executor);
    ck_assert_str_eq(order, "abc");
}

static void add_itself(void *arg, int status)
{
    (void)status;
    int r = lull_executor_add_shutdown_hook(executor, add_itself, arg);
    if (r < 0)
        *(int *)arg = r;
}

TEST_EACH(hooks_that_never_stop_adding_hooks_meet_the_timeout, KINDS)
{
    executor = make(_i);
    int refusal = 0;
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, add_itself, &refusal), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, lull_ms(10)), 0);
    stop(executor);
    ck_assert_int_eq(refusal, -ESHUTDOWN);
}
