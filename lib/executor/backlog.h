/* Any number of tasks, in order. Zeroed, a backlog is empty. It has no lock of its own. */
#pragma once

#include "executor/queue.h"

/* A submitted function. With none, it stands for the embedded tasks up to the one in `arg`. */
typedef struct {
    lull_task_fn *function;
    void *arg;
} lull__job;

/* Functions go in an array that is used again, and so cost no allocation each. Embedded tasks go
 * in a list, and so cannot be refused. */
typedef struct {
    lull__job *entries;
    size_t done, count, capacity;
    lull__task_queue tasks;
    lull__task *unlisted; /* the last task, unless an entry stands for it */
} lull__backlog;

static inline bool lull__backlog_is_empty(const lull__backlog *backlog)
{
    return backlog->done == backlog->count && !backlog->tasks.first;
}

void lull__backlog_add_task(lull__backlog *backlog, lull__task *task);
int lull__backlog_add_function(lull__backlog *backlog, lull_task_fn *function, void *arg);

/* Runs the oldest task of a backlog that is not empty. */
void lull__backlog_run_one(lull__backlog *backlog, int status);

/* Readies an empty backlog to be filled again. */
void lull__backlog_recycle(lull__backlog *backlog);

void lull__backlog_free(lull__backlog *backlog);
