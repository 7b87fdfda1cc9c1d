/* One look-up of a host name, through libevent's evdns. For a loop's thread. */
#pragma once

#include <lull/executor.h>

#include "net/address.h"

typedef struct lull__lookup lull__lookup;

/* Has at least one address, with port 0, or else a `failure`. The addresses are lent, and may be
 * changed. The look-up frees itself after this. */
typedef void lull__lookup_fn(void *arg, lull__address *addresses, size_t count,
                             const char *failure);

/* Asks `name_server`, or if that is NULL follows /etc/hosts and /etc/resolv.conf as they are now.
 * `done` runs later, once. Errors: -ENOMEM, -ESHUTDOWN; -ENETUNREACH without a socket to ask on. */
int lull__lookup_start(lull__lookup **ret, lull_executor *loop, const char *host,
                       const lull__address *name_server, lull__lookup_fn *done, void *arg);

/* `done` will not run. NULL is fine. */
void lull__lookup_cancel(lull__lookup *lookup);
