/* A connection of either role: joins a socket to an HTTP/2 connection, and carries calls.
 * It lives on one loop, and everything here is for that loop's thread. */
#pragma once

#include <lull/call.h>

#include "call/budget.h"
#include "call/lowwater.h"
#include "call/peer.h"
#include "executor/loop.h"
#include "h2/h2.h"
#include "net/transport.h"

typedef struct lull__connection lull__connection;

typedef struct {
    /* Client: the handshake is over, or there may be room for another call. */
    void (*has_room)(lull__connection *connection);
    /* Client: it takes no more calls, and closes after those that it has. May come twice. */
    void (*leaving)(lull__connection *connection, bool too_many_pings);
    /* Server: a call for a new stream, or NULL. */
    lull_call *(*new_call)(lull__connection *connection);
    /* Once, last, after all of its calls have left it. The owner may now free the memory. */
    void (*closed)(lull__connection *connection);
} lull__connection_events;

/* Shared by an owner's connections, which borrow it. */
typedef struct {
    const lull__connection_events *events; /* each runs outside of the HTTP/2 layer, but new_call */
    lull__h2_settings h2;
    lull__time write_timeout;
    lull__budget *budget;  /* NULL for no limit */
    const char *authority; /* client */
    const char *host;      /* client: the name that TLS checks */
    lull_connection_fn *on_connection;
    void *on_connection_arg;
} lull__connection_config;

typedef enum {
    LULL__CONNECTION_CONNECTING,
    LULL__CONNECTION_SECURING,
    LULL__CONNECTION_OPEN,
    LULL__CONNECTION_LINGERING, /* our side is over; reading until the peer's is */
    LULL__CONNECTION_CLOSED
} lull__connection_state;

/* Embedded in its owner. */
struct lull__connection {
    const lull__connection_config *config;
    lull_executor *loop;
    lull__connection_state state;
    lull__transport transport;
    lull__h2 *h2;
    lull__peer *peer;
    lull__account account;
    size_t held_output; /* its part of the account for frames that the socket does not take */
    lull__list calls;

    lull__watch *watch;
    lull__alarm alarm;
    lull__resource resource;
    lull__task service;
    bool service_queued;

    bool is_ready;    /* the handshakes were completed */
    bool is_draining; /* its calls are told to move */
    bool room_news, leaving_news, too_many_pings;
    bool is_blocked; /* the socket takes no more for now */
    bool has_input;  /* above the kernel, where no event tells of it */
    bool is_half_closed;
    size_t unacknowledged;
    lull__time wrote_at; /* while output waits: when the socket last took some; else LULL__NEVER */
    lull__time heard_at;
    lull__low_water low_water;
    lull__time close_at; /* LULL__NEVER unless it is broken */

    /* Once it is closed: */
    char *failure;      /* see lull__connection_failure() */
    bool closed_by_us;  /* rather than by the peer or the network */
    uint64_t delivered; /* see lull__connection_delivered() */
};

/* Server: takes over `fd`, also on failure. `tls` may be NULL. Errors: -ENOMEM, -ESHUTDOWN. */
int lull__connection_accept(lull__connection *connection, const lull__connection_config *config,
                            lull_executor *loop, int fd, const lull__address *peer, lull_tls *tls);

/* Client: starts to connect; `config->h2.handshake_timeout` bounds all of it. A failure comes
 * either as an error here, with no event, or later as `closed`. */
int lull__connection_connect(lull__connection *connection, const lull__connection_config *config,
                             lull_executor *loop, const lull__address *address, lull_tls *tls);

/* Client: whether lull__call_attach() would work now. */
bool lull__connection_has_room(const lull__connection *connection);

/* Leaves in good order from `when` on: see lull__h2_leave(). */
void lull__connection_leave(lull__connection *connection, lull__time when);

/* Tells its calls, present and future, that it is time to move. */
void lull__connection_drain_calls(lull__connection *connection);

/* Server: ends every call now, at a frame boundary, and sends the final GOAWAY. */
void lull__connection_cut_calls(lull__connection *connection, const char *why);

/* Server: after the budget was overspent, ends the calls that it holds above its share. */
void lull__connection_make_room(lull__connection *connection);

/* Closes the socket now. `closed` follows as a deferred task. Harmless if it is closed. */
void lull__connection_close(lull__connection *connection, const char *why);

/* Why it closed, in words. Never NULL. */
const char *lull__connection_failure(const lull__connection *connection);

/* The position in its output up to which the peer's kernel has everything. */
uint64_t lull__connection_delivered(const lull__connection *connection);

/* For this folder: has it write, set its alarm and tell its owner, once deferred tasks have run. */
void lull__connection_service_soon(lull__connection *connection);
