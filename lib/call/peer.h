/* What is known of a connection's other end. Calls share it, and may outlive the connection. */
#pragma once

#include <lull/call.h>
#include <stdatomic.h>

#include "net/transport.h"

typedef struct {
    lull_peer known;
    atomic_size_t references;
    atomic_size_t handlers_away; /* its calls that are queued for, or run on, another executor */
    atomic_size_t orphaned;      /* the memory of its cancelled calls that are still held */
    char address[];
} lull__peer;

lull__peer *lull__peer_new(const lull__address *address);

/* Copies the names in the peer's certificate. Errors: -ENOMEM. */
int lull__peer_identify(lull__peer *peer, const lull__transport *transport);

lull__peer *lull__peer_ref(lull__peer *peer);
void lull__peer_unref(lull__peer *peer);
