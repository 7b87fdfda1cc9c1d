/* A server's entry in Consul: a service of the local agent, with a TTL check. */
#include <errno.h>

#include "discovery/consul.h"
#include "server/registration.h"

typedef struct {
    lull__consul consul;
    bool registered;
} client;

static int hold(void *state, lull__registry *registry, const lull__entry *entry)
{
    client *self = state;
    if (self->registered) {
        int r =
            lull__consul_put(&self->consul, registry,
                             (lull__consul_change){"agent/check/pass/service:", entry->id, NULL});
        /* An agent that has lost the check answers 404, or 500 if it is an older one. */
        if (r != -ENOENT && r != -EPROTO)
            return r;
    }
    json_t *body = lull__consul_encode(&registry->url, entry);
    if (!body)
        return lull__registry_fail(registry, -ENOMEM, "out of memory, or the tag is not UTF-8");
    int r = lull__consul_put(&self->consul, registry,
                             (lull__consul_change){"agent/service/register", NULL, body});
    json_decref(body);
    self->registered = r >= 0;
    return r < 0 ? r : 1;
}

static int deregister(void *state, lull__registry *registry, const lull__entry *entry)
{
    int r = lull__consul_put(&((client *)state)->consul, registry,
                             (lull__consul_change){"agent/service/deregister/", entry->id, NULL});
    return r == -ENOENT ? 0 : r;
}

static void close_client(void *state)
{
    lull__consul_close(&((client *)state)->consul);
}

const lull__registrar lull__consul_registrar = {sizeof(client), hold, deregister, close_client};
