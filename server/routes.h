/* A server's methods and their handlers, found by path in constant time. */
#pragma once

#include <lull/server.h>

#include "base/arena.h"

typedef struct {
    lull_method method;
    size_t path_size;
    lull_executor *where;
    void *arg;
    lull_call_fn *raw;           /* either this, */
    const lull_service *service; /* or these; or neither, in the fallback */
    const void *handlers;
    size_t index;
    bool is_probe; /* health or reflection, which does not show that routing points here */
} lull__route;

/* The route for every path that has no other. */
enum { LULL__FALLBACK_ROUTE = 0 };

typedef struct {
    lull__route *items;
    size_t count, capacity;
    uint32_t *slots; /* indexes into `items`, twice `capacity` of them; the fallback is "empty" */
    const lull_service **services;
    size_t n_services;
    lull__arena arena;
} lull__routes;

int lull__routes_init(lull__routes *routes);
void lull__routes_clear(lull__routes *routes);

/* The index of the route for `path`. */
uint32_t lull__routes_find(const lull__routes *routes, const char *path, size_t size);
