/* A server's connections on one loop, and what became of their calls. */
#include "server/shard.h"

#include <stdlib.h>

#include "base/random.h"
#include "server/server.h"

/* Clients that all reconnect at once would crowd the other servers. */
#define LEAVE_SPREAD LULL__MS(250)
/* A client that came back is served for this long before it is asked again. */
#define RETURN_VISIT LULL__SEC(1)

#define TIMED_OUT "the server is shutting down, and could not wait for the call"

/* ---- The report ---- */

/* By the loop's clock, so that a call whose status went out just before the drain is not in it. */
static bool is_draining(const lull__shard *shard)
{
    return lull__loop_now(shard->loop) >=
           atomic_load_explicit(&shard->server->drain_began_at, memory_order_relaxed);
}

static void count_aborted(lull__served_connection *served, const char *path, const char *reason)
{
    lull__counter_add(&served->shard->aborted, 1);
    lull__log(LULL_LOG_WARNING, "drain: aborted %s from %s: %s", path,
              served->connection.peer->address, reason);
}

void lull__shard_count(lull_call *call, uint32_t route, lull__time latency)
{
    lull__served_connection *served = lull__served(call->connection);
    lull__shard *shard = served->shard;
    lull__cut cut = call->cut;
    lull__counter_add(&shard->calls_open, -1);
    lull__route_counters_add(&shard->routes[route], cut ? call->cut_code : call->code, latency);

    bool is_counted = is_draining(shard);
    if (cut != LULL__CUT_BY_PEER && cut != LULL__CUT_BY_US) {
        lull__counter_add(&shard->completed, is_counted);
        /* Without memory for its receipt, a call is taken to have arrived. */
        if (call->stream.output_ended)
            lull__receipts_add(&served->receipts, call->connection,
                               (lull__receipt){call->stream.position, route, is_counted});
    } else if (is_counted && cut == LULL__CUT_BY_PEER) {
        lull__counter_add(&shard->cancelled, 1);
    } else if (is_counted) {
        count_aborted(served, lull_call_method(call), call->blocked_on);
    }
}

/* A call whose status still waits in a buffer is one that the drain waits for. */
static void count_unwritten(lull__served_connection *served)
{
    uint64_t written = lull__h2_output(served->connection.h2)->written;
    for (uint32_t i = 0; i < served->receipts.count; i++) {
        lull__receipt *receipt = &served->receipts.items[i];
        if (!receipt->is_counted && receipt->position > written) {
            receipt->is_counted = true;
            lull__counter_add(&served->shard->completed, 1);
        }
    }
}

static void count_undelivered(lull__served_connection *served)
{
    lull__shard *shard = served->shard;
    lull__receipts_prune(&served->receipts, &served->connection);
    for (uint32_t i = 0; i < served->receipts.count; i++) {
        const lull__receipt *receipt = &served->receipts.items[i];
        lull__counter_add(&shard->completed, -(int64_t)receipt->is_counted);
        if (served->connection.closed_by_us)
            count_aborted(served, shard->server->routes.items[receipt->route].method.path,
                          "the client had not read the response");
        else
            lull__counter_add(&shard->cancelled, 1);
    }
}

/* ---- Orders ---- */

static void carry_out(lull__connection *connection, lull__order order, lull__time leave_at)
{
    if (order == LULL__ORDER_REDIRECT)
        count_unwritten(lull__served(connection));
    if (order >= LULL__ORDER_REDIRECT)
        lull__connection_leave(connection, order == LULL__ORDER_REDIRECT ? leave_at : 0);
    if (order >= LULL__ORDER_FINISH)
        lull__connection_drain_calls(connection);
    if (order >= LULL__ORDER_CUT)
        lull__connection_cut_calls(connection, TIMED_OUT);
    if (order >= LULL__ORDER_CLOSE)
        lull__connection_close(connection, TIMED_OUT);
}

static void post_order(lull__shard *shard)
{
    if (atomic_exchange(&shard->is_posted, true))
        return;
    shard->server->orders_posted++;
    /* A loop that takes no tasks has closed its connections. */
    if (lull__executor_post(shard->loop, &shard->task) < 0)
        shard->server->orders_posted--;
}

/* One order at a time, so that what each one sends is written before the next. */
static void obey(lull__task *task, int status)
{
    (void)status;
    lull__shard *shard = LULL__CONTAINER(task, lull__shard, task);
    shard->is_posted = false;
    if (atomic_exchange(&shard->must_make_room, false))
        LULL__LIST_FOREACH (node, &shard->connections)
            lull__connection_make_room(
                &LULL__CONTAINER(node, lull__served_connection, link)->connection);
    if (shard->obeyed < shard->order) {
        lull__time now = lull__loop_refresh_now(shard->loop);
        shard->obeyed++;
        LULL__LIST_FOREACH (node, &shard->connections)
            carry_out(&LULL__CONTAINER(node, lull__served_connection, link)->connection,
                      shard->obeyed, now + lull__random_below(LEAVE_SPREAD));
    }
    if (shard->obeyed < shard->order)
        post_order(shard);
    shard->server->orders_posted--;
}

void lull__shards_order(lull_server *server, lull__order order)
{
    for (size_t i = 0; i < server->n_shards; i++) {
        lull__shard *shard = &server->shards[i];
        if (shard->order >= order)
            continue;
        shard->order = order;
        post_order(shard);
    }
}

void lull__shards_make_room(void *arg)
{
    lull_server *server = arg;
    for (size_t i = 0; i < server->n_shards; i++)
        if (!atomic_exchange(&server->shards[i].must_make_room, true))
            post_order(&server->shards[i]);
}

/* ---- Connections ---- */

typedef struct {
    lull__task task;
    lull__shard *shard;
    int fd;
    lull_tls *tls;
    bool is_late;
    lull__address peer;
} arrival;

static int open_connection(const arrival *newcomer)
{
    lull__shard *shard = newcomer->shard;
    lull__served_connection *served = malloc(sizeof *served);
    if (!served) {
        lull__socket_close(newcomer->fd);
        return -ENOMEM;
    }
    *served = (lull__served_connection){.shard = shard, .is_late = newcomer->is_late};
    int r = lull__connection_accept(&served->connection, &shard->server->connection_config,
                                    shard->loop, newcomer->fd, &newcomer->peer, newcomer->tls);
    if (r < 0) {
        free(served);
        return r;
    }
    lull__list_append(&shard->connections, &served->link);
    carry_out(&served->connection, shard->obeyed, lull__loop_now(shard->loop) + RETURN_VISIT);
    return 0;
}

static void welcome(lull__task *task, int status)
{
    (void)status;
    arrival *newcomer = LULL__CONTAINER(task, arrival, task);
    lull_server *server = newcomer->shard->server;
    if (open_connection(newcomer) < 0) {
        server->connections_refused++;
        server->connections_open--;
    }
    free(newcomer);
}

int lull__shards_admit(lull_server *server, int fd, const lull__address *peer, lull_tls *tls)
{
    bool has_room = server->connections_open < server->settings.max_connections;
    arrival *newcomer = has_room ? malloc(sizeof *newcomer) : NULL;
    int r = has_room ? -ENOMEM : -EUSERS;
    if (newcomer) {
        lull__shard *shard = &server->shards[server->connections_accepted++ % server->n_shards];
        *newcomer =
            (arrival){{.run = welcome}, shard, fd, tls, server->phase > LULL_PHASE_SERVING, *peer};
        server->connections_open++;
        r = lull__executor_post(shard->loop, &newcomer->task);
        if (r >= 0)
            return 0;
        server->connections_open--;
    }
    free(newcomer);
    lull__socket_close(fd);
    return r;
}

static void log_dismissal(lull__connection *connection)
{
    uint64_t count = ++lull__served(connection)->shard->server->connections_dismissed;
    if (lull__log_is_due(count))
        lull__log(LULL_LOG_WARNING, "closed the connection from %s (%ju so far): %s",
                  connection->peer->address, (uintmax_t)count,
                  lull__connection_failure(connection));
}

void lull__shard_on_closed(lull__connection *connection)
{
    lull__served_connection *served = lull__served(connection);
    lull__shard *shard = served->shard;
    bool has_left_in_order = connection->is_half_closed && !lull__h2_failure(connection->h2);
    if (connection->closed_by_us && !has_left_in_order && shard->obeyed < LULL__ORDER_CUT)
        log_dismissal(connection);
    if (is_draining(shard)) {
        count_undelivered(served);
        lull__counter_add(&shard->rejected, (int64_t)lull__h2_rejected(connection->h2));
    }
    lull__list_remove(&served->link);
    free(served->receipts.items);
    free(served);
    shard->server->connections_open--;
}

int lull__shards_new(lull_server *server)
{
    size_t count = lull__executor_loop_count(server->loops);
    server->shards = aligned_alloc(alignof(lull__shard), count * sizeof *server->shards);
    if (!server->shards)
        return -ENOMEM;
    while (server->n_shards < count) {
        lull__shard *shard = &server->shards[server->n_shards];
        *shard = (lull__shard){
            .server = server,
            .loop = lull__executor_loop(server->loops, server->n_shards++),
            .task.run = obey,
            .routes = calloc(server->routes.count, sizeof *shard->routes),
        };
        lull__list_init(&shard->connections);
        if (!shard->routes)
            return -ENOMEM;
    }
    return 0;
}

void lull__shards_free(lull_server *server)
{
    while (server->n_shards)
        free(server->shards[--server->n_shards].routes);
    free(server->shards);
    server->shards = NULL;
}
