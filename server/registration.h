/* How a server's entry is kept in each kind of registry. */
#pragma once

#include "discovery/registry.h"

/* These run on the registry's thread, with `state_size` bytes of state that start as zeros. One
 * that fails sets the registry's `failure`. */
typedef struct {
    size_t state_size;
    /* Renews the entry and returns 0, or else makes it and returns 1. */
    int (*hold)(void *state, lull__registry *registry, const lull__entry *entry);
    /* Succeeds if the entry is gone, or never was. */
    int (*remove)(void *state, lull__registry *registry, const lull__entry *entry);
    void (*close)(void *state); /* may be NULL */
} lull__registrar;

extern const lull__registrar lull__dir_registrar, lull__etcd_registrar, lull__consul_registrar;
