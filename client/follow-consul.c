/* Following a service in Consul, with blocking queries. */
#include "client/follower.h"
#include "discovery/consul.h"

/* A service that keeps changing must not turn the queries into a busy loop. */
#define MIN_QUERY_INTERVAL LULL__MS(100)

typedef struct {
    lull__consul consul;
    uint64_t index;
    lull__time asked_at;
} query;

static int update(void *state, lull__registry *registry, lull__roster *roster)
{
    query *self = state;
    lull__errand_sleep(&registry->errand, self->asked_at + MIN_QUERY_INTERVAL);
    self->asked_at = lull__now();
    json_t *list;
    int r = lull__consul_list(&self->consul, registry, &self->index, &list);
    if (r < 0)
        return r;

    lull__roster_doubt(roster);
    for (size_t i = 0; r >= 0 && i < json_array_size(list); i++) {
        lull__consul_instance instance;
        bool valid = lull__consul_decode(json_array_get(list, i), &instance);
        r = lull__roster_put(roster, instance.name, valid ? instance.address.text : NULL,
                             "it has no address and port");
    }
    json_decref(list);
    if (r < 0)
        self->index = 0;
    else
        lull__roster_sweep(roster);
    return r;
}

static void close_query(void *state)
{
    lull__consul_close(&((query *)state)->consul);
}

const lull__follower lull__consul_follower = {sizeof(query), update, close_query};
