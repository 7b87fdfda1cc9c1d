/* A server's entry in etcd: a key on a lease of its own. */
#include <errno.h>
#include <stdlib.h>

#include "discovery/etcd.h"
#include "server/registration.h"

typedef struct {
    lull__etcd etcd;
    int64_t lease; /* or 0 */
} tenant;

/* Makes a call that answers with the state of a lease, and takes that lease if it is alive. */
static int update_lease(tenant *self, lull__registry *registry, const lull_method *method,
                        const ProtobufCMessage *request)
{
    lull_call *call;
    int r = lull__etcd_call(&self->etcd, registry, method, request, &call);
    if (r < 0)
        return r;
    const Lull__Etcdserverpb__LeaseState *state = (const void *)lull_call_response(call);
    self->lease = state->seconds > 0 ? state->id : 0;
    lull_call_unref(call);
    return 0;
}

static int renew_lease(tenant *self, lull__registry *registry)
{
    Lull__Etcdserverpb__LeaseId id = LULL__ETCDSERVERPB__LEASE_ID__INIT;
    id.id = self->lease;
    return update_lease(self, registry, lull__etcdserverpb_lease_lease_keep_alive_method, &id.base);
}

static int take_lease(tenant *self, lull__registry *registry, int seconds)
{
    Lull__Etcdserverpb__Term term = LULL__ETCDSERVERPB__TERM__INIT;
    term.seconds = seconds;
    int r = update_lease(self, registry, lull__etcdserverpb_lease_lease_grant_method, &term.base);
    return r >= 0 && !self->lease ? lull__registry_fail(registry, -EPROTO, "etcd gave no lease")
                                  : r;
}

static int count_keys(tenant *self, lull__registry *registry, const char *key)
{
    Lull__Etcdserverpb__Span span = LULL__ETCDSERVERPB__SPAN__INIT;
    span.key = lull__etcd_bytes(key);
    lull_call *call;
    int r = lull__etcd_call(&self->etcd, registry, lull__etcdserverpb_kv_range_method, &span.base,
                            &call);
    if (r < 0)
        return r;
    r = lull__etcdserverpb_kv_range_response(call)->n_pairs > 0;
    lull_call_unref(call);
    return r;
}

static int put(tenant *self, lull__registry *registry, const char *key, const lull__entry *entry)
{
    char *value = lull__etcd_encode(entry);
    if (!value)
        return lull__registry_fail_errno(registry, -ENOMEM, "the entry");
    Lull__Etcdserverpb__NewPair pair = LULL__ETCDSERVERPB__NEW_PAIR__INIT;
    pair.key = lull__etcd_bytes(key);
    pair.value = lull__etcd_bytes(value);
    pair.lease = self->lease;
    int r =
        lull__etcd_call(&self->etcd, registry, lull__etcdserverpb_kv_put_method, &pair.base, NULL);
    free(value);
    return r < 0 ? r : 1;
}

static int hold(void *state, lull__registry *registry, const lull__entry *entry)
{
    tenant *self = state;
    lull__etcd_key key = lull__etcd_entry_key(&registry->url, entry->id);
    int r = self->lease ? renew_lease(self, registry) : 0;
    if (r >= 0)
        r = self->lease ? count_keys(self, registry, key.text)
                        : take_lease(self, registry, entry->ttl_seconds);
    if (r != 0)
        return r < 0 ? r : 0;
    return put(self, registry, key.text, entry);
}

/* Revoking the lease deletes the key, and also defeats a put that is still on its way. */
static int revoke_lease(void *state, lull__registry *registry, const lull__entry *entry)
{
    tenant *self = state;
    (void)entry;
    if (!self->lease)
        return 0;
    Lull__Etcdserverpb__LeaseId id = LULL__ETCDSERVERPB__LEASE_ID__INIT;
    id.id = self->lease;
    int r = lull__etcd_call(&self->etcd, registry, lull__etcdserverpb_lease_lease_revoke_method,
                            &id.base, NULL);
    return r == -ENOENT ? 0 : r;
}

static void close_tenant(void *state)
{
    lull__etcd_close(&((tenant *)state)->etcd);
}

const lull__registrar lull__etcd_registrar = {sizeof(tenant), hold, revoke_lease, close_tenant};
