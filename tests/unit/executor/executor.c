/* Making, using and freeing executors; groups. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "executor/loop.h"
#include "tests/unit/executor/fixture.h"

static lull_executor *executor;

static void check_own_thread(void *arg, int status)
{
    ck_assert_int_eq(status, 0);
    ck_assert(lull_executor_is_current(executor));
    ck_assert(!lull_executor_is_current(arg));
    ck_assert_int_eq(lull_executor_free(executor), -EDEADLK);
}

TEST_EACH(tasks_run_on_a_thread_of_the_executor, KINDS)
{
    executor = make(_i);
    lull_executor *other = make(_i);
    run_on(executor, check_own_thread, other);
    ck_assert(!lull_executor_is_current(executor));
    ck_assert_int_eq(lull_executor_free(executor), -EBUSY);
    stop(executor);
    stop(other);
}

static void check_signal_mask(void *arg, int status)
{
    (void)arg;
    (void)status;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    ck_assert(sigismember(&mask, SIGTERM) && sigismember(&mask, SIGPIPE));
    ck_assert(!sigismember(&mask, SIGSEGV));
}

TEST_EACH(threads_leave_signals_to_the_application, KINDS)
{
    executor = make(_i);
    run_on(executor, check_signal_mask, NULL);
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    ck_assert(!sigismember(&mask, SIGTERM));
    stop(executor);
}

TEST(a_group_takes_its_loops_in_turn)
{
    executor = make(GROUP);
    for (size_t i = 0; i < 7; i++)
        ck_assert_ptr_eq(lull_executor_next(executor), lull__executor_loop(executor, i % 3));
    lull_executor *loop = lull_executor_next(executor);
    ck_assert_ptr_eq(lull_executor_next(loop), loop);
    ck_assert_int_eq(lull_executor_free(loop), -EINVAL);
    ck_assert_int_eq(lull_executor_free(executor), 0);
}

TEST(a_group_has_a_loop_for_each_cpu_that_the_process_may_use)
{
    cpu_set_t cpus;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    ck_assert_int_eq(lull_loop_group_new(&executor, 0), 0);
    ck_assert_uint_eq(lull__executor_loop_count(executor), (size_t)CPU_COUNT(&cpus));
    ck_assert_int_eq(lull_executor_free(executor), 0);

    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    ck_assert_int_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    ck_assert_int_eq(lull_loop_group_new(&executor, 0), 0);
    ck_assert_uint_eq(lull__executor_loop_count(executor), 1);
    ck_assert_int_eq(lull_executor_free(executor), 0);
}

TEST(a_group_terminates_with_its_last_loop_and_accepts_tasks_until_then)
{
    executor = make(GROUP);
    gate barrier;
    gate_init(&barrier);
    hold(lull__executor_loop(executor, 1), &barrier);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, AN_HOUR), 0);
    await_termination(lull__executor_loop(executor, 0));
    await_termination(lull__executor_loop(executor, 2));

    ck_assert_int_eq(lull_executor_state(executor), LULL_SHUTTING_DOWN);
    ck_assert_int_eq(lull_future_await(lull_executor_termination(executor), NO_DELAY), -ETIMEDOUT);
    tally calls = {0};
    for (int i = 0; i < 3; i++)
        ck_assert_int_eq(lull_executor_submit(executor, count, &calls), 0);
    let_go(&barrier);
    stop(executor);
    ASSERT_TALLY(calls, 3, 0);
}

TEST_EACH(running_out_of_descriptors_is_an_error_at_every_step, KINDS)
{
    int open_before = count_descriptors();
    struct rlimit before;
    getrlimit(RLIMIT_NOFILE, &before);
    executor = NULL;
    for (struct rlimit limit = {3, before.rlim_max}; !executor; limit.rlim_cur++) {
        setrlimit(RLIMIT_NOFILE, &limit);
        int r = try_to_make(_i, &executor);
        setrlimit(RLIMIT_NOFILE, &before);
        ck_assert_int_eq(r, executor ? 0 : -EMFILE);
    }
    ck_assert(unit_logged("Too many open files"));
    stop(executor);
    ck_assert_int_eq(count_descriptors(), open_before);
}

TEST(missing_arguments_are_refused)
{
    executor = make(LOOP);
    ck_assert_int_eq(lull_loop_new(NULL), -EINVAL);
    ck_assert_int_eq(lull_loop_group_new(NULL, 1), -EINVAL);
    ck_assert_int_eq(lull_worker_pool_new(NULL, 1, 1), -EINVAL);
    ck_assert_int_eq(lull_executor_submit(NULL, count, NULL), -EINVAL);
    ck_assert_int_eq(lull_executor_submit(executor, NULL, NULL), -EINVAL);
    ck_assert_int_eq(lull_executor_schedule(executor, AN_HOUR, AN_HOUR, NULL, NULL, NULL), -EINVAL);
    ck_assert_int_eq(lull_executor_add_shutdown_hook(executor, NULL, NULL), -EINVAL);
    ck_assert_int_eq(lull_executor_shutdown_gracefully(NULL, NO_DELAY, NO_DELAY), -EINVAL);
    ck_assert_int_eq(lull_future_await(lull_executor_termination(NULL), NO_DELAY), -EINVAL);
    lull_timer_cancel(NULL);
    ck_assert_int_eq(lull_executor_free(NULL), 0);
    ck_assert_int_eq(lull_executor_free(executor), 0);
}
