/* The threads of a worker pool and their queue.
 *
 * While tasks are queued and a thread is to be had, exactly one is on its way to the queue, and it
 * calls the next if it leaves tasks behind. So no task waits for one that blocks, and a burst of
 * short tasks is over before many threads have woken. */
#include "executor/workers.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

#include "executor/lifecycle.h"
#include "executor/thread.h"

typedef struct worker {
    struct worker *next, *next_asleep;
    lull__workers *workers;
    pthread_t thread;
    sem_t called;
} worker;

/* A submitted function in the queue, told from an embedded task by having no `run`. */
typedef struct {
    lull__task task;
    lull__job entry;
} submission;

struct lull__workers {
    lull_executor *pool;
    size_t max_threads, max_tasks;

    pthread_mutex_t lock;
    pthread_cond_t all_done;
    lull__task_queue queue, spare_submissions;
    size_t tasks; /* queued or running */
    size_t threads;
    worker *all;
    worker *asleep; /* the latest first, as its stack is still in the cache */
    bool on_the_way;
    lull__time idle_since;
};

static LULL__THREAD_LOCAL const lull__workers *current;

int lull__workers_new(lull__workers **ret, lull_executor *pool, unsigned threads, size_t max_queued)
{
    lull__workers *workers = malloc(sizeof *workers);
    if (!workers)
        return -ENOMEM;
    size_t max_threads = threads ? threads : LULL__DEFAULT_WORKER_THREADS;
    size_t queued = max_queued ? max_queued : LULL__DEFAULT_MAX_QUEUED_TASKS;
    *workers = (lull__workers){
        .pool = pool,
        .max_threads = max_threads,
        .max_tasks = max_threads + LULL__MIN(queued, SIZE_MAX - max_threads),
        .lock = LULL__BRIEF_LOCK,
        .all_done = PTHREAD_COND_INITIALIZER,
    };
    *ret = workers;
    return 0;
}

void lull__workers_free(lull__workers *workers)
{
    if (!workers)
        return;
    for (lull__task *spare; (spare = lull__task_queue_pop(&workers->spare_submissions));)
        free(LULL__CONTAINER(spare, submission, task));
    pthread_cond_destroy(&workers->all_done);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

bool lull__workers_are_current(const lull__workers *workers)
{
    return workers && current == workers;
}

static void *work(void *arg);

static int hire(lull__workers *workers)
{
    worker *hired = malloc(sizeof *hired);
    if (!hired)
        return -ENOMEM;
    *hired = (worker){.next = workers->all, .workers = workers};
    sem_init(&hired->called, 0, 0);
    int r = lull__thread_start(&hired->thread, "lull-worker", work, hired);
    if (r < 0) {
        free(hired);
        return r;
    }
    workers->all = hired;
    workers->threads++;
    workers->on_the_way = true;
    return 0;
}

/* Drops the lock, having made sure that a thread is on its way if one is needed. A sleeper that
 * was taken off the list cannot end before it is called, so that can wait until after the lock. */
static void call_worker_and_unlock(lull__workers *workers)
{
    worker *sleeper = NULL;
    if (workers->queue.first && !workers->on_the_way) {
        sleeper = workers->asleep;
        if (sleeper) {
            workers->asleep = sleeper->next_asleep;
            workers->on_the_way = true;
        } else if (workers->threads < workers->max_threads) {
            hire(workers); /* if that fails, the threads that there are will get to it */
        }
    }
    pthread_mutex_unlock(&workers->lock);
    if (sleeper)
        sem_post(&sleeper->called);
}

/* Runs a task that has left the queue, and drops the lock meanwhile. */
static void run(lull__workers *workers, lull__task *task, int status)
{
    if (task->run) {
        call_worker_and_unlock(workers);
        task->run(task, status);
    } else {
        lull__job entry = LULL__CONTAINER(task, submission, task)->entry;
        lull__task_queue_push(&workers->spare_submissions, task);
        call_worker_and_unlock(workers);
        entry.function(entry.arg, status);
    }
    pthread_mutex_lock(&workers->lock);

    if (--workers->tasks == 0 && workers->pool->state >= LULL_SHUTTING_DOWN) {
        workers->idle_since = lull__now();
        pthread_cond_signal(&workers->all_done);
        lull__poller_wake(workers->pool->poller);
    }
}

static void *work(void *arg)
{
    worker *self = arg;
    lull__workers *workers = self->workers;
    current = workers;
    for (;;) {
        pthread_mutex_lock(&workers->lock);
        workers->on_the_way = false;
        for (lull__task *task; (task = lull__task_queue_pop(&workers->queue));)
            run(workers, task, 0);
        if (workers->pool->state >= LULL_SHUTDOWN)
            break;
        self->next_asleep = workers->asleep;
        workers->asleep = self;
        pthread_mutex_unlock(&workers->lock);
        while (sem_wait(&self->called) < 0)
            continue;
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

/* Takes the lock if the pool can accept a task. */
static int admit(lull__workers *workers, size_t max_tasks)
{
    int r = lull__lifecycle_admit(workers->pool);
    if (r < 0)
        return r;
    pthread_mutex_lock(&workers->lock);
    if (workers->pool->state >= LULL_SHUTDOWN)
        r = -ESHUTDOWN;
    else if (workers->tasks >= max_tasks)
        r = -EAGAIN;
    else if (workers->threads == 0)
        r = hire(workers);
    if (r < 0)
        pthread_mutex_unlock(&workers->lock);
    return r;
}

static void push_and_unlock(lull__workers *workers, lull__task *task)
{
    lull__task_queue_push(&workers->queue, task);
    workers->tasks++;
    if (lull__loop_put_off_waking(workers->pool))
        pthread_mutex_unlock(&workers->lock);
    else
        call_worker_and_unlock(workers);
}

void lull__workers_rouse(lull__workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    call_worker_and_unlock(workers);
}

static int post(lull__workers *workers, lull__task *task, size_t max_tasks)
{
    int r = admit(workers, max_tasks);
    if (r >= 0)
        push_and_unlock(workers, task);
    return r;
}

int lull__workers_post(lull__workers *workers, lull__task *task)
{
    return post(workers, task, workers->max_tasks);
}

int lull__workers_force(lull__workers *workers, lull__task *task)
{
    return post(workers, task, SIZE_MAX);
}

int lull__workers_submit(lull__workers *workers, lull_task_fn *function, void *arg)
{
    int r = admit(workers, workers->max_tasks);
    if (r < 0)
        return r;
    lull__task *spare = lull__task_queue_pop(&workers->spare_submissions);
    submission *next = spare ? LULL__CONTAINER(spare, submission, task) : malloc(sizeof *next);
    if (!next) {
        pthread_mutex_unlock(&workers->lock);
        return -ENOMEM;
    }
    *next = (submission){.entry = {.function = function, .arg = arg}};
    push_and_unlock(workers, &next->task);
    return 0;
}

lull__time lull__workers_idle_since(lull__workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    lull__time since = workers->tasks > 0 ? LULL__NEVER : workers->idle_since;
    pthread_mutex_unlock(&workers->lock);
    return since;
}

void lull__workers_finish(lull__workers *workers, lull__time cutoff)
{
    pthread_mutex_lock(&workers->lock);
    while (workers->tasks > 0 && lull__condition_wait(&workers->all_done, &workers->lock, cutoff))
        continue;
    /* Out of the threads' reach, so that none begins a task after the cutoff. */
    lull__task_queue late = workers->queue;
    workers->queue.first = NULL;
    for (; workers->asleep; workers->asleep = workers->asleep->next_asleep)
        sem_post(&workers->asleep->called);
    for (lull__task *task; (task = lull__task_queue_pop(&late));)
        run(workers, task, -ECANCELED);
    pthread_mutex_unlock(&workers->lock);

    while (workers->all) {
        worker *done = workers->all;
        workers->all = done->next;
        lull__thread_join(done->thread);
        sem_destroy(&done->called);
        free(done);
    }
}
