/* What is known of a connection's other end. */
#include "call/peer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

lull__peer *lull__peer_new(const lull__address *address)
{
    static atomic_uint_least64_t last_id;
    lull__address_text text = lull__address_format(address);
    size_t size = strlen(text.text) + 1;
    lull__peer *peer = malloc(sizeof *peer + size);
    if (!peer)
        return NULL;
    peer->known = (lull_peer){.id = atomic_fetch_add(&last_id, 1) + 1, .address = peer->address};
    atomic_init(&peer->references, 1);
    atomic_init(&peer->handlers_away, 0);
    atomic_init(&peer->orphaned, 0);
    memcpy(peer->address, text.text, size);
    return peer;
}

int lull__peer_identify(lull__peer *peer, const lull__transport *transport)
{
    size_t count = 0;
    size_t size = 0;
    for (const char *name; (name = lull__transport_identity(transport, count)); count++)
        size += strlen(name) + 1;
    if (!count)
        return 0;
    const char **names = malloc(count * sizeof *names + size);
    if (!names)
        return -ENOMEM;
    char *next = (char *)(names + count);
    for (size_t i = 0; i < count; i++) {
        names[i] = next;
        next = stpcpy(next, lull__transport_identity(transport, i)) + 1;
    }
    peer->known.identities = names;
    peer->known.n_identities = count;
    return 0;
}

lull__peer *lull__peer_ref(lull__peer *peer)
{
    atomic_fetch_add_explicit(&peer->references, 1, memory_order_relaxed);
    return peer;
}

void lull__peer_unref(lull__peer *peer)
{
    if (!peer || atomic_fetch_sub_explicit(&peer->references, 1, memory_order_acq_rel) > 1)
        return;
    free((void *)peer->known.identities);
    free(peer);
}
