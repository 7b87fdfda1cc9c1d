/* Tasks in the order in which they were given to a loop. */
#include "executor/inbox.h"

#include <errno.h>
#include <stdlib.h>

enum { FIRST_ENTRIES = 64, MAX_IDLE_ENTRIES = 65536 };

void lull__inbox_add_task(lull__inbox *inbox, lull__task *task)
{
    lull__task_queue_push(&inbox->tasks, task);
    inbox->unlisted = task;
}

static int grow(lull__inbox *inbox)
{
    size_t capacity = LULL__MAX(inbox->capacity * 2, FIRST_ENTRIES);
    lull__inbox_entry *entries = reallocarray(inbox->entries, capacity, sizeof *entries);
    if (!entries)
        return -ENOMEM;
    inbox->entries = entries;
    inbox->capacity = capacity;
    return 0;
}

int lull__inbox_add_function(lull__inbox *inbox, lull_task_fn *function, void *arg)
{
    if (inbox->count + 2 > inbox->capacity && grow(inbox) < 0)
        return -ENOMEM;
    if (inbox->unlisted) {
        inbox->entries[inbox->count++] = (lull__inbox_entry){.arg = inbox->unlisted};
        inbox->unlisted = NULL;
    }
    inbox->entries[inbox->count++] = (lull__inbox_entry){.function = function, .arg = arg};
    return 0;
}

void lull__inbox_run_one(lull__inbox *inbox, int status)
{
    const lull__inbox_entry *entry =
        inbox->done < inbox->count ? &inbox->entries[inbox->done] : NULL;
    if (entry && entry->function) {
        inbox->done++;
        entry->function(entry->arg, status);
        return;
    }
    lull__task *task = lull__task_queue_pop(&inbox->tasks);
    if (entry && entry->arg == task)
        inbox->done++;
    task->run(task, status);
}

void lull__inbox_recycle(lull__inbox *inbox)
{
    if (inbox->capacity > MAX_IDLE_ENTRIES)
        lull__inbox_free(inbox);
    *inbox = (lull__inbox){.entries = inbox->entries, .capacity = inbox->capacity};
}

void lull__inbox_free(lull__inbox *inbox)
{
    free(inbox->entries);
    *inbox = (lull__inbox){0};
}
