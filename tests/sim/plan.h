/* What happens in one run: clients make calls while one server drains and another stays.
 * Times count from the start of the run. Zero turns a thing off, or leaves lull's default. */
#pragma once

#include <lull/client.h>

#include "tests/sim/network.h"

typedef enum { FAULT_NONE, FAULT_DEAF, FAULT_RESET } fault_kind;

typedef struct {
    enum { CLIENT_CHANNEL, CLIENT_PLAIN } kind; /* lull's own, or one written on nghttp2 */
    lull_balancing balancing;                   /* a channel's */

    /* A plain client's. */
    uint32_t window, frame_size;
    bool is_eager;     /* sends requests before it has the server's SETTINGS */
    bool never_closes; /* keeps a connection that it has no more use for */
    bool is_chatty;    /* sends a frame after each read */

    lull__time read_pause;
    fault_kind fault;
    lull__time fault_at, deaf_for;
} client_plan;

/* The messages of one direction. */
typedef struct {
    size_t count, size;
    lull__time first_after, gap;
} flow_plan;

typedef struct {
    size_t client;
    lull__time start;
    lull_method_kind kind;
    flow_plan requests, responses;
    bool is_elsewhere; /* the handler runs on a loop other than the connection's */
    bool is_endless;   /* on the leaving server, responses go on until it is time to move */
    bool is_curt;      /* the handler does not wait for the end of the requests */
    bool is_stuck;     /* on the leaving server, the handler never finishes */
    lull__time timeout, cancel_after;
} call_plan;

enum { MAX_CLIENTS = 5, MAX_CALLS = 48, MAX_MESSAGE_BYTES = 3 << 20 };

typedef struct {
    network_plan network;
    lull__time longest_stall;

    unsigned loops; /* of the leaving server */
    bool borrows_loops;
    size_t max_streams, max_buffered;
    lull__time max_age, max_idle;
    lull__time drain_at, timeout, quiet, max_redirect;
    lull__time routing_lag; /* for how long plain clients still connect to the leaving server */

    client_plan clients[MAX_CLIENTS];
    call_plan calls[MAX_CALLS];
    size_t n_clients, n_calls;
} plan;

/* How long after its start the drain cuts off the calls that are left. */
static inline lull__time plan_time_to_cut(const plan *run)
{
    return run->timeout - LULL__MIN(run->timeout / 5, LULL__MS(500));
}

/* Draws a plan by the world's chance. */
void plan_draw(plan *drawn);

void plan_trace(const plan *shown);
