/* The worker pool. */
#include "executor/loop.h"
#include "tests/unit/executor/fixture.h"

static lull_executor *pool;
static gate barrier;
static tally calls;

static void set_up(unsigned threads, size_t max_queued)
{
    ck_assert_int_eq(lull_worker_pool_new(&pool, threads, max_queued), 0);
    gate_init(&barrier);
}

TEST(no_task_waits_behind_a_blocked_one_while_a_thread_is_to_be_had)
{
    enum { THREADS = 12 };
    set_up(THREADS, 0);
    /* The first round starts the threads, and the others wake them. */
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < THREADS; i++)
            ck_assert_int_eq(lull_executor_submit(pool, wait_at_gate, &barrier), 0);
        for (int i = 0; i < THREADS; i++)
            sem_wait(&barrier.entered);
        ck_assert_int_eq(count_threads(), THREADS + 1);
        for (int i = 0; i < THREADS; i++)
            let_go(&barrier);
    }
    stop(pool);
}

TEST(a_full_queue_refuses_tasks_but_not_timers_or_hooks)
{
    set_up(1, 4);
    hold(pool, &barrier);
    for (int i = 0; i < 4; i++)
        ck_assert_int_eq(lull_executor_submit(pool, count, &calls), 0);
    ck_assert_int_eq(lull_executor_submit(pool, count, &calls), -EAGAIN);
    lull__task task = {0};
    ck_assert_int_eq(lull__executor_post(pool, &task), -EAGAIN);

    sem_t fired;
    sem_init(&fired, 0, 0);
    ck_assert_int_eq(
        lull_executor_schedule(pool, NO_DELAY, NO_DELAY, signal_semaphore, &fired, NULL), 0);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(pool, count, &calls), 0);
    let_go(&barrier);
    sem_wait(&fired);
    run_on(pool, count, &calls);
    stop(pool);
    ASSERT_TALLY(calls, 6, 0);
}

TEST(one_worker_runs_a_hundred_queued_tasks_before_it_stops)
{
    set_up(1, 0);
    hold(pool, &barrier);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(lull_executor_submit(pool, count, &calls), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(pool, NO_DELAY, AN_HOUR), 0);
    let_go(&barrier);
    stop(pool);
    ASSERT_TALLY(calls, 100, 0);
}

TEST(the_timeout_cancels_the_queue_while_every_worker_is_blocked)
{
    set_up(1, 0);
    hold(pool, &barrier);
    sem_t told;
    sem_init(&told, 0, 0);
    ck_assert_int_eq(lull_executor_submit(pool, count, &calls), 0);
    ck_assert_int_eq(lull_executor_submit(pool, signal_semaphore, &told), 0);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(pool, NO_DELAY, lull_ms(10)), 0);
    sem_wait(&told);
    ASSERT_TALLY(calls, 0, 1);

    ck_assert_int_eq(lull_executor_state(pool), LULL_SHUTDOWN);
    ck_assert_int_eq(lull_executor_submit(pool, count, &calls), -ESHUTDOWN);
    ck_assert_int_eq(lull_executor_free(pool), -EBUSY);
    let_go(&barrier);
    stop(pool);
}

static void block_on_future(void *arg, int status)
{
    (void)status;
    ck_assert_ptr_null(lull__loop_current());
    ck_assert_int_eq(lull_future_await(arg, lull_ms(1)), -ETIMEDOUT);
}

TEST(a_worker_is_no_loop_and_may_block)
{
    set_up(0, 0);
    ck_assert_uint_eq(lull__executor_loop_count(pool), 0);
    run_on(pool, block_on_future, lull_executor_termination(pool));
    stop(pool);
}
