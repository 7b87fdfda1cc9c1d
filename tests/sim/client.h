/* The two kinds of client. Each has a loop of its own, and is driven from outside of it. */
#pragma once

#include "tests/sim/ledger.h"

typedef struct client {
    const client_plan *plan;
    lull_executor *loop;
    host *host;
    lull_channel *channel;
    lull__list links;           /* a plain client's connections, newest last */
    lull__time routing_changes; /* from then on it connects to the staying server */
} client;

typedef struct {
    void (*open)(client *caller);
    void (*start_call)(client *caller, record *call);
    void (*cancel_call)(client *caller, record *call);
    void (*close)(client *caller);
} client_kind;

/* A lull_channel that knows both servers. */
extern const client_kind CHANNEL_CLIENT;

/* Written on nghttp2 alone, with the habits and small windows of other implementations. */
extern const client_kind PLAIN_CLIENT;
