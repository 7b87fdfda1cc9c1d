/* Futures. */
#include "executor/future.h"

#include "tests/unit/executor/fixture.h"

static lull_future *future;
static tally calls;

TEST(waiting_times_out_until_the_future_completes)
{
    ck_assert_int_eq(lull__future_new(&future), 0);
    lull__time start = lull__now();
    ck_assert_int_eq(lull_future_await(future, lull_ms(15)), -ETIMEDOUT);
    ck_assert_int_ge(lull__now() - start, LULL__MS(15));
    ck_assert_int_eq(lull_future_await(future, lull_no_time()), -ETIMEDOUT);
    lull__future_complete(future);
    ck_assert_int_eq(lull_future_await(future, NO_DELAY), 0);
    lull__future_free(future);
}

static void listen_again(void *arg, int status)
{
    count(arg, status);
    ck_assert_int_eq(lull_future_listen(future, count, arg), 0);
}

TEST(each_listener_is_called_once_whenever_it_was_added)
{
    ck_assert_int_eq(lull__future_new(&future), 0);
    ck_assert_int_eq(lull_future_listen(future, listen_again, &calls), 0);
    ASSERT_TALLY(calls, 0, 0);
    lull__future_complete(future);
    lull__future_complete(future);
    ASSERT_TALLY(calls, 2, 0);
    ck_assert_int_eq(lull_future_listen(future, count, &calls), 0);
    lull__future_free(future);
    ASSERT_TALLY(calls, 3, 0);
}

TEST_EACH(listeners_hear_of_termination_before_waiters, KINDS)
{
    lull_executor *executor = make(_i);
    ck_assert_int_eq(lull_future_listen(lull_executor_termination(executor), count, &calls), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, NO_DELAY), 0);
    await_termination(executor);
    ASSERT_TALLY(calls, 1, 0);
    stop(executor);
}

TEST_EACH(freeing_an_unused_executor_cancels_its_listeners, KINDS)
{
    lull_executor *executor = make(_i);
    ck_assert_int_eq(lull_future_listen(lull_executor_termination(executor), count, &calls), 0);
    ck_assert_int_eq(lull_executor_free(executor), 0);
    ASSERT_TALLY(calls, 0, 1);
}

static void try_to_block(void *arg, int status)
{
    (void)status;
    ck_assert_int_eq(lull_future_await(arg, lull_forever()), -EDEADLK);
}

TEST(a_loop_may_not_wait)
{
    lull_executor *loop = make(LOOP);
    run_on(loop, try_to_block, lull_executor_termination(loop));
    stop(loop);
}
