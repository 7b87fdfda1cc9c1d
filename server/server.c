/* A server's life: making it, starting it and freeing it. */
#include "server/server.h"

#include <stdlib.h>
#include <string.h>

#include "base/options.h"

/* How long lull_server_free() gives a thread that is already on its way out. */
#define EXIT_WAIT lull_sec(1)

static const lull__connection_events CONNECTION_EVENTS = {
    .new_call = lull__dispatch_new_call,
    .closed = lull__shard_on_closed,
};

static int make_executors(lull_server *server, const lull_server_options *options)
{
    if (options->loops && !lull__executor_loop_count(options->loops))
        return lull__log_errno(-EINVAL, "a server's loops cannot be a worker pool");
    server->loops = options->loops;
    server->owns_loops = !options->loops;
    int r = lull_loop_new(&server->control);
    if (r >= 0 && server->owns_loops)
        r = lull_loop_group_new(&server->loops, 0);
    if (r >= 0)
        r = lull_worker_pool_new(&server->workers, options->workers, options->max_queued_calls);
    return r < 0 ? lull__log_errno(r, "cannot make the server's loops") : 0;
}

static int set_up(lull_server *server, const lull_server_options *options)
{
    int r = lull__settings_read(&server->settings, &server->connection_config, options);
    if (r < 0)
        return r;
    server->connection_config.events = &CONNECTION_EVENTS;
    server->connection_config.budget =
        lull__budget_new(server->settings.max_buffered_bytes, lull__shards_make_room, server);
    if (!server->connection_config.budget)
        return -ENOMEM;
    server->owner = (lull__call_owner){
        .max_message_bytes = server->settings.max_message_bytes,
        .route = lull__dispatch_route,
        .start = lull__dispatch_start,
        .closed = lull__dispatch_closed,
    };
    r = make_executors(server, options);
    lull__drain_init(server);
    if (r >= 0)
        r = lull__routes_init(&server->routes);
    if (r >= 0)
        r = lull__health_new(&server->health);
    if (r >= 0)
        r = lull__deploy_new(&server->deploy, server, server->control, server->settings.reuse_port);
    return r;
}

int lull_server_new(lull_server **ret, const lull_server_options *options)
{
    lull_server_options given;
    int r = ret ? lull__options_read(&given, sizeof given, options) : -EINVAL;
    if (r < 0)
        return r;
    lull_server *server = aligned_alloc(alignof(lull_server), sizeof *server);
    if (!server)
        return -ENOMEM;
    memset(server, 0, sizeof *server);
    r = set_up(server, &given);
    if (r < 0) {
        lull_server_free(server);
        return r;
    }
    *ret = server;
    return 0;
}

lull_executor *lull_server_workers(lull_server *server)
{
    return server ? server->workers : NULL;
}

int lull_server_add_interceptor(lull_server *server, const lull_interceptor *interceptor, void *arg)
{
    int r = lull__server_check_new(server);
    return r < 0 ? r : lull__interceptors_add(&server->owner.interceptors, interceptor, arg);
}

int lull_server_enable_reflection(lull_server *server)
{
    int r = lull__server_check_new(server);
    if (r < 0)
        return r;
    return server->reflection ? -EEXIST : lull__reflection_new(&server->reflection, server);
}

int lull_server_set_health(lull_server *server, const char *service, bool serving)
{
    return server && service ? lull__health_set(server->health, service, serving) : -EINVAL;
}

bool lull__server_is_healthy(lull_server *server)
{
    return lull__health_is_serving(server->health, "");
}

lull__deploy *lull__server_deploy(lull_server *server)
{
    return server->deploy;
}

int lull__server_add_cleanup(lull_server *server, int (*cleanup)(void *arg), void *arg)
{
    lull__cleanup *added = malloc(sizeof *added);
    if (!added)
        return -ENOMEM;
    *added = (lull__cleanup){server->cleanups, cleanup, arg};
    server->cleanups = added;
    return 0;
}

/* ---- Starting ---- */

static int fix_routes(lull_server *server)
{
    static const char check[] = "/grpc.health.v1.Health/Check";
    const lull__routes *routes = &server->routes;
    bool has_health = lull__routes_find(routes, check, strlen(check)) != LULL__FALLBACK_ROUTE;
    int r = has_health ? 0 : lull__health_serve(server->health, server);
    if (r >= 0 && server->reflection)
        r = lull__reflection_index(server->reflection, routes->services, routes->n_services);
    lull__shards_free(server);
    return r < 0 ? r : lull__shards_new(server);
}

/* The control loop has no thread before its first task, so this thread may act for it. */
static int open_for_business(lull_server *server)
{
    int r = lull__deploy_start(server->deploy);
    if (r < 0)
        return r;
    r = lull__doors_open(server);
    if (r >= 0 && (r = lull__drain_start_serving(server)) < 0)
        lull__log_failure(r, "cannot start the server's thread");
    if (r < 0)
        lull__deploy_enter(server->deploy, LULL_PHASE_TERMINATED);
    return r;
}

int lull_server_start(lull_server *server)
{
    int r = lull__server_check_new(server);
    if (r < 0)
        return r == -EBUSY ? -EALREADY : r;
    if (server->start_error)
        return server->start_error;
    r = fix_routes(server);
    if (r >= 0)
        r = lull__doors_listen(server);
    if (r < 0)
        return r;
    server->start_error = open_for_business(server);
    if (server->start_error)
        lull__doors_close(server, false); /* or clients would wait in their queues */
    return server->start_error;
}

lull_phase lull_server_phase(lull_server *server)
{
    return server ? server->phase : LULL_PHASE_NEW;
}

lull_future *lull_server_termination(lull_server *server)
{
    return server ? lull_executor_termination(server->control) : NULL;
}

/* ---- Freeing ---- */

static bool has_stopped(lull_executor *executor)
{
    if (!executor || lull_executor_state(executor) == LULL_NOT_STARTED)
        return true;
    if (lull_executor_is_current(executor))
        return false;
    lull_executor_shutdown_gracefully(executor, lull_ns(0), EXIT_WAIT);
    if (lull_executor_state(executor) != LULL_TERMINATED)
        lull_future_await(lull_executor_termination(executor), EXIT_WAIT);
    return lull_executor_state(executor) == LULL_TERMINATED && lull__executor_join(executor) >= 0;
}

static bool is_idle(lull_server *server)
{
    if (server->phase != LULL_PHASE_NEW && server->phase != LULL_PHASE_TERMINATED)
        return false;
    if (!has_stopped(server->control))
        return false;
    /* A worker that is stuck leaves no other thread behind. */
    bool has_workers = !has_stopped(server->workers);
    bool has_loops = server->owns_loops && !has_stopped(server->loops);
    return !has_workers && !has_loops && !server->handlers_away && !server->connections_open &&
           !server->orders_posted;
}

static int run_cleanups(lull_server *server)
{
    while (server->cleanups) {
        lull__cleanup *cleanup = server->cleanups;
        int r = cleanup->run(cleanup->arg);
        if (r < 0)
            return r;
        server->cleanups = cleanup->next;
        free(cleanup);
    }
    return 0;
}

int lull_server_free(lull_server *server)
{
    if (!server)
        return 0;
    if (!is_idle(server) || lull__server_hooks_clear(&server->hooks) < 0 ||
        run_cleanups(server) < 0)
        return -EBUSY;
    lull__doors_free(server);
    lull__deploy_free(server->deploy);
    lull_executor_free(server->control);
    lull_executor_free(server->workers);
    if (server->owns_loops)
        lull_executor_free(server->loops);
    lull__shards_free(server);
    lull__reflection_free(server->reflection);
    lull__health_free(server->health);
    lull__routes_clear(&server->routes);
    lull__budget_unref(server->connection_config.budget);
    free(server->owner.interceptors.items);
    free(server);
    return 0;
}
