/* A server's statistics: counted by each loop, and added up when they are asked for. */
#include <lull/stats.h>

#include "base/options.h"
#include "server/server.h"

/* Each further bucket reaches twice as far. */
#define FIRST_BOUND (LULL__MS(1) / 10)

lull_duration lull_latency_bound(size_t bucket)
{
    return bucket < LULL_LATENCY_BUCKETS - 1 ? lull_ns(FIRST_BOUND << bucket) : lull_forever();
}

void lull__route_counters_add(lull__route_counters *counters, lull_code code, lull__time latency)
{
    size_t bucket = 0;
    if (latency > FIRST_BOUND)
        bucket = 64 - (size_t)__builtin_clzll((uint64_t)((latency - 1) / FIRST_BOUND));
    lull__counter_add(&counters->calls[code], 1);
    lull__counter_add(&counters->latency[LULL__MIN(bucket, LULL_LATENCY_BUCKETS - 1)], 1);
    lull__counter_add(&counters->latency_sum, latency);
}

void lull_server_get_stats(lull_server *server, lull_server_stats *stats)
{
    lull_server_stats all = {.size = sizeof all};
    if (server && server->phase != LULL_PHASE_NEW) {
        all.connections_open = server->connections_open;
        all.connections_accepted = server->connections_accepted;
        all.connections_refused = server->connections_refused;
        all.buffered_bytes = server->connection_config.budget->used;
        for (size_t i = 0; i < server->n_shards; i++)
            all.calls_open += lull__counter_read(&server->shards[i].calls_open);
    }
    if (stats)
        lull__options_write(stats, &all, sizeof all);
}

int lull_server_get_method_stats(lull_server *server, size_t nth, lull_method_stats *stats)
{
    if (!server || !stats)
        return -EINVAL;
    if (server->phase == LULL_PHASE_NEW || nth >= server->routes.count)
        return -ENOENT;
    size_t route = (nth + 1) % server->routes.count; /* the fallback comes last */
    lull_method_stats all = {.size = sizeof all, .method = server->routes.items[route].method.path};
    for (size_t i = 0; i < server->n_shards; i++) {
        const lull__route_counters *counters = &server->shards[i].routes[route];
        for (size_t code = 0; code < LULL_CODE_COUNT; code++)
            all.calls[code] += lull__counter_read(&counters->calls[code]);
        for (size_t bucket = 0; bucket < LULL_LATENCY_BUCKETS; bucket++)
            all.latency[bucket] += lull__counter_read(&counters->latency[bucket]);
        all.latency_sum.ns += (int64_t)lull__counter_read(&counters->latency_sum);
    }
    lull__options_write(stats, &all, sizeof all);
    return 0;
}
