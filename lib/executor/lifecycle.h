/* The five states of a loop or a pool. */
#pragma once

#include "executor/executor.h"

/* The slow half of lull__lifecycle_admit(). */
int lull__lifecycle_start(lull_executor *loop);

/* Makes sure that the executor is running, so that it can be given a task. Any thread.
 * Errors: -ESHUTDOWN, -EAGAIN. */
static inline int lull__lifecycle_admit(lull_executor *loop)
{
    return loop->state == LULL_STARTED ? 0 : lull__lifecycle_start(loop);
}

/* Moves to SHUTTING_DOWN, unless it is there or further. Any thread. */
void lull__lifecycle_shut_down(lull_executor *loop, lull__time quiet, lull__time timeout);

/* Ends each turn of a loop that is shutting down. False once it has terminated. */
bool lull__lifecycle_wind_down(lull_executor *loop, bool ran_tasks);

/* Waits until no thread is left inside an executor that has terminated or never started. */
void lull__lifecycle_join(lull_executor *loop);
