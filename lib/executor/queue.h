/* A first-in, first-out queue of embedded tasks. Zeroed, it is empty. */
#pragma once

#include "executor/loop.h"

typedef struct {
    lull__task *first, *last;
} lull__task_queue;

static inline void lull__task_queue_push(lull__task_queue *queue, lull__task *task)
{
    task->next = NULL;
    if (queue->first)
        queue->last->next = task;
    else
        queue->first = task;
    queue->last = task;
}

/* NULL if there is none. */
static inline lull__task *lull__task_queue_pop(lull__task_queue *queue)
{
    lull__task *task = queue->first;
    if (task)
        queue->first = task->next;
    return task;
}
