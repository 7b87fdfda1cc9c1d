/* The resolver for "dns:[//name-server/]host[:port]", and for a target with no scheme. */
#pragma once

#include "client/resolver.h"

extern const lull__resolver_kind lull__dns_resolver;
