/* The resolver for registries: a thread follows the registry, and mails each list to the loop. */
#include "client/follower.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/macros.h"
#include "executor/loop.h"

/* A registry that was restarted or frozen lists nobody until the servers have registered again. */
#define EMPTY_LIST_DELAY LULL__SEC(5)
/* Only after this long without a failure does the back-off start afresh. */
#define SETTLING_TIME LULL__SEC(5)
#define RETRY_DELAY LULL__MS(250) /* after a shortage of memory or descriptors */

static const lull__follower *const followers[LULL__CONSUL + 1] = {
    [LULL__DIR] = &lull__dir_follower,
#ifdef HAVE_JANSSON
    [LULL__ETCD] = &lull__etcd_follower,
#endif
#ifdef HAVE_CURL
    [LULL__CONSUL] = &lull__consul_follower,
#endif
};

typedef struct {
    lull__address *addresses; /* NULL without a new list */
    size_t count;
    lull__reason failure; /* empty, or later than the list */
    bool last;            /* the thread is ending */
} letter;

typedef struct {
    lull__resolver base;
    char authority[256];
    lull__registry registry;
    const lull__follower *follower;
    void *state;
    int mail_fd;
    letter mail; /* under the errand's lock */

    /* These belong to the loop. */
    lull__watch *watch; /* NULL until the thread runs */
    lull__alarm retry, report;
    lull__address *addresses; /* the newest list */
    size_t count;
    bool has_reported_some;
    lull__resource ending;
} resolver;

static resolver *owner(lull__errand *errand)
{
    return LULL__CONTAINER(errand, resolver, registry.errand);
}

static void release(lull__errand *errand)
{
    resolver *self = owner(errand);
    if (self->mail_fd >= 0)
        close(self->mail_fd);
    lull__registry_clear(&self->registry);
    free(self->mail.addresses);
    free(self->addresses);
    free(self->state);
    free(self);
}

/* ---- On the registry's thread ---- */

static void post(resolver *self, letter news)
{
    pthread_mutex_lock(&self->registry.errand.lock);
    if (news.addresses) {
        free(self->mail.addresses);
    } else {
        news.addresses = self->mail.addresses;
        news.count = self->mail.count;
    }
    self->mail = news;
    pthread_mutex_unlock(&self->registry.errand.lock);
    eventfd_write(self->mail_fd, 1);
}

static int post_changes(resolver *self, lull__roster *roster)
{
    if (lull__registry_recover(&self->registry)) {
        lull__log(LULL_LOG_INFO, "following %s again", self->registry.url.shown.text);
        roster->changed = true;
    }
    lull__roster_look_up(roster);
    if (!roster->changed)
        return 0;
    lull__address *addresses;
    ssize_t count = lull__roster_collect(roster, &addresses);
    if (count < 0)
        return (int)count;
    post(self, (letter){.addresses = addresses, .count = (size_t)count});
    return 0;
}

static void run(lull__errand *errand)
{
    resolver *self = owner(errand);
    lull__registry *registry = &self->registry;
    lull__time failed_at = 0;
    lull__roster roster;
    lull__roster_init(&roster, registry);
    while (!errand->stopping) {
        if (self->follower->update(self->state, registry, &roster) >= 0 &&
            post_changes(self, &roster) >= 0)
            continue;
        lull__registry_log_failure(registry, "follow");
        post(self, (letter){.failure = registry->failure});
        if (lull__now() - failed_at > SETTLING_TIME)
            errand->failures = 0;
        lull__errand_back_off(errand);
        failed_at = lull__now();
    }
    self->follower->close(self->state);
    lull__roster_clear(&roster);
    post(self, (letter){.last = true});
}

/* ---- On the loop ---- */

static void report_list(lull__alarm *alarm)
{
    resolver *self = LULL__CONTAINER(alarm, resolver, report);
    int r = lull__resolver_report(&self->base, self->addresses, self->count);
    self->has_reported_some = self->count > 0;
    lull__alarm_set(alarm, r < 0 ? lull__loop_now(self->base.loop) + RETRY_DELAY : LULL__NEVER);
}

static void take_list(resolver *self, const letter *news)
{
    bool is_delayed = self->count == 0 && self->report.when != LULL__NEVER;
    free(self->addresses);
    self->addresses = news->addresses;
    self->count = news->count;
    if (self->count > 0 || !self->has_reported_some)
        report_list(&self->report);
    else if (!is_delayed)
        lull__alarm_set(&self->report, lull__loop_now(self->base.loop) + EMPTY_LIST_DELAY);
}

static void report_failure(resolver *self, const char *why)
{
    char text[2 * sizeof(lull__reason) + 32];
    snprintf(text, sizeof text, "cannot follow %s: %s", self->registry.url.shown.text, why);
    if (self->count == 0)
        lull__alarm_set(&self->report, LULL__NEVER);
    lull__resolver_report_failure(&self->base, text);
}

static void end(lull__resource *resource)
{
    resolver *self = LULL__CONTAINER(resource, resolver, ending);
    lull__watch_free(self->watch);
    lull__errand_end(&self->registry.errand);
}

static void read_mail(void *arg, unsigned events)
{
    resolver *self = arg;
    lull__errand *errand = &self->registry.errand;
    eventfd_t count;
    (void)events;
    eventfd_read(self->mail_fd, &count);
    pthread_mutex_lock(&errand->lock);
    letter news = self->mail;
    self->mail = (letter){0};
    pthread_mutex_unlock(&errand->lock);

    if (news.addresses && !errand->stopping)
        take_list(self, &news);
    else
        free(news.addresses);
    if (news.failure.text[0] && !errand->stopping)
        report_failure(self, news.failure.text);
    if (news.last) {
        lull__list_remove(&self->ending.link);
        end(&self->ending);
    }
}

static void start(lull__alarm *alarm)
{
    resolver *self = LULL__CONTAINER(alarm, resolver, retry);
    if (self->mail_fd < 0)
        self->mail_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int r = self->mail_fd < 0
                ? -errno
                : lull__watch_new(&self->watch, self->base.loop, self->mail_fd, read_mail, self);
    if (r >= 0)
        r = lull__watch_set(self->watch, LULL__READABLE);
    if (r >= 0)
        r = lull__errand_start(&self->registry.errand, run, release);
    if (r >= 0)
        return;
    lull__watch_free(self->watch);
    self->watch = NULL;
    lull__alarm_set(&self->retry, lull__loop_now(self->base.loop) + RETRY_DELAY);
    lull__registry_fail_errno(&self->registry, r, "cannot start");
    report_failure(self, self->registry.failure.text);
}

static void resolve(lull__resolver *base)
{
    resolver *self = (resolver *)base;
    if (self->retry.loop)
        return;
    lull__alarm_init(&self->retry, base->loop, start);
    lull__alarm_init(&self->report, base->loop, report_list);
    start(&self->retry);
}

static void stop(lull__resolver *base)
{
    resolver *self = (resolver *)base;
    if (self->retry.loop) {
        lull__alarm_set(&self->retry, LULL__NEVER);
        lull__alarm_set(&self->report, LULL__NEVER);
    }
    if (!self->watch) {
        release(&self->registry.errand);
        return;
    }
    /* The loop goes on until the thread's last letter, and waits for it only to shut down. */
    lull__errand_stop(&self->registry.errand);
    self->ending.close = end;
    if (lull__loop_register(base->loop, &self->ending) < 0)
        end(&self->ending);
}

/* ---- Any thread ---- */

/* The last part of the service's path, made fit to be a host's name. */
static void set_authority(resolver *self)
{
    const char *service = self->registry.url.service;
    const char *slash = strrchr(service, '/');
    snprintf(self->authority, sizeof self->authority, "%s",
             slash && slash[1] ? slash + 1 : service);
    for (char *c = self->authority; *c; c++)
        if (!isascii(*c) || (!isalnum(*c) && !strchr("._", *c)))
            *c = '-';
    self->base.authority = self->authority;
}

static int create(lull__resolver **ret, const char *target, lull__reason *reason)
{
    lull__reason_set(reason, LULL__OUT_OF_MEMORY);
    resolver *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->mail_fd = -1;
    int r = lull__registry_init(&self->registry, target, reason);
    if (r >= 0) {
        self->follower = followers[self->registry.url.scheme];
        self->state = calloc(1, self->follower->state_size);
        r = self->state ? 0 : -ENOMEM;
    }
    if (r < 0) {
        release(&self->registry.errand);
        return r == -ENOMEM ? r : -EINVAL;
    }
    set_authority(self);
    *ret = &self->base;
    return 0;
}

#define KIND(name)                                                                              \
    {                                                                                           \
        .scheme = name, .is_registry = true, .create = create, .resolve = resolve, .free = stop \
    }

const lull__resolver_kind lull__dir_resolver = KIND("dir");
const lull__resolver_kind lull__etcd_resolver = KIND("etcd");
const lull__resolver_kind lull__consul_resolver = KIND("consul");
