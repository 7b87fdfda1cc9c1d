/* Resolvers: each turns a channel's target into addresses, and keeps them up to date. */
#pragma once

#include <lull/executor.h>

#include "net/address.h"

/* The port of a target that names none, as in the rest of gRPC. */
enum { LULL__DEFAULT_PORT = 443, LULL__MAX_HOST_BYTES = 256 };

typedef struct lull__resolver lull__resolver;

typedef struct {
    const char *scheme; /* without the colon */
    bool is_registry;   /* balanced round-robin by default */

    /* Checks the whole `target`, scheme included, and makes an idle resolver, with `authority`
     * set and the rest of the base zeroed. It neither blocks nor touches a loop. On failure it
     * sets `reason`, which the channel logs after the target. Any thread. */
    int (*create)(lull__resolver **ret, const char *target, lull__reason *reason);

    /* The first call starts it, and must lead to a report. Later ones are hints that the list may
     * be stale, and can come often; a resolver that watches ignores them. After a failure it tries
     * again by itself. On the loop, and never once that is shutting down. */
    void (*resolve)(lull__resolver *resolver);

    /* Stops it; no report follows. On the loop, which may be shutting down, and never inside a
     * report. Or on any thread, if `resolve` was never called. */
    void (*free)(lull__resolver *resolver);
} lull__resolver_kind;

/* The first member of a resolver's own struct. */
struct lull__resolver {
    /* The resolver's own string: the default :authority, whose host is the name that TLS checks. */
    const char *authority;

    /* Set by the channel, after `create`. */
    const lull__resolver_kind *kind;
    lull_executor *loop;
    lull_channel *channel;
    bool is_heard; /* the channel has all of the last list; without memory, it asks again */
};

/* Makes the resolver for the target's scheme, from the table in resolver.c. Errors are logged. */
int lull__resolver_new(lull__resolver **ret, const char *target);

/* The two reports are for the loop, also inside `resolve`, and never call the resolver back. */

/* The whole list, which is copied, and may be empty or hold an address twice.
 * -ENOMEM if some were left out, and should be reported again. */
int lull__resolver_report(lull__resolver *resolver, const lull__address *addresses, size_t count);

/* The last list stays in use. Without one, calls that do not wait for ready fail with `why`. */
void lull__resolver_report_failure(lull__resolver *resolver, const char *why);
