/* A connection's bytes, from its handshake to its lingering close. */
#include "call/traffic.h"

#include <errno.h>
#include <string.h>

/* A peer that has everything, and has been silent this long, will send no more. */
#define LINGER_SILENCE LULL__SEC(1)
#define LINGER_POLL LULL__MS(50)
/* How long a peer that broke the rules has to read why. */
#define BROKEN_LINGER LULL__SEC(1)
enum { CHECKS_PER_WRITE_TIMEOUT = 8, MAX_LAST_READS = 64 };

static bool is_closed(const lull__connection *connection)
{
    return connection->state == LULL__CONNECTION_CLOSED;
}

static void fail(lull__connection *connection, int error)
{
    lull__reason reason;
    lull__transport_explain(&connection->transport, error, &reason);
    lull__connection_lose(connection, reason.text);
}

/* Whether it read something. */
static bool read_once(lull__connection *connection)
{
    uint8_t *buffer = lull__loop_scratch(connection->loop);
    ssize_t size = lull__transport_read(&connection->transport, buffer, LULL__LOOP_SCRATCH_BYTES);
    connection->has_input = connection->transport.tls && size == LULL__LOOP_SCRATCH_BYTES;
    if (size > 0) {
        connection->heard_at = lull__loop_now(connection->loop);
        /* While it lingers too, which counts the streams that came too late. */
        lull__h2_receive(connection->h2, (lull_bytes){buffer, (size_t)size}, connection->heard_at);
        lull__low_water_adjust(&connection->low_water, &connection->transport, (size_t)size,
                               connection->heard_at);
    } else if (size == 0) {
        lull__connection_lose(connection, "the peer closed the connection");
    } else if (size != -EAGAIN) {
        fail(connection, (int)size);
    }
    return size > 0;
}

static void shake_hands(lull__connection *connection)
{
    int r = lull__transport_handshake(&connection->transport);
    if (r == 0)
        r = lull__peer_identify(connection->peer, &connection->transport);
    if (r == 0) {
        connection->state = LULL__CONNECTION_OPEN;
        connection->has_input = connection->transport.tls;
    } else if (r != -EAGAIN) {
        fail(connection, r);
    }
}

void lull__traffic_on_io(void *arg, unsigned events)
{
    lull__connection *connection = arg;
    if (events & LULL__WRITABLE)
        connection->is_blocked = false;
    if (connection->state == LULL__CONNECTION_CONNECTING) {
        int r = lull__socket_error(connection->transport.fd);
        if (r < 0)
            lull__connection_lose(connection, strerror(-r));
        else
            connection->state = LULL__CONNECTION_SECURING;
    } else if (connection->state != LULL__CONNECTION_SECURING && events & LULL__READABLE) {
        read_once(connection);
    }
    lull__connection_service_soon(connection);
}

/* What the peer sent before it went away, such as a status or a GOAWAY, still counts. */
static void fail_to_write(lull__connection *connection, int error)
{
    lull__reason reason;
    lull__transport_explain(&connection->transport, error, &reason);
    for (int i = 0; i < MAX_LAST_READS && read_once(connection); i++)
        continue;
    lull__connection_lose(connection, reason.text);
}

/* One write of all that is ready. Whether nothing is left, here or in the HTTP/2 layer. */
static bool write_once(lull__connection *connection)
{
    lull__transport *transport = &connection->transport;
    lull__output *output = lull__h2_send(connection->h2, lull__loop_now(connection->loop));
    if (connection->is_blocked)
        return false;
    bool was_full = lull__output_is_full(output);
    size_t count = 0;
    const struct iovec *parts = lull__output_peek(output, &count);
    if (!count && !lull__transport_backlog(transport)) {
        connection->wrote_at = LULL__NEVER;
        return true;
    }

    /* The handlers have run by now, so this is when their calls end. */
    lull__time now = lull__loop_refresh_now(connection->loop);
    ssize_t size =
        count ? lull__transport_write(transport, parts, count) : lull__transport_flush(transport);
    if (size < 0 && size != -EAGAIN) {
        fail_to_write(connection, (int)size);
        return false;
    }
    if (size > 0)
        lull__output_consume(output, (size_t)size);
    connection->is_blocked =
        size < 0 || lull__transport_backlog(transport) || (output->size && !transport->tls);
    if (!connection->is_blocked)
        connection->wrote_at = LULL__NEVER;
    else if (size >= 0 || connection->wrote_at == LULL__NEVER)
        connection->wrote_at = now;

    bool has_more = was_full || output->size;
    if (has_more && !connection->is_blocked)
        lull__connection_service_soon(connection);
    return !has_more && !connection->is_blocked;
}

/* close() with unread input sends a reset, which destroys what the peer has yet to read. */
static void start_lingering(lull__connection *connection)
{
    connection->state = LULL__CONNECTION_LINGERING;
    connection->heard_at = connection->wrote_at = lull__loop_now(connection->loop);
}

static void half_close(lull__connection *connection)
{
    int r = lull__transport_shutdown_write(&connection->transport);
    connection->is_blocked = r == -EAGAIN;
    connection->is_half_closed = r == 0;
    if (r < 0 && r != -EAGAIN)
        fail(connection, r);
}

static void move_open(lull__connection *connection)
{
    bool is_flushed = write_once(connection);
    if (is_closed(connection))
        return;
    lull__h2_condition_kind condition = lull__h2_condition(connection->h2);
    if (condition == LULL__H2_OPEN)
        return;
    bool is_client = connection->config->h2.is_client;
    if (condition == LULL__H2_DEAD || (is_client && (is_flushed || condition == LULL__H2_BROKEN))) {
        lull__connection_close(connection, "it was closed after a GOAWAY");
        return;
    }
    if (condition == LULL__H2_BROKEN && connection->close_at == LULL__NEVER) {
        connection->close_at = lull__loop_now(connection->loop) + BROKEN_LINGER;
        connection->closed_by_us = true;
        lull__h2_close_streams(connection->h2);
    }
    if (is_flushed)
        start_lingering(connection);
}

static unsigned wanted_events(const lull__connection *connection)
{
    if (connection->state == LULL__CONNECTION_CONNECTING)
        return LULL__WRITABLE;
    bool must_write = connection->is_blocked || (!connection->is_half_closed &&
                                                 lull__transport_backlog(&connection->transport));
    return LULL__READABLE | (must_write ? LULL__WRITABLE : 0);
}

void lull__traffic_move(lull__connection *connection)
{
    if (connection->state == LULL__CONNECTION_SECURING)
        shake_hands(connection);
    if (connection->state == LULL__CONNECTION_OPEN)
        move_open(connection);
    if (connection->state == LULL__CONNECTION_LINGERING && !connection->is_half_closed &&
        !connection->is_blocked)
        half_close(connection);
    if (!is_closed(connection) && connection->has_input) {
        read_once(connection);
        lull__connection_service_soon(connection);
    }
    if (!is_closed(connection) && lull__watch_set(connection->watch, wanted_events(connection)) < 0)
        lull__connection_close(connection, LULL__OUT_OF_MEMORY);
}

lull__time lull__traffic_next_tick(const lull__connection *connection)
{
    lull__time next =
        LULL__MIN(connection->close_at, lull__low_water_next_tick(&connection->low_water));
    if (connection->wrote_at == LULL__NEVER)
        return next;
    lull__time now = lull__loop_now(connection->loop);
    lull__time check =
        connection->state == LULL__CONNECTION_LINGERING
            ? LULL__MAX(connection->heard_at + LINGER_SILENCE, now + LINGER_POLL)
            : lull__after(now, connection->config->write_timeout / CHECKS_PER_WRITE_TIMEOUT);
    return LULL__MIN(check, next);
}

/* A slow reader frees the kernel's buffer long before the socket counts as writable again. */
static bool has_stalled(lull__connection *connection, lull__time now)
{
    size_t unacknowledged = lull__socket_unacknowledged(connection->transport.fd);
    if (unacknowledged != connection->unacknowledged)
        connection->wrote_at = now;
    connection->unacknowledged = unacknowledged;
    return now >= lull__after(connection->wrote_at, connection->config->write_timeout);
}

void lull__traffic_tick(lull__connection *connection, lull__time now)
{
    lull__low_water_tick(&connection->low_water, &connection->transport, now);
    if (now >= connection->close_at || lull__h2_condition(connection->h2) == LULL__H2_DEAD)
        lull__connection_close(connection, "the peer broke the rules of HTTP/2");
    else if (connection->wrote_at == LULL__NEVER)
        return;
    else if (has_stalled(connection, now))
        lull__connection_close(connection, "the peer stopped reading");
    else if (connection->is_half_closed && !connection->unacknowledged &&
             now >= connection->heard_at + LINGER_SILENCE)
        lull__connection_close(connection, "the peer did not close after a GOAWAY");
}
