/* gRPC's health service: Check and Watch. */
#include "server/health.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/log.h"
#include "grpc/health/v1/health.lull.h"

#define STATUS(name) LULL__GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__##name

/* For a probe that restarts the process, which a drain must not set off. */
#define LIVENESS "liveness"

typedef Lull__Grpc__Health__V1__HealthCheckRequest health_request;
typedef Lull__Grpc__Health__V1__HealthCheckResponse health_response;
typedef Lull__Grpc__Health__V1__HealthCheckResponse__ServingStatus health_status;

/* A name that has a status, or is watched. */
typedef struct {
    const char *name;
    health_status status;
    lull__list watches;
    lull__list node;
    char text[];
} entry;

typedef struct {
    lull__list node;
    lull__health *health;
    entry *entry;
    lull_call *call;
    health_status sent;
} watch;

struct lull__health {
    pthread_mutex_t lock;
    void *by_name;
    lull__list entries;
    bool withdrawn;
};

/* ---- The table, under the lock ---- */

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const entry *)left)->name, ((const entry *)right)->name);
}

static entry *find(lull__health *health, const char *name)
{
    entry **found = tfind(&(entry){.name = name}, &health->by_name, compare_names);
    return found ? *found : NULL;
}

static entry *find_or_add(lull__health *health, const char *name)
{
    entry *self = find(health, name);
    if (self)
        return self;
    size_t size = strlen(name) + 1;
    self = malloc(sizeof *self + size);
    if (!self)
        return NULL;
    self->name = memcpy(self->text, name, size);
    self->status = STATUS(SERVICE_UNKNOWN);
    lull__list_init(&self->watches);
    if (!tsearch(self, &health->by_name, compare_names)) {
        free(self);
        return NULL;
    }
    lull__list_append(&health->entries, &self->node);
    return self;
}

/* Names that only a client brought up take no memory once it stops watching. */
static void forget_if_unused(lull__health *health, entry *self)
{
    if (self->status != STATUS(SERVICE_UNKNOWN) || !lull__list_is_empty(&self->watches))
        return;
    tdelete(self, &health->by_name, compare_names);
    lull__list_remove(&self->node);
    free(self);
}

/* The lock keeps the calls alive. */
static void wake_watches(entry *self)
{
    LULL__LIST_FOREACH (node, &self->watches)
        lull_call_wake(LULL__CONTAINER(node, watch, node)->call);
}

/* ---- The service ---- */

static health_status status_of(lull__health *health, const char *name)
{
    pthread_mutex_lock(&health->lock);
    const entry *found = find(health, name);
    health_status status = found ? found->status : STATUS(SERVICE_UNKNOWN);
    if (status == STATUS(SERVING) && health->withdrawn && strcmp(name, LIVENESS) != 0)
        status = STATUS(NOT_SERVING);
    pthread_mutex_unlock(&health->lock);
    return status;
}

static int store(lull__health *health, const char *name, bool serving, bool replace)
{
    pthread_mutex_lock(&health->lock);
    entry *found = find_or_add(health, name);
    if (found && (replace || found->status == STATUS(SERVICE_UNKNOWN))) {
        found->status = serving ? STATUS(SERVING) : STATUS(NOT_SERVING);
        wake_watches(found);
    }
    pthread_mutex_unlock(&health->lock);
    return found ? 0 : -ENOMEM;
}

static void on_check(lull_call *call, const health_request *request, void *health)
{
    health_response response = LULL__GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = status_of(health, request->service);
    if (response.status == STATUS(SERVICE_UNKNOWN))
        lull_call_finish(call, LULL_NOT_FOUND, "unknown service");
    else
        lull__grpc_health_v1_health_check_reply(call, &response);
}

/* A client that is behind gets only the latest status, once it has caught up. */
static void update_watch(lull_call *call, void *arg)
{
    watch *self = arg;
    bool leaving = lull_call_draining(call);
    health_response response = LULL__GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = status_of(self->health, self->entry->name);
    int r = 0;
    if (response.status != self->sent)
        r = lull__grpc_health_v1_health_watch_send_response(call, &response, LULL_NOWAIT);
    if (r == 0)
        self->sent = response.status;

    if (leaving)
        lull_call_finish(call, LULL_UNAVAILABLE, "the server is leaving");
    else if (r < 0 && r != -EAGAIN)
        lull_call_finish(call, LULL_INTERNAL, "cannot send the status: %s", strerror(-r));
}

static void free_watch(lull_call *call, void *arg)
{
    (void)call;
    watch *self = arg;
    pthread_mutex_lock(&self->health->lock);
    lull__list_remove(&self->node);
    forget_if_unused(self->health, self->entry);
    pthread_mutex_unlock(&self->health->lock);
    free(self);
}

static watch *new_watch(lull__health *health, lull_call *call, const char *name)
{
    watch *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    pthread_mutex_lock(&health->lock);
    *self = (watch){.health = health, .entry = find_or_add(health, name), .call = call};
    if (self->entry)
        lull__list_append(&self->entry->watches, &self->node);
    pthread_mutex_unlock(&health->lock);
    if (self->entry)
        return self;
    free(self);
    return NULL;
}

static void on_watch(lull_call *call, const health_request *request, void *health)
{
    static const lull_watcher watcher = {sizeof watcher, .ready = update_watch,
                                         .drain = update_watch, .closed = free_watch};
    watch *self = new_watch(health, call, request->service);
    if (self && lull_call_watch(call, &watcher, self) >= 0)
        return;
    if (self)
        free_watch(call, self);
    lull_call_finish(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
}

int lull__health_new(lull__health **ret)
{
    lull__health *health = malloc(sizeof *health);
    if (!health)
        return -ENOMEM;
    *health = (lull__health){.lock = PTHREAD_MUTEX_INITIALIZER};
    lull__list_init(&health->entries);
    if (lull__health_add(health, "") < 0 || lull__health_add(health, LIVENESS) < 0) {
        lull__health_free(health);
        return -ENOMEM;
    }
    *ret = health;
    return 0;
}

void lull__health_free(lull__health *health)
{
    if (!health)
        return;
    tdestroy(health->by_name, free);
    pthread_mutex_destroy(&health->lock);
    free(health);
}

int lull__health_add(lull__health *health, const char *service)
{
    return store(health, service, true, false);
}

int lull__health_set(lull__health *health, const char *service, bool serving)
{
    return store(health, service, serving, true);
}

void lull__health_withdraw(lull__health *health)
{
    pthread_mutex_lock(&health->lock);
    health->withdrawn = true;
    LULL__LIST_FOREACH (node, &health->entries)
        wake_watches(LULL__CONTAINER(node, entry, node));
    pthread_mutex_unlock(&health->lock);
}

bool lull__health_is_serving(lull__health *health, const char *service)
{
    return status_of(health, service) == STATUS(SERVING);
}

int lull__health_serve(lull__health *health, lull_server *server)
{
    static const lull__grpc_health_v1_health_handlers handlers = {on_check, on_watch};
    return lull__grpc_health_v1_health_serve(server, &handlers, health, LULL_ON_LOOP);
}
