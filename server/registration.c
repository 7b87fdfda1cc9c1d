/* A server's entry in a registry: made once it serves, renewed, and removed as its drain begins. */
#include "server/registration.h"

#include <errno.h>
#include <inttypes.h>
#include <lull/discovery.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/options.h"
#include "base/random.h"
#include "executor/sync.h"
#include "net/socket.h"
#include "server/advertise.h"
#include "server/deploy.h"
#include "server/server.h"

#define DEFAULT_TTL LULL__SEC(10)
/* Also how long a lost entry can go unnoticed; a channel outwaits this before it empties. */
#define MAX_RENEWAL_INTERVAL LULL__SEC(3)
enum { RENEWALS_PER_TTL = 3 };

static const lull__registrar *const registrars[LULL__CONSUL + 1] = {
    [LULL__DIR] = &lull__dir_registrar,
#ifdef HAVE_JANSSON
    [LULL__ETCD] = &lull__etcd_registrar,
#endif
#ifdef HAVE_CURL
    [LULL__CONSUL] = &lull__consul_registrar,
#endif
};

/* It only moves forward. WITHDRAWN: every host has been asked once, so the drain can go on. */
typedef enum { WAITING, ANNOUNCED, WITHDRAWING, WITHDRAWN } stage;

typedef struct {
    lull__registry registry;
    const lull__registrar *registrar;
    lull__entry entry;
    _Atomic stage stage;    /* changed under the errand's lock */
    lull__time withdraw_by; /* set before WITHDRAWING */
    max_align_t state[];
} registration;

static registration *owner(lull__errand *errand)
{
    return LULL__CONTAINER(errand, registration, registry.errand);
}

/* ---- On the registry's thread ---- */

static void advance(registration *self, stage next)
{
    lull__errand *errand = &self->registry.errand;
    pthread_mutex_lock(&errand->lock);
    if (self->stage < next)
        self->stage = next;
    pthread_cond_broadcast(&errand->changed);
    pthread_mutex_unlock(&errand->lock);
}

static void wait_during(registration *self, stage current, lull__time deadline)
{
    while (self->stage == current && lull__errand_wait(&self->registry.errand, -1, deadline))
        continue;
}

static void hold(registration *self)
{
    lull__registry *registry = &self->registry;
    lull__time interval = LULL__SEC(self->entry.ttl_seconds) / RENEWALS_PER_TTL;
    lull__time next = lull__now() + LULL__MIN(interval, MAX_RENEWAL_INTERVAL);
    int r = self->registrar->hold(self->state, registry, &self->entry);
    if (r < 0 && self->stage == ANNOUNCED) {
        lull__registry_log_failure(registry, "register at");
        lull__errand_back_off(&registry->errand);
    } else if (r >= 0) {
        registry->errand.failures = 0;
        if (lull__registry_recover(registry) || r > 0)
            lull__log(LULL_LOG_INFO, "registered %s at %s", self->entry.address.text,
                      registry->url.shown.text);
        wait_during(self, ANNOUNCED, next);
    }
}

/* Goes on trying while the drain runs, for as long as the entry could last. */
static void remove_entry(registration *self)
{
    lull__registry *registry = &self->registry;
    lull__time expiry = lull__now() + LULL__SEC(self->entry.ttl_seconds);
    registry->errand.cutoff = LULL__NEVER;
    registry->errand.failures = 0;
    lull__registry_recover(registry);
    /* Any minority of the hosts may hang, and must leave time for one that does not. */
    lull__time budget = LULL__MIN(self->withdraw_by, expiry) - lull__now();
    lull__time hosts = (lull__time)(registry->url.n_endpoints / 2 + 1);
    registry->timeout = hosts > 1 ? budget / hosts : LULL__MAX(budget, LULL__REGISTRY_TIMEOUT);

    while (self->registrar->remove(self->state, registry, &self->entry) < 0) {
        lull__registry_log_failure(registry, "deregister from");
        advance(self, WITHDRAWN);
        registry->timeout = LULL__REGISTRY_TIMEOUT;
        lull__errand_back_off(&registry->errand);
        if (lull__errand_ms_left(&registry->errand, expiry) == 0)
            return;
    }
    lull__log(LULL_LOG_INFO, "deregistered from %s", registry->url.shown.text);
}

static void run(lull__errand *errand)
{
    registration *self = owner(errand);
    bool tried = false;
    wait_during(self, WAITING, LULL__NEVER);
    for (; self->stage == ANNOUNCED && !errand->stopping; tried = true)
        hold(self);
    if (tried && !errand->stopping)
        remove_entry(self);
    advance(self, WITHDRAWN);
    if (self->registrar->close)
        self->registrar->close(self->state);
}

/* ---- The server's hooks ---- */

static int announce(void *arg, lull_duration budget)
{
    registration *self = arg;
    (void)budget;
    advance(self, ANNOUNCED);
    lull__errand_wake(&self->registry.errand);
    return 0;
}

static int withdraw(void *arg, lull_duration budget)
{
    registration *self = arg;
    lull__errand *errand = &self->registry.errand;
    lull__time now = lull__now();
    /* A hook that is still running at the end of its budget would keep the server from being freed.
     */
    self->withdraw_by = lull__after(now, budget.ns - budget.ns / 8);
    /* A request under way gets a moment to end, so that the removal does not overtake it. */
    errand->cutoff = now + LULL__MIN(budget.ns / 8, LULL__REGISTRY_TIMEOUT);
    advance(self, WITHDRAWING);
    lull__errand_wake(errand);

    pthread_mutex_lock(&errand->lock);
    while (self->stage != WITHDRAWN &&
           lull__condition_wait(&errand->changed, &errand->lock, self->withdraw_by))
        continue;
    pthread_mutex_unlock(&errand->lock);
    if (self->stage != WITHDRAWN)
        lull__log(LULL_LOG_WARNING, "%s does not answer: draining without waiting for it",
                  self->registry.url.shown.text);
    return 0;
}

static void release(lull__errand *errand)
{
    registration *self = owner(errand);
    lull__registry_clear(&self->registry);
    free(self);
}

static int clean_up(void *arg)
{
    lull__errand_end(&((registration *)arg)->registry.errand);
    return 0;
}

/* ---- Setting up ---- */

static bool find_listener(lull_server *server, lull__address *ret)
{
    bool found = false;
    int fd;
    for (size_t i = 0; (fd = lull__server_listener_fd(server, i)) >= 0; i++) {
        lull__address address;
        if (lull__socket_local_address(fd, &address) < 0)
            continue;
        if (!found || (ret->any.sa_family == AF_UNIX && address.any.sa_family != AF_UNIX))
            *ret = address;
        found = true;
    }
    return found;
}

static void make_id(lull__entry *entry)
{
    char host[49] = "";
    gethostname(host, sizeof host - 1);
    host[strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-")] = '\0';
    snprintf(entry->id, sizeof entry->id, "%s-%d-%015" PRIx64, *host ? host : "host", (int)getpid(),
             (uint64_t)lull__random_below(INT64_C(1) << 60));
}

static int make_entry(lull__entry *entry, lull_server *server, const lull__url *url,
                      const lull_register_options *options, lull__reason *reason)
{
    lull__time ttl = lull__duration_or(options->ttl, DEFAULT_TTL);
    if (ttl < LULL__SEC(1) || ttl > LULL__SEC(LULL__MAX_TTL_SECONDS)) {
        lull__reason_set(reason, "the ttl must be from 1 s to 1 day");
        return -EINVAL;
    }
    entry->ttl_seconds = url->ttl_seconds ? url->ttl_seconds : (int)((ttl - 1) / LULL__SEC(1) + 1);
    make_id(entry);
    lull__address listener;
    return lull__advertise(&entry->address, url->advertise ? url->advertise : options->advertise,
                           find_listener(server, &listener) ? &listener : NULL, url->scheme,
                           reason);
}

/* Takes over `registry`, whatever the result. */
static int attach(lull_server *server, lull__registry *registry, const lull__entry *entry)
{
    const lull__registrar *registrar = registrars[registry->url.scheme];
    registration *self = calloc(1, sizeof *self + registrar->state_size);
    if (!self) {
        lull__registry_clear(registry);
        return -ENOMEM;
    }
    self->registry = *registry;
    self->registrar = registrar;
    self->entry = *entry;
    int r = lull__errand_start(&self->registry.errand, run, release);
    if (r < 0) {
        release(&self->registry.errand);
        return r;
    }
    r = lull__server_add_cleanup(server, clean_up, self);
    if (r < 0) {
        clean_up(self);
        return r;
    }
    /* In this order, a failure leaves a registration that never does anything. */
    r = lull_server_add_hook(server, LULL_HOOK_WITHDRAW, withdraw, self);
    return r < 0 ? r : lull_server_add_hook(server, LULL_HOOK_ANNOUNCE, announce, self);
}

int lull_server_register(lull_server *server, const char *url, const lull_register_options *options)
{
    lull_register_options chosen;
    int r = url ? lull__server_check_new(server) : -EINVAL;
    if (r >= 0)
        r = lull__options_read(&chosen, sizeof chosen, options);
    if (r < 0)
        return r;

    lull__registry registry;
    lull__entry entry;
    lull__reason reason;
    r = lull__registry_init(&registry, url, &reason);
    if (r >= 0)
        r = make_entry(&entry, server, &registry.url, &chosen, &reason);
    if (r < 0) {
        lull__registry_clear(&registry);
        lull__log(LULL_LOG_ERROR, "cannot register at \"%s\": %s", lull__url_redact(url).text,
                  reason.text);
        return r;
    }
    r = attach(server, &registry, &entry);
    return r < 0 ? lull__log_errno(r, "cannot register at \"%s\"", lull__url_redact(url).text) : 0;
}
