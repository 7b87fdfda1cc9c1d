/* A server's statistics. Every function may be called from any thread. */
#ifndef LULL_STATS_H
#define LULL_STATS_H

#include <lull/base.h>

LULL_BEGIN_DECLS

typedef struct {
    size_t size; /* set this before you ask */
    uint64_t connections_open;
    uint64_t connections_accepted;
    uint64_t connections_refused; /* past max_connections, or out of descriptors */
    uint64_t calls_open;
    uint64_t buffered_bytes; /* in steps of 64 KiB per connection */
} lull_server_stats;

#define LULL_LATENCY_BUCKETS 20

/* The longest latency that falls in `bucket`. The last bucket has no bound. Cannot fail. */
lull_duration lull_latency_bound(size_t bucket);

typedef struct {
    size_t size;        /* set this before you ask */
    const char *method; /* lent by the server; "*" stands for all methods without a handler */
    uint64_t calls[LULL_CODE_COUNT];
    uint64_t latency[LULL_LATENCY_BUCKETS]; /* calls in each bucket; not cumulative */
    lull_duration latency_sum;
} lull_method_stats;

/* Fills in your `stats`. Cannot fail. */
void lull_server_get_stats(lull_server *server, lull_server_stats *stats);

/* Fills in your `stats` for the finished calls of the server's `nth` method.
 * Errors: -ENOENT past the last method, or before the server has started. */
int lull_server_get_method_stats(lull_server *server, size_t nth, lull_method_stats *stats);

LULL_END_DECLS
#endif
