/* One connection of a channel. It outlives its backend's interest while it has calls. */
#pragma once

#include "client/backend.h"
#include "client/health.h"

struct lull__link {
    lull__connection connection;
    lull_channel *channel;
    lull__backend *backend; /* NULL once it is retired */
    lull__list in_channel;
    uint64_t id;
    lull__time keepalive_time; /* the channel's, when it was opened */
    lull__health health;
    bool is_greeted; /* it has had room for a call */
    bool was_busy;
};

extern const lull__connection_events lull__link_events;

/* Starts to connect. The backend gets its news later. */
int lull__link_open(lull__link **ret, lull__backend *backend);

/* Parts it from its backend. It closes after its last call. */
void lull__link_retire(lull__link *link);

/* Closes all of a channel's links now. */
void lull__links_close(lull_channel *channel, const char *why);
