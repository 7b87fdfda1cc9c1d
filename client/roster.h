/* A registry's entries as a client knows them, by name. For the registry's thread. */
#pragma once

#include "base/list.h"
#include "discovery/registry.h"
#include "net/address.h"

typedef struct {
    lull__registry *registry;
    void *by_name;
    lull__list members;
    bool changed; /* since the addresses were last collected */
} lull__roster;

void lull__roster_init(lull__roster *roster, lull__registry *registry);
void lull__roster_clear(lull__roster *roster);

/* Adds or replaces an entry. A malformed one has a NULL `address` and a `fault`. One that cannot be
 * used is logged, once, and counts for nothing. -ENOMEM. */
int lull__roster_put(lull__roster *roster, const char *name, const char *address,
                     const char *fault);
void lull__roster_remove(lull__roster *roster, const char *name);

/* A whole new list: the sweep removes each entry that was not put since the doubt. */
void lull__roster_doubt(lull__roster *roster);
void lull__roster_sweep(lull__roster *roster);

/* Looks up the host names that are new or due, and so may block. */
void lull__roster_look_up(lull__roster *roster);

/* Gives all addresses, in an array that is yours, and returns their number. -ENOMEM. */
ssize_t lull__roster_collect(lull__roster *roster, lull__address **ret);
