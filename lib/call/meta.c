/* A call's metadata and rich status, for the user. */
#include <errno.h>

#include "call/state.h"
#include "wire/status.h"

/* A section never changes once it has come, so it can be read without the lock from then on. */
static lull__metadata received(lull_call *call, lull_section section)
{
    if (!call || (unsigned)section > LULL_TRAILERS)
        return (lull__metadata){0};
    lull__call_lock(call);
    lull__metadata meta = call->meta_in[section];
    lull__call_unlock(call);
    return meta;
}

const char *lull_call_get_meta(lull_call *call, lull_section section, const char *key, size_t nth,
                               size_t *size)
{
    lull__metadata meta = received(call, section);
    const lull_meta *found = key ? lull__metadata_find(&meta, key, nth) : NULL;
    if (found && size)
        *size = found->size;
    return found ? found->value : NULL;
}

const lull_meta *lull_call_next_meta(lull_call *call, lull_section section,
                                     const lull_meta *previous)
{
    const lull__meta_entry *next =
        previous ? ((const lull__meta_entry *)previous)->next : received(call, section).first;
    return next ? &next->meta : NULL;
}

int lull_call_add_meta(lull_call *call, lull_section section, const char *key, const void *value,
                       size_t size)
{
    if (!call || !key || (size && !value) ||
        (unsigned)section > (call->is_client ? LULL_HEADERS : LULL_TRAILERS))
        return -EINVAL;
    lull__reason reason;
    int r = 0;
    lull__call_lock(call);
    if (!lull__call_is_pending(call))
        r = -ECANCELED;
    else if (section == LULL_HEADERS && call->headers_sealed)
        r = -EALREADY;
    else
        r = lull__metadata_add(&call->meta_out[section], &call->arena,
                               &(lull_meta){key, value, size}, &reason);
    lull__call_unlock(call);
    if (r == -EINVAL || r == -EMSGSIZE)
        lull__log(LULL_LOG_ERROR, "%s: bad metadata: %s", call->method.path, reason.text);
    return r;
}

int lull_call_send_headers(lull_call *call)
{
    if (!call || call->is_client)
        return -EINVAL;
    lull__call_lock(call);
    bool is_pending = lull__call_is_pending(call);
    if (is_pending) {
        call->headers_sealed = true;
        lull__call_kick(call);
    }
    lull__call_unlock(call);
    return is_pending ? 0 : -ECANCELED;
}

int lull_call_add_detail(lull_call *call, const ProtobufCMessage *detail)
{
    if (!call || !detail || call->is_client)
        return -EINVAL;
    lull__reason reason;
    lull__call_lock(call);
    int r = lull__call_is_pending(call)
                ? lull__status_add_detail(&call->details, detail, &call->arena, &reason)
                : -ECANCELED;
    lull__call_unlock(call);
    if (r == -EBADMSG || r == -EMSGSIZE)
        lull__log(LULL_LOG_ERROR, "%s: bad status detail: %s", call->method.path, reason.text);
    return r;
}

int lull_call_get_detail(lull_call *call, const ProtobufCMessageDescriptor *type, size_t nth,
                         const ProtobufCMessage **ret)
{
    if (!call || !type || !ret)
        return -EINVAL;
    lull_bytes status = {0};
    status.data =
        lull_call_get_meta(call, LULL_TRAILERS, "grpc-status-details-bin", 0, &status.size);
    if (!status.data)
        return -ENOENT;
    lull__call_lock(call);
    int r = lull__status_find_detail(status, type, nth, &call->arena, ret);
    lull__call_unlock(call);
    return r;
}
