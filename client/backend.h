/* One address of a channel, and the effort to keep a connection to it. For the channel's loop. */
#pragma once

#include "executor/loop.h"
#include "net/address.h"

typedef struct lull__link lull__link;

typedef enum {
    LULL__BACKEND_IDLE,
    LULL__BACKEND_DUE,        /* it connects when its alarm rings */
    LULL__BACKEND_CONNECTING, /* until the handshakes are done, and its health is known */
    LULL__BACKEND_READY,
    LULL__BACKEND_UNHEALTHY,
    LULL__BACKEND_REFUSING, /* it gives up its link when its alarm rings */
    LULL__BACKEND_RESTING   /* backing off */
} lull__backend_state;

typedef struct {
    lull__address_text name; /* first, as the key of the balancer's tree */
    lull__address address;
    lull_channel *channel;
    lull__list in_list, in_turns;
    uint64_t listing;

    lull__backend_state state;
    bool has_failed; /* and has not been ready since, although it may be connecting again */
    lull__link *link;
    lull__alarm alarm;
    lull__time tried_at;
    unsigned failures;    /* to connect, in a row */
    unsigned short_lives; /* connections in a row that ended early with no call made */
} lull__backend;

/* Idle and in no list, or NULL. */
lull__backend *lull__backend_new(lull_channel *channel, const lull__address *address);

/* Its link stays for as long as that has calls. NULL is fine. */
void lull__backend_free(lull__backend *backend);

/* None of these four calls the balancer back before it returns. */

/* Has an idle backend connect. */
void lull__backend_connect(lull__backend *backend);

/* Has a resting backend connect, and lets calls wait for the result. */
void lull__backend_connect_afresh(lull__backend *backend);

/* Makes it idle, with no link and no history. */
void lull__backend_reset(lull__backend *backend);

/* Acts as if its server had sent GOAWAY. Fine inside the HTTP/2 layer. */
void lull__backend_replace_link_soon(lull__backend *backend);

/* ---- News from its link ---- */

/* The link can take calls, and with `is_news` could not until now. */
void lull__backend_link_usable(lull__backend *backend, bool is_news);
void lull__backend_link_unhealthy(lull__backend *backend);

/* The link takes no more calls. */
void lull__backend_link_ended(lull__backend *backend, const char *why);
