/* What the tests of executors share. */
#include "tests/unit/executor/fixture.h"

int try_to_make(int kind, lull_executor **ret)
{
    if (kind == LOOP)
        return lull_loop_new(ret);
    return kind == GROUP ? lull_loop_group_new(ret, 3) : lull_worker_pool_new(ret, 3, 0);
}

lull_executor *make(int kind)
{
    lull_executor *executor = NULL;
    ck_assert_int_eq(try_to_make(kind, &executor), 0);
    return executor;
}

void await_termination(lull_executor *executor)
{
    ck_assert_int_eq(lull_future_await(lull_executor_termination(executor), lull_forever()), 0);
    ck_assert_int_eq(lull_executor_state(executor), LULL_TERMINATED);
}

void stop(lull_executor *executor)
{
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, AN_HOUR), 0);
    await_termination(executor);
    ck_assert_int_eq(lull_executor_free(executor), 0);
}

void count(void *arg, int status)
{
    tally *calls = arg;
    if (status == 0)
        calls->ran++;
    else if (status == -ECANCELED)
        calls->cancelled++;
}

void signal_semaphore(void *arg, int status)
{
    (void)status;
    sem_post(arg);
}

typedef struct {
    lull_task_fn *task;
    void *arg;
    sem_t done;
} errand;

static void run_errand(void *arg, int status)
{
    errand *given = arg;
    given->task(given->arg, status);
    sem_post(&given->done);
}

void run_on(lull_executor *executor, lull_task_fn *task, void *arg)
{
    errand given = {.task = task, .arg = arg};
    sem_init(&given.done, 0, 0);
    ck_assert_int_eq(lull_executor_submit(executor, run_errand, &given), 0);
    sem_wait(&given.done);
}

void gate_init(gate *barrier)
{
    sem_init(&barrier->entered, 0, 0);
    sem_init(&barrier->open, 0, 0);
}

void wait_at_gate(void *arg, int status)
{
    (void)status;
    gate *barrier = arg;
    sem_post(&barrier->entered);
    sem_wait(&barrier->open);
}

void hold(lull_executor *executor, gate *barrier)
{
    ck_assert_int_eq(lull_executor_submit(executor, wait_at_gate, barrier), 0);
    sem_wait(&barrier->entered);
}

void let_go(gate *barrier)
{
    sem_post(&barrier->open);
}
