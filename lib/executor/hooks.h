/* The shutdown hooks of a loop or a pool. */
#pragma once

#include <pthread.h>

#include "executor/loop.h"

typedef struct {
    pthread_mutex_t lock; /* taken before the executor's */
    lull__list waiting;
    bool released;
} lull__hooks;

void lull__hooks_init(lull__hooks *hooks);

/* Any thread. */
int lull__hooks_add(lull_executor *loop, lull_task_fn *function, void *arg);
int lull__hooks_remove(lull_executor *loop, lull_task_fn *function, void *arg);

/* Queues the hooks as tasks, and from now on each new one. For a loop that is shutting down. */
void lull__hooks_release(lull_executor *loop);
