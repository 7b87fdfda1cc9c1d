/* TCP in memory. Packets take time but keep their order, so a lost one shows as a late one. */
#include "tests/sim/network.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/world.h"

network_state network;

static size_t ring_size(void)
{
    return network.plan.send_buffer + network.plan.receive_buffer;
}

void network_begin(const network_plan *plan)
{
    network.plan = *plan;
    network.n_endpoints = network.n_hosts = 0;
    network.reset_in_accept_queue = 0;
    memset(network.read_at, 0, sizeof network.read_at);
}

void network_end(void)
{
    world_run_until(LULL__NEVER);
    for (size_t i = 0; i < network.n_endpoints; i++) {
        EXPECT(!network.endpoints[i].is_held, "socket %zu was never closed", i);
        free(network.endpoints[i].ring);
    }
}

endpoint *network_new_endpoint(socket_state state, int port)
{
    EXPECT(network.n_endpoints < MAX_ENDPOINTS, "too many sockets");
    int number = (int)network.n_endpoints++;
    network.endpoints[number] = (endpoint){
        .number = number,
        .port = port,
        .state = state,
        .window_end = network.plan.receive_buffer,
        .wrote = {.socket = number, .is_output = true},
        .has_read = {.socket = number},
    };
    return &network.endpoints[number];
}

endpoint *network_endpoint(int fd)
{
    size_t number = (size_t)fd - FIRST_DESCRIPTOR;
    EXPECT(number < network.n_endpoints && network.endpoints[number].is_held,
           "socket %d is used, but not open", fd - FIRST_DESCRIPTOR);
    return &network.endpoints[number];
}

static void send_packet(endpoint *from, world_fn *arrive, endpoint *to, uint64_t value)
{
    lull__time when = lull__now() + network.plan.delay + lull__random_below(network.plan.jitter);
    from->path_busy_until = LULL__MAX(when, from->path_busy_until);
    world_at(from->path_busy_until, arrive, to, value);
}

/* An event that only has the world look again at which sockets are ready. */
static void pass_time(void *arg, uint64_t value)
{
    (void)arg, (void)value;
}

/* ---- Resets ---- */

/* What has arrived can still be read. What has not left the send buffer never will. */
static void on_reset(void *arg, uint64_t error)
{
    endpoint *to = arg;
    if (to->state == SOCKET_RESET)
        return;
    trace("socket %d is reset", to->number);
    to->state = SOCKET_RESET;
    to->error = to->has_got_fin ? EPIPE : (int)error;
    to->peer_went_first |= !to->is_closed;
}

static void abort_connection(endpoint *from)
{
    trace("socket %d sends a reset", from->number);
    from->state = SOCKET_RESET;
    if (from->peer)
        send_packet(from, on_reset, from->peer, ECONNRESET);
}

void network_cut(const host *machine, int port)
{
    for (size_t i = 0; i < network.n_endpoints; i++) {
        endpoint *client = &network.endpoints[i];
        if (client->host == machine && client->port == port && client->state == SOCKET_CONNECTED) {
            on_reset(client, ECONNRESET);
            abort_connection(client);
        }
    }
}

/* ---- Opening ---- */

static void on_last_ack(void *arg, uint64_t value)
{
    (void)value;
    endpoint *server = arg;
    if (server->state != SOCKET_CONNECTING)
        return;
    server->state = SOCKET_CONNECTED;
    server->queued_at = lull__now();
    world_at(lull__now() + network.plan.accept_lag, pass_time, NULL, 0);
    if (server->listener->is_closed) {
        server->peer->missed_listener = true;
        abort_connection(server);
    }
}

static void on_syn_ack(void *arg, uint64_t value)
{
    (void)value;
    endpoint *client = arg;
    if (client->state == SOCKET_RESET) {
        abort_connection(client);
        return;
    }
    client->state = SOCKET_CONNECTED;
    send_packet(client, on_last_ack, client->peer, 0);
}

static void on_syn(void *arg, uint64_t value)
{
    (void)value;
    endpoint *client = arg;
    for (size_t i = 0; i < network.n_endpoints; i++) {
        endpoint *listener = &network.endpoints[i];
        if (listener->state != SOCKET_LISTENING || listener->port != client->port)
            continue;
        endpoint *server = network_new_endpoint(SOCKET_CONNECTING, client->port);
        server->listener = listener;
        server->peer = client;
        server->has_read.skip = TAP_PREFACE_BYTES;
        client->peer = server;
        trace("socket %d answers socket %d", server->number, client->number);
        send_packet(server, on_syn_ack, client, 0);
        return;
    }
    send_packet(client, on_reset, client, ECONNREFUSED);
}

void network_connect(endpoint *client)
{
    client->is_client = true;
    client->wrote.skip = TAP_PREFACE_BYTES;
    for (size_t i = 0; i < network.n_hosts; i++)
        if (network.hosts[i].loop == lull__loop_current())
            client->host = &network.hosts[i];
    trace("socket %d connects to port %d", client->number, client->port);
    send_packet(client, on_syn, client, 0);
}

endpoint *network_first_queued(const endpoint *listener)
{
    for (size_t i = (size_t)listener->number; i < network.n_endpoints; i++) {
        endpoint *server = &network.endpoints[i];
        if (server->listener == listener && server->state == SOCKET_CONNECTED && !server->is_held &&
            !server->is_closed)
            return server;
    }
    return NULL;
}

/* ---- Data ---- */

static void transmit(endpoint *from);

static void on_ack(void *arg, uint64_t position)
{
    endpoint *to = arg;
    if (to->state == SOCKET_CONNECTED)
        to->acknowledged = position;
}

static void on_window(void *arg, uint64_t end)
{
    endpoint *to = arg;
    to->window_end = end;
    transmit(to);
}

/* Data for a socket that the program has closed draws a reset. */
static void on_data(void *arg, uint64_t end)
{
    endpoint *to = arg;
    if (to->state == SOCKET_RESET)
        return;
    if (to->is_closed) {
        abort_connection(to);
        return;
    }
    to->arrived = end;
    send_packet(to, on_ack, to->peer, end);
}

static void on_fin(void *arg, uint64_t value)
{
    (void)value;
    endpoint *to = arg;
    to->has_got_fin = to->state == SOCKET_CONNECTED;
    to->peer_went_first |= !to->is_closed;
}

static size_t split(size_t size)
{
    if (!network.plan.splits || size < 2 || !one_in(3))
        return size;
    return 1 + (size_t)lull__random_below((int64_t)(one_in(2) ? size : LULL__MIN(size, 20)));
}

static void transmit(endpoint *from)
{
    if (from->state != SOCKET_CONNECTED)
        return;
    uint64_t end = LULL__MIN(from->written, from->window_end);
    while (from->sent < end) {
        from->sent += split(LULL__MIN(end - from->sent, network.plan.segment));
        send_packet(from, on_data, from->peer, from->sent);
    }
    if (from->is_shut_for_writing && from->sent == from->written && !from->has_sent_fin) {
        from->has_sent_fin = true;
        send_packet(from, on_fin, from->peer, 0);
    }
}

static size_t room_to_write(const endpoint *from)
{
    return network.plan.send_buffer - (size_t)(from->written - from->acknowledged);
}

size_t network_write(endpoint *from, const uint8_t *bytes, size_t size)
{
    from->was_short = size > room_to_write(from);
    size = LULL__MIN(size, room_to_write(from));
    if (!from->ring)
        from->ring = malloc(ring_size());
    EXPECT(from->ring, "out of memory");
    size_t at = from->written % ring_size(), first = LULL__MIN(size, ring_size() - at);
    memcpy(from->ring + at, bytes, first);
    memcpy(from->ring, bytes + first, size - first);
    from->written += size;
    if (!from->wrote.saw_final_goaway)
        from->streams_before_goaway = from->has_read.streams;
    tap_feed(&from->wrote, bytes, size);
    transmit(from);
    return size;
}

size_t network_read(endpoint *to, uint8_t *buffer, size_t size)
{
    /* A slow reader must not be slower still for the luck of short reads. */
    bool is_slow = to->host && to->host->read_pause;
    size = LULL__MIN(size, to->arrived - to->read);
    size = is_slow ? size : split(size);
    size_t at = to->read % ring_size(), first = LULL__MIN(size, ring_size() - at);
    memcpy(buffer, to->peer->ring + at, first);
    memcpy(buffer + first, to->peer->ring, size - first);
    to->read += size;
    network.read_at[to->port] = lull__now();
    tap_feed(&to->has_read, buffer, size);

    if (to->state == SOCKET_CONNECTED &&
        to->read - to->read_when_told >= network.plan.receive_buffer / 4) {
        to->read_when_told = to->read;
        send_packet(to, on_window, to->peer, to->read + network.plan.receive_buffer);
    }
    if (is_slow) {
        to->readable_from = lull__now() + to->host->read_pause;
        world_at(to->readable_from, pass_time, NULL, 0);
    }
    return size;
}

/* ---- Closing ---- */

void network_shut(endpoint *from)
{
    from->is_shut_for_writing = true;
    transmit(from);
}

/* The kernel goes on sending for a closed socket, unless input was left unread. */
void network_close(endpoint *closed)
{
    trace("socket %d is closed", closed->number);
    closed->is_held = false;
    closed->is_closed = true;
    closed->closed_at = lull__now();
    closed->closed_with_output = closed->was_short || closed->acknowledged < closed->written;
    if (closed->state == SOCKET_LISTENING) {
        for (endpoint *queued; (queued = network_first_queued(closed));) {
            network.reset_in_accept_queue++;
            abort_connection(queued);
        }
    }
    if (closed->state != SOCKET_CONNECTED)
        closed->state = SOCKET_RESET;
    else if (closed->arrived > closed->read)
        abort_connection(closed);
    else
        network_shut(closed);
}

/* ---- Hosts and readiness ---- */

host *network_add_host(lull_executor *loop, lull__time read_pause)
{
    EXPECT(network.n_hosts < MAX_HOSTS, "too many hosts");
    network.hosts[network.n_hosts] = (host){.loop = loop, .read_pause = read_pause};
    return &network.hosts[network.n_hosts++];
}

void network_deafen(host *machine, lull__time until)
{
    machine->deaf_until = until;
    world_at(until, pass_time, NULL, 0);
}

static bool is_readable(const endpoint *to)
{
    if (to->state == SOCKET_LISTENING) {
        const endpoint *queued = network_first_queued(to);
        return queued && lull__now() >= queued->queued_at + network.plan.accept_lag;
    }
    if (to->host && (lull__now() < to->readable_from || lull__now() < to->host->deaf_until))
        return false;
    return to->arrived - to->read >= LULL__MAX(to->low_water, 1) || to->has_got_fin ||
           to->is_shut_for_reading || to->state == SOCKET_RESET;
}

/* As in Linux, a socket is writable only once a third of its buffer is free. */
unsigned network_readiness(int fd)
{
    const endpoint *polled = network_endpoint(fd);
    bool is_writable =
        polled->state == SOCKET_RESET || (polled->state == SOCKET_CONNECTED &&
                                          3 * room_to_write(polled) >= network.plan.send_buffer);
    return (is_readable(polled) ? LULL__READABLE : 0) | (is_writable ? LULL__WRITABLE : 0);
}
