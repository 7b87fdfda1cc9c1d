/* Which backends a channel connects to, and which gets each call. For the channel's loop. */
#pragma once

#include "client/backend.h"
#include "client/request.h"

typedef struct {
    lull_channel *channel;
    bool spreads; /* round-robin, rather than pick-first */

    lull__list backends; /* in the order in which pick-first tries them */
    void *by_name;       /* the same, as a tsearch() tree */
    size_t n_backends, n_ready, n_failed;
    uint64_t listing; /* counts the resolver's lists */
    bool has_report;  /* of any kind, from the resolver */
    lull__reason failure;

    lull__list turns;  /* the ready backends that may have room; the first is next */
    lull__list queue;  /* of requests */
    lull__alarm batch; /* round-robin: sends the queue after this turn's I/O */

    bool is_seeking;     /* pick-first: until a backend is ready */
    lull__alarm stagger; /* pick-first: when to try one more address */
} lull__balancer;

void lull__balancer_init(lull__balancer *balancer, lull_channel *channel, bool spreads);

/* Drops every backend. */
void lull__balancer_stop(lull__balancer *balancer);

/* Attaches the request to a connection, now or when one has room, or turns it away. */
void lull__balancer_send(lull__balancer *balancer, lull__request *request);

/* The request's last try was not processed. Fine inside the HTTP/2 layer. */
void lull__balancer_note_rejection(lull__balancer *balancer, lull__request *request);

/* ---- News from a backend ---- */

/* It is ready, and may have room. */
void lull__balancer_backend_usable(lull__balancer *balancer, lull__backend *backend);

/* It has no connection any more. `was_busy` if that had carried calls. */
void lull__balancer_backend_lost(lull__balancer *balancer, lull__backend *backend, bool was_busy);

/* It could not be reached, or is unhealthy. */
void lull__balancer_backend_failed(lull__balancer *balancer, lull__backend *backend,
                                   const char *why);

/* Its back-off is over. */
void lull__balancer_backend_rested(lull__balancer *balancer, lull__backend *backend);
