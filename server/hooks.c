/* The user's hooks. One that hangs holds up nothing but the freeing of its server. */
#include "server/hooks.h"

#include <stdlib.h>

#include "executor/thread.h"
#include "server/server.h"

static const char *const NAMES[] = {"announce", "withdraw", "drained"};

typedef struct lull__server_hook {
    struct lull__server_hook *next;
    lull_hook when;
    lull_hook_fn *function;
    void *arg;
    lull__time budget;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_running;
} server_hook;

int lull_server_add_hook(lull_server *server, lull_hook when, lull_hook_fn *hook, void *arg)
{
    int r = hook && (unsigned)when < LULL__COUNT(NAMES) ? lull__server_check_new(server) : -EINVAL;
    if (r < 0)
        return r;
    server_hook *added = malloc(sizeof *added);
    if (!added)
        return -ENOMEM;
    *added = (server_hook){.next = server->hooks.first, .when = when, .function = hook, .arg = arg};
    server->hooks.first = added;
    return 0;
}

static void *run(void *arg)
{
    server_hook *hook = arg;
    int r = hook->function(hook->arg, lull_ns(hook->budget));
    if (r < 0)
        lull__log_failure(r, "a hook for \"%s\" failed", NAMES[hook->when]);
    hook->is_running = false;
    return NULL;
}

void lull__server_hooks_start(lull__server_hooks *hooks, lull_hook when, lull__time budget)
{
    for (server_hook *hook = hooks->first; hook; hook = hook->next) {
        if (hook->when != when)
            continue;
        hook->budget = LULL__MAX(budget, 1);
        hook->is_running = true;
        int r = lull__thread_start(&hook->thread, "lull-hook", run, hook);
        hook->has_thread = r >= 0;
        if (r < 0) {
            hook->is_running = false;
            lull__log_failure(r, "cannot run a hook for \"%s\"", NAMES[when]);
        }
    }
}

size_t lull__server_hooks_running(const lull__server_hooks *hooks, lull_hook when)
{
    size_t count = 0;
    for (const server_hook *hook = hooks->first; hook; hook = hook->next)
        count += hook->when == when && hook->is_running;
    return count;
}

int lull__server_hooks_clear(lull__server_hooks *hooks)
{
    for (const server_hook *hook = hooks->first; hook; hook = hook->next)
        if (hook->is_running)
            return -EBUSY;
    while (hooks->first) {
        server_hook *hook = hooks->first;
        hooks->first = hook->next;
        if (hook->has_thread)
            lull__thread_join(hook->thread);
        free(hook);
    }
    return 0;
}
