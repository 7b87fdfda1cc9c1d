/* From a new stream to its handler, on the loop or on another executor. */
#include "server/server.h"

typedef struct {
    lull_call call;
    lull_server *server;
    uint32_t route;
    lull__time arrived_at;
    lull__task task;
} served_call;

static served_call *served_call_of(lull_call *call)
{
    return LULL__CONTAINER(call, served_call, call);
}

lull_call *lull__dispatch_new_call(lull__connection *connection)
{
    lull__shard *shard = lull__served(connection)->shard;
    lull_call *call = lull__call_new(sizeof(served_call), &shard->server->owner, shard->loop);
    if (!call)
        return NULL;
    served_call_of(call)->server = shard->server;
    served_call_of(call)->arrived_at = lull__loop_now(shard->loop);
    lull__counter_add(&shard->calls_open, 1);
    return call;
}

bool lull__dispatch_route(lull_call *call, const char *path, size_t size)
{
    served_call *served = served_call_of(call);
    const lull__routes *routes = &served->server->routes;
    served->route = lull__routes_find(routes, path, size);
    const lull__route *route = &routes->items[served->route];
    call->method = route->method;

    const lull__served_connection *connection = lull__served(call->connection);
    if (connection->is_late && !route->is_probe)
        connection->shard->came_back_at = served->arrived_at;
    if (served->route != LULL__FALLBACK_ROUTE)
        return true;
    const char *copy = lull__arena_copy(&call->arena, path, size);
    if (copy)
        call->method.path = copy;
    else if (route->raw)
        lull_call_finish(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
    return route->raw != NULL;
}

static const lull__route *route_of(const served_call *served)
{
    return &served->server->routes.items[served->route];
}

static void run_handler(served_call *served)
{
    const lull__route *route = route_of(served);
    lull_call *call = &served->call;
    if (!lull__call_enter_handler(call))
        return;
    if (route->raw)
        route->raw(call, route->arg);
    else if (!route->service->invoke(route->handlers, route->index, call,
                                     call->has_single ? call->single : NULL, route->arg))
        lull_call_finish(call, LULL_UNIMPLEMENTED, "%s is not implemented", route->method.path);
}

static void run_away(lull__task *task, int status)
{
    served_call *served = LULL__CONTAINER(task, served_call, task);
    lull_server *server = served->server;
    if (status == 0)
        run_handler(served);
    else if (status == -EAGAIN)
        lull_call_finish(&served->call, LULL_RESOURCE_EXHAUSTED,
                         "too many calls are waiting for a worker");
    else
        lull_call_finish(&served->call, LULL_UNAVAILABLE, "the handler's executor has shut down");
    served->call.peer->handlers_away--;
    lull_call_unref(&served->call);
    server->handlers_away--;
}

/* A stream that is reset frees its place at once, but not its handler's. Without this limit one
 * connection could fill the queue. The margin is for handlers that have answered and not returned.
 */
static size_t most_handlers_away(const lull_server *server)
{
    enum { MARGIN = 64, MARGIN_DIVISOR = 4 };
    size_t streams = server->connection_config.h2.max_streams;
    return streams + LULL__MIN(streams / MARGIN_DIVISOR + MARGIN, SIZE_MAX - streams);
}

void lull__dispatch_start(lull_call *call)
{
    served_call *served = served_call_of(call);
    lull_executor *where = route_of(served)->where;
    if (where == LULL_ON_LOOP) {
        run_handler(served);
        return;
    }
    lull_call_ref(call);
    served->task.run = run_away;
    served->server->handlers_away++;
    int r = call->peer->handlers_away++ < most_handlers_away(served->server)
                ? lull__executor_post(where, &served->task)
                : -EAGAIN;
    if (r < 0)
        run_away(&served->task, r);
}

void lull__dispatch_closed(lull_call *call)
{
    const served_call *served = served_call_of(call);
    lull__shard_count(call, served->route, lull__loop_now(call->loop) - served->arrived_at);
}
