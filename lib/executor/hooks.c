/* Shutdown hooks. Once released they are tasks like any other, so they run after those already
 * queued, restart the quiet period and are bounded by the timeout. */
#include "executor/hooks.h"

#include <errno.h>
#include <stdlib.h>

#include "executor/lifecycle.h"

typedef struct {
    lull__task task;
    lull__list link; /* in no list once it is removed */
    lull__hooks *hooks;
    lull_task_fn *function;
    void *arg;
} shutdown_hook;

void lull__hooks_init(lull__hooks *hooks)
{
    *hooks = (lull__hooks){.lock = PTHREAD_MUTEX_INITIALIZER};
    lull__list_init(&hooks->waiting);
}

static void run_hook(lull__task *task, int status)
{
    shutdown_hook *hook = LULL__CONTAINER(task, shutdown_hook, task);
    pthread_mutex_lock(&hook->hooks->lock);
    bool removed = lull__list_is_empty(&hook->link);
    lull__list_remove(&hook->link);
    pthread_mutex_unlock(&hook->hooks->lock);
    if (!removed)
        hook->function(hook->arg, status);
    free(hook);
}

int lull__hooks_add(lull_executor *loop, lull_task_fn *function, void *arg)
{
    lull__hooks *hooks = &loop->hooks;
    shutdown_hook *hook = malloc(sizeof *hook);
    if (!hook)
        return -ENOMEM;
    *hook = (shutdown_hook){.task.run = run_hook, .hooks = hooks, .function = function, .arg = arg};

    pthread_mutex_lock(&hooks->lock);
    int r = hooks->released ? lull__loop_dispatch(loop, &hook->task) : lull__lifecycle_admit(loop);
    if (r >= 0)
        lull__list_append(&hooks->waiting, &hook->link);
    else
        free(hook);
    pthread_mutex_unlock(&hooks->lock);
    return r;
}

int lull__hooks_remove(lull_executor *loop, lull_task_fn *function, void *arg)
{
    lull__hooks *hooks = &loop->hooks;
    int r = -ENOENT;
    pthread_mutex_lock(&hooks->lock);
    LULL__LIST_FOREACH (link, &hooks->waiting) {
        shutdown_hook *hook = LULL__CONTAINER(link, shutdown_hook, link);
        if (hook->function == function && hook->arg == arg) {
            lull__list_remove(link);
            if (!hooks->released)
                free(hook);
            r = 0;
            break;
        }
    }
    pthread_mutex_unlock(&hooks->lock);
    return r;
}

void lull__hooks_release(lull_executor *loop)
{
    lull__hooks *hooks = &loop->hooks;
    pthread_mutex_lock(&hooks->lock);
    hooks->released = true;
    LULL__LIST_FOREACH (link, &hooks->waiting)
        lull__loop_dispatch(loop, &LULL__CONTAINER(link, shutdown_hook, link)->task);
    pthread_mutex_unlock(&hooks->lock);
}
