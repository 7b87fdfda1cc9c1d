/* The inside of a server, shared by the files of this folder.
 *
 * The control loop has the listeners and runs the drain. Each of the loops that serve calls has a
 * shard: its connections and its counters. Once a server has started, its set-up never changes. */
#pragma once

#include <errno.h>
#include <lull/server.h>

#include "call/call.h"
#include "net/listener.h"
#include "server/deploy.h"
#include "server/drain.h"
#include "server/health.h"
#include "server/hooks.h"
#include "server/reflection.h"
#include "server/routes.h"
#include "server/settings.h"
#include "server/shard.h"

typedef struct lull__door {
    struct lull__door *next;
    lull_server *server;
    lull__listener *listener; /* NULL once it is closed */
    lull_tls *tls;
    lull__address_text name;
} lull__door;

typedef struct lull__cleanup {
    struct lull__cleanup *next;
    int (*run)(void *arg);
    void *arg;
} lull__cleanup;

struct lull_server { /* NOLINT(clang-analyzer-optin.performance.Padding): apart on purpose */
    lull__settings settings;
    lull__call_owner owner;
    lull__connection_config connection_config;
    lull__routes routes;
    lull_executor *control, *loops, *workers;
    bool owns_loops;
    lull__shard *shards;
    size_t n_shards;
    lull__door *doors;
    lull__server_hooks hooks;
    lull__cleanup *cleanups;
    lull__deploy *deploy;
    lull__health *health;
    lull__reflection *reflection;
    int start_error;

    _Atomic lull_phase phase;
    _Atomic lull__time drain_began_at; /* LULL__NEVER until then */

    /* Written while it serves, so kept apart from what every call reads. Whoever counts in one of
     * the first three keeps the server from being freed. */
    alignas(LULL__CACHE_LINE_BYTES) atomic_size_t connections_open;
    atomic_size_t handlers_away, orders_posted;
    atomic_uint_least64_t connections_accepted, connections_refused, connections_dismissed;
    lull__drain drain;
};

/* 0 if the server can still be set up. */
static inline int lull__server_check_new(lull_server *server)
{
    if (!server)
        return -EINVAL;
    return server->phase == LULL_PHASE_NEW ? 0 : -EBUSY;
}

/* Has lull_server_free() call `cleanup` first. One that returns an error, which is -EBUSY, is
 * called again by the next lull_server_free(). */
int lull__server_add_cleanup(lull_server *server, int (*cleanup)(void *arg), void *arg);

/* ---- doors.c: the listeners ---- */

/* Before the control loop runs. A failure is logged. */
int lull__doors_listen(lull_server *server);
int lull__doors_open(lull_server *server);

/* On the control loop. With `sweep`, the connections that wait are accepted first. */
void lull__doors_announce(const lull_server *server);
void lull__doors_steer_away(lull_server *server);
void lull__doors_close(lull_server *server, bool sweep);

void lull__doors_free(lull_server *server);

/* ---- dispatch.c: what a server does for its calls ---- */

lull_call *lull__dispatch_new_call(lull__connection *connection);
bool lull__dispatch_route(lull_call *call, const char *path, size_t size);
void lull__dispatch_start(lull_call *call);
void lull__dispatch_closed(lull_call *call);
