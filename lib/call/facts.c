/* Facts about a call, and the values that users keep with it. */
#include <errno.h>

#include "call/state.h"

const char *lull_call_method(lull_call *call)
{
    return call && call->method.path ? call->method.path : "";
}

static const lull_peer *lend_peer(lull_call *call)
{
    static const lull_peer nobody = {.address = ""};
    if (!call)
        return &nobody;
    lull__call_lock(call);
    const lull__peer *peer = call->peer;
    call->peer_is_lent = peer != NULL;
    lull__call_unlock(call);
    return peer ? &peer->known : &nobody;
}

const char *lull_call_peer(lull_call *call)
{
    return lend_peer(call)->address;
}

const char *lull_call_peer_identity(lull_call *call, size_t nth)
{
    const lull_peer *peer = lend_peer(call);
    return nth < peer->n_identities ? peer->identities[nth] : NULL;
}

uint64_t lull_call_connection_id(lull_call *call)
{
    return lend_peer(call)->id;
}

bool lull_call_draining(lull_call *call)
{
    if (!call)
        return false;
    lull__call_lock(call);
    bool is_draining = call->is_draining;
    lull__call_unlock(call);
    return is_draining;
}

lull_duration lull_call_time_left(lull_call *call)
{
    if (!call || call->deadline == LULL__NEVER)
        return lull_forever();
    lull__time left = call->deadline - lull__now();
    return left > 0 ? lull_ns(left) : lull_no_time();
}

lull_executor *lull_call_loop(lull_call *call)
{
    return call ? call->loop : NULL;
}

/* Under the lock. */
static lull__datum *find_datum(const lull_call *call, const void *key)
{
    lull__datum *datum = call->data;
    while (datum && datum->key != key)
        datum = datum->next;
    return datum;
}

int lull_call_set_data(lull_call *call, const void *key, void *value)
{
    if (!call || !key)
        return -EINVAL;
    lull__call_lock(call);
    lull__datum *datum = find_datum(call, key);
    if (datum) {
        datum->value = value;
    } else if ((datum = lull__arena_alloc(&call->arena, sizeof *datum))) {
        *datum = (lull__datum){call->data, key, value};
        call->data = datum;
    }
    lull__call_unlock(call);
    return datum ? 0 : -ENOMEM;
}

void *lull_call_get_data(lull_call *call, const void *key)
{
    void *value = NULL;
    for (lull_call *each = call && key ? lull__call_pin(call) : NULL; each;) {
        lull__call_lock(each);
        const lull__datum *datum = find_datum(each, key);
        value = datum ? datum->value : NULL;
        lull_call *next = !datum && each->parent ? lull__call_pin(each->parent) : NULL;
        lull__call_unlock(each);
        lull__call_unpin(each);
        each = next;
    }
    return value;
}
