/* A user's call on a channel. For the channel's loop. */
#pragma once

#include "client/retry.h"

typedef struct {
    lull_call call;
    lull_channel *channel;
    lull__list in_channel;
    lull__list in_queue; /* the balancer's, while it waits for a connection */
    lull__alarm backoff;
    lull__tries tries;
    unsigned attempts_seen; /* by a server */
    uint64_t link_id;       /* of its last try, or 0 */
    uint64_t rejected_by;   /* the link that last did, or 0 */
    bool waits_for_ready;
} lull__request;

extern const lull__call_owner lull__request_owner;

/* No server can be reached. Fails the request, which is in no queue, unless a policy retries it. */
void lull__request_turn_away(lull__request *request, const char *why);

/* Ends all of a channel's requests. Whether any had no outcome yet. */
bool lull__requests_cancel(lull_channel *channel, const char *why);
