/* A future: something that happens once, and can be waited for or listened to. */
#include "executor/future.h"

#include <errno.h>
#include <stdlib.h>

#include "executor/queue.h"
#include "executor/sync.h"

struct lull_future {
    pthread_mutex_t lock;
    pthread_cond_t completed;
    enum { PENDING, COMPLETING, COMPLETE } state;
    lull__task_queue listeners;
};

typedef struct {
    lull__task task;
    lull_task_fn *function;
    void *arg;
} listening;

int lull__future_new(lull_future **ret)
{
    lull_future *future = malloc(sizeof *future);
    if (!future)
        return -ENOMEM;
    *future =
        (lull_future){.lock = PTHREAD_MUTEX_INITIALIZER, .completed = PTHREAD_COND_INITIALIZER};
    *ret = future;
    return 0;
}

/* The lock is dropped around each listener, which may add more. */
static void settle(lull_future *future, int status)
{
    pthread_mutex_lock(&future->lock);
    if (future->state == PENDING) {
        future->state = COMPLETING;
        for (lull__task *task; (task = lull__task_queue_pop(&future->listeners));) {
            pthread_mutex_unlock(&future->lock);
            task->run(task, status);
            pthread_mutex_lock(&future->lock);
        }
        future->state = COMPLETE;
        pthread_cond_broadcast(&future->completed);
    }
    pthread_mutex_unlock(&future->lock);
}

void lull__future_complete(lull_future *future)
{
    settle(future, 0);
}

void lull__future_free(lull_future *future)
{
    if (!future)
        return;
    settle(future, -ECANCELED);
    pthread_cond_destroy(&future->completed);
    pthread_mutex_destroy(&future->lock);
    free(future);
}

int lull_future_await(lull_future *future, lull_duration timeout)
{
    if (!future)
        return -EINVAL;
    if (lull__loop_current())
        return -EDEADLK;

    lull__time deadline = lull__after(lull__now(), timeout.ns);
    pthread_mutex_lock(&future->lock);
    while (future->state != COMPLETE &&
           lull__condition_wait(&future->completed, &future->lock, deadline))
        continue;
    int r = future->state == COMPLETE ? 0 : -ETIMEDOUT;
    pthread_mutex_unlock(&future->lock);
    return r;
}

static void tell_listener(lull__task *task, int status)
{
    listening *entry = LULL__CONTAINER(task, listening, task);
    entry->function(entry->arg, status);
    free(entry);
}

int lull_future_listen(lull_future *future, lull_task_fn *listener, void *arg)
{
    if (!future || !listener)
        return -EINVAL;
    listening *entry = malloc(sizeof *entry);
    if (!entry)
        return -ENOMEM;
    *entry = (listening){.task.run = tell_listener, .function = listener, .arg = arg};

    pthread_mutex_lock(&future->lock);
    bool complete = future->state == COMPLETE;
    if (!complete)
        lull__task_queue_push(&future->listeners, &entry->task);
    pthread_mutex_unlock(&future->lock);
    if (complete)
        tell_listener(&entry->task, 0);
    return 0;
}
