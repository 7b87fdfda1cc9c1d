/* The resolver for registries, and how it follows each kind. */
#pragma once

#include "client/resolver.h"
#include "client/roster.h"

/* These run on the registry's thread, with `state_size` bytes of state that start as zeros. */
typedef struct {
    size_t state_size;
    /* Brings the roster up to date: at once the first time and after a failure, and otherwise after
     * a change or some seconds. A failure sets the registry's `failure`. */
    int (*update)(void *state, lull__registry *registry, lull__roster *roster);
    void (*close)(void *state);
} lull__follower;

extern const lull__follower lull__dir_follower, lull__etcd_follower, lull__consul_follower;

extern const lull__resolver_kind lull__dir_resolver, lull__etcd_resolver, lull__consul_resolver;
