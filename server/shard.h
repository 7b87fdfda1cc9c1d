/* A server's part on one loop: its connections there, and its counters. Loops share none of it. */
#pragma once

#include <lull/stats.h>
#include <stdalign.h>

#include "executor/sync.h"
#include "server/receipts.h"

/* Written by one thread and read by any, so it takes no locked instruction. */
typedef atomic_uint_least64_t lull__counter;

static inline uint64_t lull__counter_read(const lull__counter *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

static inline void lull__counter_add(lull__counter *counter, int64_t amount)
{
    atomic_store_explicit(counter, lull__counter_read(counter) + (uint64_t)amount,
                          memory_order_relaxed);
}

typedef struct {
    lull__counter latency_sum, calls[LULL_CODE_COUNT], latency[LULL_LATENCY_BUCKETS];
} lull__route_counters;

/* From stats.c. */
void lull__route_counters_add(lull__route_counters *counters, lull_code code, lull__time latency);

/* What the drain asks of every connection. Each order includes those before it. */
typedef enum {
    LULL__ORDER_SERVE,
    LULL__ORDER_REDIRECT, /* leave soon */
    LULL__ORDER_FINISH,   /* leave now, and tell the streams to move */
    LULL__ORDER_CUT,      /* end the calls that are left */
    LULL__ORDER_CLOSE
} lull__order;

typedef struct {
    alignas(LULL__CACHE_LINE_BYTES) lull_server *server;
    lull_executor *loop;
    lull__list connections;

    lull__task task;
    atomic_bool is_posted, must_make_room;
    _Atomic lull__order order;
    lull__order obeyed;

    /* The latest call on a connection that was opened during the drain. */
    _Atomic lull__time came_back_at;
    lull__counter calls_open, completed, rejected, cancelled, aborted;
    lull__route_counters *routes;
} lull__shard;

typedef struct {
    lull__connection connection;
    lull__shard *shard;
    lull__list link;
    lull__receipts receipts;
    bool is_late; /* opened during the drain */
} lull__served_connection;

static inline lull__served_connection *lull__served(lull__connection *connection)
{
    return LULL__CONTAINER(connection, lull__served_connection, connection);
}

/* One for each of the server's loops, once its routes are fixed. Errors: -ENOMEM. */
int lull__shards_new(lull_server *server);
void lull__shards_free(lull_server *server);

/* From the control loop: hands over `fd`, or closes it and returns an error. */
int lull__shards_admit(lull_server *server, int fd, const lull__address *peer, lull_tls *tls);

/* From the control loop. */
void lull__shards_order(lull_server *server, lull__order order);

/* The budget's `overspent`, for the server `arg`. From any of its loops. */
void lull__shards_make_room(void *arg);

/* The connections' `closed` event. */
void lull__shard_on_closed(lull__connection *connection);

/* Counts a call that is closing, and in a drain adds it to the report. */
void lull__shard_count(lull_call *call, uint32_t route, lull__time latency);
