/* What the tests of executors share. */
#pragma once

#include <errno.h>
#include <lull/executor.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "tests/support/census.h"
#include "tests/support/unit.h"

/* TEST_EACH(name, KINDS) runs once with each, as `_i`. */
enum { LOOP, GROUP, POOL, KINDS };

#define NO_DELAY lull_ns(0)
#define AN_HOUR lull_sec(3600)

/* A group has three loops, and a pool three threads. */
int try_to_make(int kind, lull_executor **ret);
lull_executor *make(int kind);

void await_termination(lull_executor *executor);

/* Shuts down with no quiet period, once the executor has run all that it has, and frees it. */
void stop(lull_executor *executor);

/* Counts the calls of a task. Zeroed, it has had none. */
typedef struct {
    atomic_int ran, cancelled;
} tally;

void count(void *arg, int status);

#define ASSERT_TALLY(tally, expected_ran, expected_cancelled)    \
    do {                                                         \
        ck_assert_int_eq((tally).ran, expected_ran);             \
        ck_assert_int_eq((tally).cancelled, expected_cancelled); \
    } while (0)

/* A task that posts the sem_t in `arg`. */
void signal_semaphore(void *arg, int status);

/* Runs `task` on the executor, and waits for it. */
void run_on(lull_executor *executor, lull_task_fn *task, void *arg);

/* Holds threads inside tasks. */
typedef struct {
    sem_t entered, open;
} gate;

void gate_init(gate *barrier);
void wait_at_gate(void *arg, int status);

/* Returns once a thread of the executor is held. */
void hold(lull_executor *executor, gate *barrier);

/* Lets one thread go. */
void let_go(gate *barrier);
