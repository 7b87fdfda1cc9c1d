/* Any number of tasks, in order. */
#include "executor/backlog.h"

#include <errno.h>
#include <stdlib.h>

enum { FIRST_ENTRIES = 64, MAX_IDLE_ENTRIES = 65536 };

void lull__backlog_add_task(lull__backlog *backlog, lull__task *task)
{
    lull__task_queue_push(&backlog->tasks, task);
    backlog->unlisted = task;
}

static int grow(lull__backlog *backlog)
{
    size_t capacity = LULL__MAX(backlog->capacity * 2, FIRST_ENTRIES);
    lull__job *entries = reallocarray(backlog->entries, capacity, sizeof *entries);
    if (!entries)
        return -ENOMEM;
    backlog->entries = entries;
    backlog->capacity = capacity;
    return 0;
}

int lull__backlog_add_function(lull__backlog *backlog, lull_task_fn *function, void *arg)
{
    if (backlog->count + 2 > backlog->capacity && grow(backlog) < 0)
        return -ENOMEM;
    if (backlog->unlisted) {
        backlog->entries[backlog->count++] = (lull__job){.arg = backlog->unlisted};
        backlog->unlisted = NULL;
    }
    backlog->entries[backlog->count++] = (lull__job){.function = function, .arg = arg};
    return 0;
}

void lull__backlog_run_one(lull__backlog *backlog, int status)
{
    const lull__job *entry =
        backlog->done < backlog->count ? &backlog->entries[backlog->done] : NULL;
    if (entry && entry->function) {
        backlog->done++;
        entry->function(entry->arg, status);
        return;
    }
    lull__task *task = lull__task_queue_pop(&backlog->tasks);
    if (entry && entry->arg == task)
        backlog->done++;
    task->run(task, status);
}

void lull__backlog_recycle(lull__backlog *backlog)
{
    if (backlog->capacity > MAX_IDLE_ENTRIES)
        lull__backlog_free(backlog);
    *backlog = (lull__backlog){.entries = backlog->entries, .capacity = backlog->capacity};
}

void lull__backlog_free(lull__backlog *backlog)
{
    free(backlog->entries);
    *backlog = (lull__backlog){0};
}
