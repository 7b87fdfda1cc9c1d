/* Calls to an etcd cluster, and its entries in grpc-go's convention. For the registry's thread. */
#pragma once

#include <lull/client.h>

#include "discovery/registry.h"
#include "etcd.lull.h"

/* Zeroed, it has no connection yet. */
typedef struct {
    size_t endpoint;
    lull_channel *channel;
    char *token; /* NULL before logging in; "" if etcd needs none */
} lull__etcd;

/* Makes a unary call, at each host in turn until one answers. Returns the call, which ended OK, in
 * `ret` unless that is NULL. -ENOENT for NOT_FOUND. */
int lull__etcd_call(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                    const ProtobufCMessage *request, lull_call **ret);

/* Starts a stream at the host that answered last. Its events wake the errand. */
int lull__etcd_open(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                    lull_call **ret);

/* Ends and drops a call that failed, or that has no outcome in time, and sets the failure. If the
 * fault is the host's, the next call goes to another. Returns a negative errno. */
int lull__etcd_give_up(lull__etcd *etcd, lull__registry *registry, lull_call *call);

void lull__etcd_close(lull__etcd *etcd);

static inline ProtobufCBinaryData lull__etcd_bytes(const char *text)
{
    return (ProtobufCBinaryData){__builtin_strlen(text), (uint8_t *)text};
}

/* ---- Entries ---- */

typedef struct {
    char text[384];
} lull__etcd_key;

/* "service/id". With an empty id, that is the start of the service's keys. */
lull__etcd_key lull__etcd_entry_key(const lull__url *url, const char *id);

/* The first key after the service's. */
lull__etcd_key lull__etcd_end_key(const lull__url *url);

/* The value, to be freed; NULL without memory. */
char *lull__etcd_encode(const lull__entry *entry);

/* -EBADMSG if the value has no address. */
int lull__etcd_decode(ProtobufCBinaryData value, lull__endpoint *ret);
