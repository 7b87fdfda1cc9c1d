/* The inside of a channel, for the files of this folder. Functions are for the channel's loop. */
#pragma once

#include "base/backoff.h"
#include "call/call.h"
#include "client/balancer.h"
#include "client/resolver.h"
#include "client/retry.h"

typedef enum {
    LULL__CHANNEL_IDLE,    /* no call has reached the loop */
    LULL__CHANNEL_RUNNING, /* also while it lets its calls finish */
    LULL__CHANNEL_STOPPED  /* it has let go of its resolver and its connections, for good */
} lull__channel_state;

struct lull_channel {
    /* Fixed by the first call. */
    lull_executor *loop, *own_loop;
    lull_tls *tls;
    char *target; /* without its secrets */
    char *authority, *host, *health_service;
    lull__call_owner owner, health_owner;
    lull__backoff reconnect;
    lull_future *finished;

    pthread_mutex_t lock; /* for changes to the above, until `is_used` */
    atomic_bool is_used, is_closing;

    /* Set before `begin_closing` is posted. */
    lull__task begin_closing;
    lull__time close_by;

    /* For the loop. */
    lull__channel_state state;
    lull__connection_config config;
    lull__resolver *resolver;
    lull__balancer balancer;
    lull__retries retries;
    lull__list requests;
    lull__list links;
    uint64_t links_opened;
    size_t health_calls;
    lull__resource resource;
    lull__alarm close_alarm;
    lull__task check;
    bool is_winding_down, check_queued, has_cancelled;
};

/* Starts the resolver, the first time. False if the channel has stopped. */
bool lull__channel_run(lull_channel *channel);

/* A request, a link or a health call has gone, which a closing channel may be waiting for. */
void lull__channel_part_gone(lull_channel *channel);
