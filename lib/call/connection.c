/* A connection's life, and the calls that it carries. */
#include "call/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "call/state.h"
#include "call/traffic.h"

/* ---- Events of the HTTP/2 layer ---- */

static void on_ready(void *owner)
{
    lull__connection *connection = owner;
    const lull__connection_config *config = connection->config;
    connection->room_news = config->h2.is_client;
    if (connection->is_ready)
        return;
    connection->is_ready = true;
    if (config->on_connection)
        config->on_connection(&connection->peer->known, true, config->on_connection_arg);
}

static void on_leaving(void *owner, bool too_many_pings)
{
    lull__connection *connection = owner;
    connection->leaving_news = connection->config->h2.is_client;
    connection->too_many_pings |= too_many_pings;
    if (!connection->leaving_news)
        lull__connection_drain_calls(connection);
    lull__connection_service_soon(connection);
}

static void on_expired(void *owner)
{
    lull__connection_cut_calls(owner, "the connection reached its maximum age");
}

static lull__h2_stream *on_opened(void *owner)
{
    lull__connection *connection = owner;
    lull_call *call = connection->config->events->new_call(connection);
    if (!call)
        return NULL;
    call->peer = connection->peer;
    lull__call_join_connection(call, connection);
    return &call->stream;
}

static const lull__h2_events H2_EVENTS = {
    .ready = on_ready,
    .leaving = on_leaving,
    .expired = on_expired,
    .opened = on_opened,
    .header = lull__call_on_header,
    .headers_done = lull__call_on_headers_done,
    .data = lull__call_on_data,
    .input_ended = lull__call_on_input_ended,
    .progress = lull__call_on_progress,
    .trailers_due = lull__call_on_trailers_due,
    .closed = lull__call_on_closed,
};

/* ---- Closing ---- */

static void close_socket(lull__connection *connection, bool by_us, const char *why)
{
    if (connection->state == LULL__CONNECTION_CLOSED)
        return;
    const char *deeper = lull__h2_failure(connection->h2);
    connection->failure = strdup(deeper ? deeper : why);
    connection->closed_by_us |= by_us;
    /* A peer that leaves by itself may have read what its kernel has yet to acknowledge. */
    connection->delivered = connection->closed_by_us ? lull__connection_delivered(connection)
                                                     : lull__h2_output(connection->h2)->written;
    connection->state = LULL__CONNECTION_CLOSED;
    lull__alarm_set(&connection->alarm, LULL__NEVER);
    lull__list_remove(&connection->resource.link);
    lull__watch_free(connection->watch);
    lull__transport_close(&connection->transport);
    lull__h2_close_streams(connection->h2);
    lull__connection_service_soon(connection);
}

void lull__connection_close(lull__connection *connection, const char *why)
{
    close_socket(connection, true, why);
}

void lull__connection_lose(lull__connection *connection, const char *why)
{
    lull__reason reason;
    if (connection->config->h2.is_client && connection->state == LULL__CONNECTION_OPEN &&
        !connection->is_ready && !connection->transport.tls) {
        lull__reason_set(&reason, "%s before the server's greeting; it may need TLS", why);
        why = reason.text;
    }
    close_socket(connection, false, why);
}

static void on_loop_shutdown(lull__resource *resource)
{
    lull__connection_close(LULL__CONTAINER(resource, lull__connection, resource),
                           "its event loop was shut down");
}

static void finish(lull__connection *connection)
{
    const lull__connection_config *config = connection->config;
    lull__h2 *h2 = connection->h2;
    lull__peer *peer = connection->peer;
    char *failure = connection->failure;
    if (connection->is_ready && config->on_connection)
        config->on_connection(&peer->known, false, config->on_connection_arg);
    connection->service_queued = true; /* for good */
    config->events->closed(connection);
    lull__h2_free(h2);
    lull__peer_unref(peer);
    free(failure);
}

/* ---- Its turn on the loop ---- */

/* The alarm only ever moves closer, so a busy connection seldom touches it. */
static void set_alarm(lull__connection *connection)
{
    lull__time traffic = lull__traffic_next_tick(connection);
    lull__time h2 = connection->state == LULL__CONNECTION_LINGERING
                        ? LULL__NEVER
                        : lull__h2_next_tick(connection->h2);
    lull__time when = LULL__MIN(traffic, h2);
    if (when < connection->alarm.when)
        lull__alarm_set(&connection->alarm, when);
}

static void tick(lull__connection *connection)
{
    if (connection->state <= LULL__CONNECTION_OPEN)
        lull__h2_tick(connection->h2, lull__loop_now(connection->loop));
}

static void on_alarm(lull__alarm *alarm)
{
    lull__connection *connection = LULL__CONTAINER(alarm, lull__connection, alarm);
    tick(connection);
    lull__traffic_tick(connection, lull__loop_now(connection->loop));
    lull__connection_service_soon(connection);
}

static void tell_channel(lull__connection *connection)
{
    const lull__connection_events *events = connection->config->events;
    if (connection->leaving_news) {
        connection->leaving_news = false;
        events->leaving(connection, connection->too_many_pings);
        lull__connection_drain_calls(connection);
    }
    if (connection->room_news && lull__connection_has_room(connection)) {
        connection->room_news = false;
        events->has_room(connection);
    }
}

static void count_output(lull__connection *connection)
{
    size_t held = 0;
    if (connection->is_blocked && connection->state != LULL__CONNECTION_CLOSED)
        held = lull__h2_backlog(connection->h2) + lull__transport_backlog(&connection->transport);
    if (held != connection->held_output)
        lull__account_change(&connection->account, connection->held_output, held);
    connection->held_output = held;
}

static void service(lull__task *task, int status)
{
    (void)status;
    lull__connection *connection = LULL__CONTAINER(task, lull__connection, service);
    /* A GOAWAY that is due goes ahead of the end of a stream that was told to move, or the client
     * would open the next one here. */
    if (connection->is_draining)
        tick(connection);
    connection->service_queued = false;
    tell_channel(connection);
    if (connection->state != LULL__CONNECTION_CLOSED)
        lull__traffic_move(connection);
    count_output(connection);
    if (connection->state != LULL__CONNECTION_CLOSED)
        set_alarm(connection);
    else if (!connection->service_queued && lull__list_is_empty(&connection->calls))
        finish(connection);
}

void lull__connection_service_soon(lull__connection *connection)
{
    if (connection->service_queued)
        return;
    connection->service_queued = true;
    lull__loop_defer(connection->loop, &connection->service);
}

/* ---- Opening ---- */

/* Takes over `fd`, also on failure. */
static int open_socket(lull__connection *connection, const lull__connection_config *config,
                       lull_executor *loop, int fd, const lull__address *address, lull_tls *tls)
{
    *connection = (lull__connection){
        .config = config,
        .loop = loop,
        .state = config->h2.is_client ? LULL__CONNECTION_CONNECTING : LULL__CONNECTION_SECURING,
        .account.budget = config->budget,
        .resource.close = on_loop_shutdown,
        .service.run = service,
        .wrote_at = LULL__NEVER,
        .close_at = LULL__NEVER,
    };
    lull__list_init(&connection->calls);
    lull__alarm_init(&connection->alarm, loop, on_alarm);
    int r = lull__transport_init(&connection->transport, fd, tls, config->host);
    if (r < 0) {
        lull__socket_close(fd);
        return r;
    }
    connection->peer = lull__peer_new(address);
    r = connection->peer ? lull__h2_new(&connection->h2, &config->h2, &H2_EVENTS, connection,
                                        lull__loop_now(loop))
                         : -ENOMEM;
    if (r >= 0)
        r = lull__watch_new(&connection->watch, loop, fd, lull__traffic_on_io, connection);
    if (r >= 0)
        r = lull__loop_register(loop, &connection->resource);
    if (r < 0) {
        lull__watch_free(connection->watch);
        lull__h2_free(connection->h2);
        lull__peer_unref(connection->peer);
        lull__transport_close(&connection->transport);
        return r;
    }
    connection->account.orphaned = &connection->peer->orphaned;
    lull__connection_service_soon(connection);
    return 0;
}

int lull__connection_accept(lull__connection *connection, const lull__connection_config *config,
                            lull_executor *loop, int fd, const lull__address *peer, lull_tls *tls)
{
    return open_socket(connection, config, loop, fd, peer, tls);
}

int lull__connection_connect(lull__connection *connection, const lull__connection_config *config,
                             lull_executor *loop, const lull__address *address, lull_tls *tls)
{
    int fd = lull__socket_connect(address);
    return fd < 0 ? fd : open_socket(connection, config, loop, fd, address, tls);
}

/* ---- For its owner ---- */

bool lull__connection_has_room(const lull__connection *connection)
{
    return connection->state == LULL__CONNECTION_OPEN && lull__h2_has_room(connection->h2);
}

void lull__connection_leave(lull__connection *connection, lull__time when)
{
    if (connection->state == LULL__CONNECTION_CLOSED)
        return;
    lull__h2_leave(connection->h2, when);
    lull__connection_service_soon(connection);
    tick(connection);
}

void lull__connection_drain_calls(lull__connection *connection)
{
    connection->is_draining = true;
    LULL__LIST_FOREACH (node, &connection->calls) {
        lull_call *call = LULL__CONTAINER(node, lull_call, link);
        if (!call->stream_closed)
            lull__call_tell_to_move(call);
    }
}

void lull__connection_cut_calls(lull__connection *connection, const char *why)
{
    if (connection->state > LULL__CONNECTION_OPEN)
        return;
    if (!connection->is_ready) {
        lull__connection_close(connection, why);
        return;
    }
    LULL__LIST_FOREACH (node, &connection->calls)
        lull__response_cut_off(LULL__CONTAINER(node, lull_call, link), why);
    lull__h2_leave_now(connection->h2);
    lull__connection_service_soon(connection);
}

const char *lull__connection_failure(const lull__connection *connection)
{
    const char *failure =
        connection->failure ? connection->failure : lull__h2_failure(connection->h2);
    return failure ? failure : "the connection was closed";
}

uint64_t lull__connection_delivered(const lull__connection *connection)
{
    if (connection->state == LULL__CONNECTION_CLOSED)
        return connection->delivered;
    uint64_t written = lull__h2_output(connection->h2)->written;
    uint64_t waiting = lull__socket_unacknowledged(connection->transport.fd) +
                       lull__transport_backlog(&connection->transport);
    return written - LULL__MIN(waiting, written);
}
