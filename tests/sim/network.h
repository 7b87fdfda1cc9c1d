/* TCP as Linux does it, in memory. socket.c puts it in the place of net/socket.c. */
#pragma once

#include "executor/loop.h"
#include "tests/sim/tap.h"

typedef struct {
    lull__time delay, jitter; /* one way */
    size_t send_buffer, receive_buffer, segment;
    bool splits; /* segments and reads end at random places */
    /* A poll shows a queued connection this late, which widens the gap between a listener's last
     * poll and its close. */
    lull__time accept_lag;
} network_plan;

/* The machine of a client, which has every socket that its loop connects. */
typedef struct {
    lull_executor *loop;
    lull__time read_pause; /* after each read */
    lull__time deaf_until; /* it reads nothing before */
} host;

typedef enum {
    SOCKET_BOUND,
    SOCKET_LISTENING,
    SOCKET_CONNECTING,
    SOCKET_CONNECTED,
    SOCKET_RESET
} socket_state;

/* Positions count bytes from the start of the connection. */
typedef struct endpoint {
    int number, port; /* a connection's two ends both have the listener's port */
    socket_state state;
    bool is_client, is_held; /* held: the program has a descriptor for it */
    bool is_closed, has_sent_fin, has_got_fin, is_shut_for_writing, is_shut_for_reading;
    int error; /* reported once */
    struct endpoint *peer, *listener;
    host *host;

    uint8_t *ring; /* what it wrote and the peer has not read */
    uint64_t written, sent, acknowledged, window_end;
    uint64_t arrived, read, read_when_told;
    size_t low_water;
    lull__time queued_at, path_busy_until, readable_from;

    /* For the checks. */
    tap wrote, has_read;
    bool was_short;                 /* the last write did not fit */
    bool missed_listener;           /* it closed during the handshake, which no server can help */
    bool peer_went_first;           /* a FIN or a reset came before the program closed it */
    bool closed_with_output;        /* that was unacknowledged, or did not fit */
    uint32_t streams_before_goaway; /* that it had read when it wrote the final one */
    lull__time closed_at;
} endpoint;

enum { MAX_ENDPOINTS = 4096, MAX_HOSTS = 8, FIRST_DESCRIPTOR = 1 << 20 };

typedef struct {
    network_plan plan;
    endpoint endpoints[MAX_ENDPOINTS];
    host hosts[MAX_HOSTS];
    size_t n_endpoints, n_hosts;
    uint64_t reset_in_accept_queue;
    lull__time read_at[3]; /* the last read at either end of a connection to each port */
} network_state;

extern network_state network;

void network_begin(const network_plan *plan);

/* Fails if a descriptor is still open. Comes before world_end(). */
void network_end(void);

host *network_add_host(lull_executor *loop, lull__time read_pause);
void network_deafen(host *machine, lull__time until);

/* Resets both ends of each of the host's connections to `port`, as a firewall might. */
void network_cut(const host *machine, int port);

/* LULL__READABLE and LULL__WRITABLE. Fails for a descriptor that is not open. */
unsigned network_readiness(int fd);
endpoint *network_endpoint(int fd);

/* ---- For socket.c ---- */

endpoint *network_new_endpoint(socket_state state, int port);
endpoint *network_first_queued(const endpoint *listener);
void network_connect(endpoint *client);
size_t network_write(endpoint *from, const uint8_t *bytes, size_t size);
size_t network_read(endpoint *to, uint8_t *buffer, size_t size);
void network_shut(endpoint *from);
void network_close(endpoint *closed);
