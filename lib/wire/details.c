/* A status's rich details: the google.rpc.Status in grpc-status-details-bin. Encoded messages merge
 * when they are joined, so the details are kept as a Status that has nothing else. */
#include "wire/status.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "status.pb-c.h"
#include "wire/codec.h"

#define TYPE_URL_PREFIX "type.googleapis.com/"

/* Decoding a status or a detail may take this much memory, and this much more for each byte. */
#define LEAST_MEMORY LULL__MIB(1)
enum { MEMORY_PER_BYTE = 64 };

static int join(lull_bytes first, lull_bytes second, lull__arena *arena, lull_bytes *ret)
{
    uint8_t *joined = lull__arena_alloc(arena, first.size + second.size);
    if (!joined)
        return -ENOMEM;
    if (first.size)
        memcpy(joined, first.data, first.size);
    if (second.size)
        memcpy(joined + first.size, second.data, second.size);
    *ret = (lull_bytes){joined, first.size + second.size};
    return 0;
}

static int encode_as_status(const ProtobufCMessage *detail, lull__arena *arena, lull__block **ret,
                            lull__reason *reason)
{
    lull__block *value;
    int r = lull__encode(detail, 0, &value, reason);
    if (r < 0)
        return r;

    const char *name = detail->descriptor->name;
    size_t size = sizeof TYPE_URL_PREFIX + strlen(name);
    Lull__Wire__Detail any = LULL__WIRE__DETAIL__INIT, *list[] = {&any};
    any.type_url = lull__arena_alloc(arena, size);
    any.value = (ProtobufCBinaryData){value->size, value->bytes};
    Lull__Wire__Status status = LULL__WIRE__STATUS__INIT;
    status.details = list;
    status.n_details = 1;
    r = -ENOMEM;
    if (any.type_url) {
        snprintf(any.type_url, size, TYPE_URL_PREFIX "%s", name);
        r = lull__encode(&status.base, 0, ret, reason);
    }
    lull__block_unref(value);
    return r;
}

int lull__status_add_detail(lull_bytes *details, const ProtobufCMessage *detail, lull__arena *arena,
                            lull__reason *reason)
{
    lull__block *added = NULL;
    int r = encode_as_status(detail, arena, &added, reason);
    if (r == 0 && details->size + added->size > LULL__STATUS_DETAILS_BYTES) {
        lull__reason_set(reason, "%s takes the details of the status past %d bytes",
                         detail->descriptor->name, LULL__STATUS_DETAILS_BYTES);
        r = -EMSGSIZE;
    }
    if (r == 0)
        r = join(*details, (lull_bytes){added->bytes, added->size}, arena, details);
    if (r == -ENOMEM)
        lull__reason_set(reason, "out of memory for the details of a status");
    lull__block_unref(added);
    return r;
}

int lull__status_pack(lull_code code, const char *message, lull_bytes details, lull__arena *arena,
                      lull_bytes *ret)
{
    /* Clients check that this is the very text that they decode from grpc-message. */
    message = lull__status_encode_message(message ? message : "", arena);
    message = message ? lull__status_decode_message(message, strlen(message), arena) : NULL;
    if (!message)
        return -ENOMEM;

    Lull__Wire__Status status = LULL__WIRE__STATUS__INIT;
    status.code = code;
    status.message = (char *)message;
    lull__block *head;
    lull__reason reason;
    int r = lull__encode(&status.base, 0, &head, &reason);
    if (r < 0)
        return r;
    r = join((lull_bytes){head->bytes, head->size}, details, arena, ret);
    lull__block_unref(head);
    return r;
}

static int decode(const ProtobufCMessageDescriptor *type, lull_bytes bytes, lull__arena *arena,
                  const ProtobufCMessage **ret)
{
    lull__reason reason;
    int r =
        lull__decode(type, bytes, LEAST_MEMORY + MEMORY_PER_BYTE * bytes.size, arena, ret, &reason);
    return r == -EMSGSIZE ? -EBADMSG : r;
}

static const ProtobufCBinaryData *find(const Lull__Wire__Status *status, const char *name,
                                       size_t nth)
{
    for (size_t i = 0; i < status->n_details; i++) {
        const char *slash = strrchr(status->details[i]->type_url, '/');
        if (slash && strcmp(slash + 1, name) == 0 && nth-- == 0)
            return &status->details[i]->value;
    }
    return NULL;
}

int lull__status_find_detail(lull_bytes status, const ProtobufCMessageDescriptor *type, size_t nth,
                             lull__arena *arena, const ProtobufCMessage **ret)
{
    lull__arena scratch = {0};
    const ProtobufCMessage *decoded;
    int r = decode(&lull__wire__status__descriptor, status, &scratch, &decoded);
    if (r == 0) {
        const ProtobufCBinaryData *value =
            find((const Lull__Wire__Status *)decoded, type->name, nth);
        r = value ? decode(type, (lull_bytes){value->data, value->len}, arena, ret) : -ENOENT;
    }
    lull__arena_clear(&scratch);
    return r;
}
