/* Tasks in the order in which they were given to a loop. Senders fill one inbox while the loop
 * works through another, and the two change places, so the loop locks once for a whole batch.
 * Zeroed, an inbox is empty. It has no lock of its own. */
#pragma once

#include "executor/queue.h"

/* A submitted function. With none, it stands for the embedded tasks up to the one in `arg`. */
typedef struct {
    lull_task_fn *function;
    void *arg;
} lull__inbox_entry;

/* Functions go in an array that is used again, and so cost no allocation each. Embedded tasks go
 * in a list, and so cannot be refused. */
typedef struct {
    lull__inbox_entry *entries;
    size_t done, count, capacity;
    lull__task_queue tasks;
    lull__task *unlisted; /* the last task, unless an entry stands for it */
} lull__inbox;

static inline bool lull__inbox_is_empty(const lull__inbox *inbox)
{
    return inbox->done == inbox->count && !inbox->tasks.first;
}

void lull__inbox_add_task(lull__inbox *inbox, lull__task *task);
int lull__inbox_add_function(lull__inbox *inbox, lull_task_fn *function, void *arg);

/* Runs the oldest task of an inbox that is not empty. */
void lull__inbox_run_one(lull__inbox *inbox, int status);

/* Readies an empty inbox to be filled again. */
void lull__inbox_recycle(lull__inbox *inbox);

void lull__inbox_free(lull__inbox *inbox);
