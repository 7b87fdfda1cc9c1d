/* The public face of executors. Every function works on members, of which a group has several. */
#include "executor/executor.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "base/log.h"
#include "executor/future.h"
#include "executor/lifecycle.h"

/* ---- Making and freeing ---- */

static bool is_group(const lull_executor *executor)
{
    return executor->members != &executor->self;
}

static void destroy_one(lull_executor *executor)
{
    lull__future_free(executor->termination);
    lull__workers_free(executor->workers);
    lull__poller_free(executor->poller);
    lull__inbox_free(executor->inbox);
    pthread_mutex_destroy(&executor->hooks.lock);
    pthread_mutex_destroy(&executor->lock);
    free(executor->scratch);
    free(executor);
}

static void destroy(lull_executor *executor)
{
    if (!executor)
        return;
    if (is_group(executor)) {
        for (size_t i = 0; i < executor->member_count; i++)
            destroy_one(executor->members[i]);
        free(executor->members);
    }
    destroy_one(executor);
}

/* This and the next two leave what they have made in `*made`, even if they fail. */
static int make_executor(lull_executor **made)
{
    lull_executor *executor = aligned_alloc(alignof(lull_executor), sizeof *executor);
    if (!executor)
        return -ENOMEM;
    *executor = (lull_executor){
        .members = &executor->self,
        .member_count = 1,
        .self = executor,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    lull__hooks_init(&executor->hooks);
    lull__list_init(&executor->resources);
    *made = executor;
    return lull__future_new(&executor->termination);
}

static int make_loop(lull_executor **made)
{
    int r = make_executor(made);
    if (r < 0)
        return r;
    lull_executor *loop = *made;
    loop->scratch = malloc(LULL__LOOP_SCRATCH_BYTES);
    r = loop->scratch ? lull__inbox_new(&loop->inbox) : -ENOMEM;
    return r < 0 ? r : lull__poller_new(&loop->poller);
}

static void on_member_terminated(void *arg, int status)
{
    lull_executor *group = arg;
    if (status == 0 && atomic_fetch_sub(&group->live_members, 1) == 1)
        lull__future_complete(group->termination);
}

static int make_group(lull_executor **made, size_t count)
{
    int r = make_executor(made);
    if (r < 0)
        return r;
    lull_executor *group = *made;
    group->member_count = 0;
    group->live_members = count;
    group->members = calloc(count, sizeof(lull_executor *));
    if (!group->members)
        return -ENOMEM;
    while (r >= 0 && group->member_count < count) {
        lull_executor *loop = NULL;
        r = make_loop(&loop);
        if (loop) {
            loop->group = group;
            group->members[group->member_count++] = loop;
        }
        if (r >= 0)
            r = lull_future_listen(loop->termination, on_member_terminated, group);
    }
    return r;
}

static int hand_over(lull_executor **ret, lull_executor *made, int r, const char *what)
{
    if (r < 0) {
        destroy(made);
        return lull__log_errno(r, "cannot make %s", what);
    }
    *ret = made;
    return 0;
}

int lull_loop_new(lull_executor **ret)
{
    if (!ret)
        return -EINVAL;
    lull_executor *loop = NULL;
    int r = make_loop(&loop);
    return hand_over(ret, loop, r, "an event loop");
}

static size_t usable_cpus(void)
{
    /* The kernel refuses a set that is too small for the machine; it supports 8,192 at most. */
    cpu_set_t cpus[8192 / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof cpus, cpus) < 0)
        return 1;
    return (size_t)CPU_COUNT_S(sizeof cpus, cpus);
}

int lull_loop_group_new(lull_executor **ret, unsigned loops)
{
    if (!ret)
        return -EINVAL;
    lull_executor *group = NULL;
    int r = make_group(&group, loops ? loops : usable_cpus());
    return hand_over(ret, group, r, "a group of event loops");
}

int lull_worker_pool_new(lull_executor **ret, unsigned threads, size_t max_queued)
{
    if (!ret)
        return -EINVAL;
    lull_executor *pool = NULL;
    int r = make_loop(&pool);
    if (r >= 0)
        r = lull__workers_new(&pool->workers, pool, threads, max_queued);
    return hand_over(ret, pool, r, "a worker pool");
}

int lull__executor_join(lull_executor *executor)
{
    if (lull_executor_is_current(executor))
        return -EDEADLK;
    for (size_t i = 0; i < executor->member_count; i++) {
        lull_state state = executor->members[i]->state;
        if (state != LULL_NOT_STARTED && state != LULL_TERMINATED)
            return -EBUSY;
    }
    for (size_t i = 0; i < executor->member_count; i++)
        lull__lifecycle_join(executor->members[i]);
    return 0;
}

int lull_executor_free(lull_executor *executor)
{
    if (!executor)
        return 0;
    int r = executor->group ? -EINVAL : lull__executor_join(executor);
    if (r >= 0)
        destroy(executor);
    return r;
}

/* ---- Members ---- */

size_t lull__executor_loop_count(const lull_executor *executor)
{
    return executor->workers ? 0 : executor->member_count;
}

lull_executor *lull__executor_loop(lull_executor *executor, size_t nth)
{
    return executor->members[nth];
}

lull_executor *lull_executor_next(lull_executor *executor)
{
    if (!executor || !is_group(executor))
        return executor;
    size_t turn = atomic_fetch_add_explicit(&executor->next_member, 1, memory_order_relaxed);
    return executor->members[turn % executor->member_count];
}

lull_executor *lull__executor_choose(lull_executor *executor)
{
    /* In a shutdown, the calling loop is the only one that is sure not to go quiet. */
    lull_executor *member = executor->state == LULL_SHUTTING_DOWN ? lull__loop_current() : NULL;
    if (!member || member->group != executor)
        member = lull_executor_next(executor);
    for (size_t i = 0; i < executor->member_count && member->state >= LULL_SHUTDOWN; i++)
        member = executor->members[i];
    return member;
}

bool lull_executor_is_current(const lull_executor *executor)
{
    if (!executor)
        return false;
    const lull_executor *loop = lull__loop_current();
    return lull__loop_is_turning(executor) || (loop && loop->group == executor) ||
           lull__workers_are_current(executor->workers);
}

lull_state lull_executor_state(const lull_executor *executor)
{
    if (!executor)
        return LULL_TERMINATED;
    lull_state state = executor->state;
    lull_state least = LULL_TERMINATED;
    for (size_t i = 0; i < executor->member_count; i++) {
        lull_state member = executor->members[i]->state;
        least = LULL__MIN(least, member);
        if (member != LULL_NOT_STARTED)
            state = LULL__MAX(state, LULL_STARTED);
    }
    return LULL__MAX(state, least);
}

/* ---- Tasks and hooks ---- */

/* A group's loop can go quiet just after it was chosen, while another still accepts tasks. */
static bool try_another(const lull_executor *executor, int r)
{
    return r == -ESHUTDOWN && lull_executor_state(executor) < LULL_SHUTDOWN;
}

int lull__executor_post(lull_executor *executor, lull__task *task)
{
    if (executor->workers)
        return lull__workers_post(executor->workers, task);
    int r;
    do
        r = lull__loop_post(lull__executor_choose(executor), task);
    while (try_another(executor, r));
    return r;
}

int lull_executor_submit(lull_executor *executor, lull_task_fn *task, void *arg)
{
    if (!executor || !task)
        return -EINVAL;
    if (executor->workers)
        return lull__workers_submit(executor->workers, task, arg);
    if (!is_group(executor))
        return lull__loop_submit(executor, task, arg);
    int r;
    do
        r = lull__loop_submit(lull__executor_choose(executor), task, arg);
    while (try_another(executor, r));
    return r;
}

int lull_executor_add_shutdown_hook(lull_executor *executor, lull_task_fn *hook, void *arg)
{
    if (!executor || !hook)
        return -EINVAL;
    int r;
    do
        r = lull__hooks_add(lull__executor_choose(executor), hook, arg);
    while (try_another(executor, r));
    return r;
}

int lull_executor_remove_shutdown_hook(lull_executor *executor, lull_task_fn *hook, void *arg)
{
    if (!executor || !hook)
        return -EINVAL;
    int r = -ENOENT;
    for (size_t i = 0; r < 0 && i < executor->member_count; i++)
        r = lull__hooks_remove(executor->members[i], hook, arg);
    return r;
}

/* ---- Shutting down ---- */

int lull_executor_shutdown_gracefully(lull_executor *executor, lull_duration quiet,
                                      lull_duration timeout)
{
    if (!executor || LULL__MAX(timeout.ns, 0) < quiet.ns)
        return -EINVAL;
    if (is_group(executor))
        executor->state = LULL_SHUTTING_DOWN; /* before any member's hook can ask */
    /* Another thread may free the executor as soon as its last member has been told. */
    size_t count = executor->member_count;
    for (size_t i = 0; i < count; i++)
        lull__lifecycle_shut_down(executor->members[i], quiet.ns, timeout.ns);
    return 0;
}

lull_future *lull_executor_termination(lull_executor *executor)
{
    return executor ? executor->termination : NULL;
}
