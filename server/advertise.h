/* The address under which a server appears in a registry. */
#pragma once

#include "discovery/url.h"
#include "net/address.h"

/* `wanted` is the user's choice, and `listener` the server's first TCP listener, or else its first.
 * Either may be NULL. -EINVAL; -EDESTADDRREQ if they give no address that suits the registry. */
int lull__advertise(lull__endpoint *ret, const char *wanted, const lull__address *listener,
                    lull__scheme scheme, lull__reason *reason);
