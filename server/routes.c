/* A server's methods and their handlers. */
#include "server/routes.h"

#include <stdlib.h>
#include <string.h>

#include "server/server.h"

enum { FIRST_CAPACITY = 8 };

static size_t hash(const char *path, size_t size)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t state = size;
    uint64_t word = 0;
    if (size < sizeof word)
        memcpy(&word, path, size);
    for (size_t i = 0; i + sizeof word < size; i += sizeof word) {
        memcpy(&word, path + i, sizeof word);
        state = (state ^ word) * golden_ratio;
        state ^= state >> 32;
    }
    if (size >= sizeof word)
        memcpy(&word, path + size - sizeof word, sizeof word);
    state ^= word;
    return (size_t)((state ^ state >> 32) * golden_ratio >> 32);
}

/* The slot that holds the path's route, or the empty one where it would go. */
static uint32_t *find_slot(const lull__routes *routes, const char *path, size_t size)
{
    size_t mask = 2 * routes->capacity - 1;
    for (size_t i = hash(path, size);; i++) {
        uint32_t *slot = &routes->slots[i & mask];
        const lull__route *route = &routes->items[*slot];
        if (*slot == LULL__FALLBACK_ROUTE ||
            (route->path_size == size && memcmp(route->method.path, path, size) == 0))
            return slot;
    }
}

uint32_t lull__routes_find(const lull__routes *routes, const char *path, size_t size)
{
    return *find_slot(routes, path, size);
}

static void fill_slots(lull__routes *routes)
{
    memset(routes->slots, 0, 2 * routes->capacity * sizeof *routes->slots);
    for (uint32_t i = 1; i < routes->count; i++)
        *find_slot(routes, routes->items[i].method.path, routes->items[i].path_size) = i;
}

static int grow(lull__routes *routes)
{
    size_t capacity = LULL__MAX(2 * routes->capacity, FIRST_CAPACITY);
    lull__route *items = reallocarray(routes->items, capacity, sizeof *items);
    if (items)
        routes->items = items;
    uint32_t *slots = items ? reallocarray(routes->slots, 2 * capacity, sizeof *slots) : NULL;
    if (!slots)
        return -ENOMEM;
    routes->slots = slots;
    routes->capacity = capacity;
    fill_slots(routes);
    return 0;
}

int lull__routes_init(lull__routes *routes)
{
    int r = grow(routes);
    if (r >= 0)
        routes->items[routes->count++] =
            (lull__route){.method = {.path = "*", .kind = LULL_BIDI_STREAMING}};
    return r;
}

void lull__routes_clear(lull__routes *routes)
{
    free(routes->items);
    free(routes->slots);
    free((void *)routes->services);
    lull__arena_clear(&routes->arena);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int add(lull__routes *routes, lull__route route)
{
    const char *path = route.method.path;
    if (!path || *path != '/')
        return lull__log_errno(-EINVAL, "a method's path must be /package.Service/Method");
    if (routes->count == routes->capacity && grow(routes) < 0)
        return -ENOMEM;
    route.path_size = strlen(path);
    route.is_probe = starts_with(path, "/grpc.health.") || starts_with(path, "/grpc.reflection.");
    uint32_t *slot = find_slot(routes, path, route.path_size);
    if (*slot != LULL__FALLBACK_ROUTE) {
        lull__log(LULL_LOG_ERROR, "%s is served twice", path);
        return -EEXIST;
    }
    *slot = (uint32_t)routes->count;
    routes->items[routes->count++] = route;
    return 0;
}

static int add_methods(lull__routes *routes, lull__route route)
{
    const lull_service *service = route.service;
    const lull_service **services =
        reallocarray((void *)routes->services, routes->n_services + 1, sizeof(lull_service *));
    if (!services)
        return -ENOMEM;
    routes->services = services;
    route.handlers = lull__arena_copy(&routes->arena, route.handlers, service->handlers_size);
    int r = route.handlers ? 0 : -ENOMEM;
    for (; r >= 0 && route.index < service->n_methods; route.index++) {
        route.method = service->methods[route.index];
        r = add(routes, route);
    }
    return r;
}

int lull_server_add_service(lull_server *server, const lull_service *service, const void *handlers,
                            void *arg, lull_executor *where)
{
    int r = service && handlers ? lull__server_check_new(server) : -EINVAL;
    if (r < 0)
        return r;
    lull__routes *routes = &server->routes;
    size_t before = routes->count;
    r = add_methods(
        routes,
        (lull__route){.where = where, .arg = arg, .service = service, .handlers = handlers});
    if (r >= 0)
        r = lull__health_add(server->health, service->name);
    if (r < 0) {
        routes->count = before;
        fill_slots(routes);
        return r;
    }
    routes->services[routes->n_services++] = service;
    return 0;
}

int lull_server_add_raw(lull_server *server, const char *path, lull_call_fn *handler, void *arg,
                        lull_executor *where)
{
    int r = handler ? lull__server_check_new(server) : -EINVAL;
    if (r < 0)
        return r;
    lull__routes *routes = &server->routes;
    lull__route *fallback = &routes->items[LULL__FALLBACK_ROUTE];
    lull__route route = {.method = fallback->method, .where = where, .arg = arg, .raw = handler};
    if (path) {
        route.method.path = lull__arena_copy(&routes->arena, path, strlen(path));
        return route.method.path ? add(routes, route) : -ENOMEM;
    }
    if (fallback->raw) {
        lull__log(LULL_LOG_ERROR, "a server has only one handler for all other methods");
        return -EEXIST;
    }
    *fallback = route;
    return 0;
}

int lull_server_move_method(lull_server *server, const char *path, lull_executor *where)
{
    int r = path ? lull__server_check_new(server) : -EINVAL;
    if (r < 0)
        return r;
    uint32_t index = lull__routes_find(&server->routes, path, strlen(path));
    if (index == LULL__FALLBACK_ROUTE) {
        lull__log(LULL_LOG_ERROR, "cannot move %s: the server has no such method", path);
        return -ENOENT;
    }
    server->routes.items[index].where = where;
    return 0;
}
