/* The resolver for "dns:[//name-server/]host[:port]", and for a target with no scheme. */
#include "client/dns.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/backoff.h"
#include "client/lookup.h"
#include "executor/loop.h"

enum { NAME_SERVER_PORT = 53 };
/* A lost connection brings the next look-up forward. The refresh finds added servers. */
#define MIN_INTERVAL LULL__SEC(1)
#define REFRESH_INTERVAL LULL__SEC(30)
static const lull__backoff AFTER_FAILURES = {MIN_INTERVAL, REFRESH_INTERVAL,
                                             LULL__BACKOFF_MULTIPLIER};

typedef struct {
    lull__resolver base;
    char host[LULL__MAX_HOST_BYTES];
    int port;
    lull__address literal, name_server; /* each has size 0 if there is none */
    lull__lookup *lookup;
    lull__alarm alarm;
    lull__time asked_at; /* 0 before the first time */
    unsigned failures;
    char authority[];
} dns_resolver;

static void fail(dns_resolver *dns, const char *why)
{
    lull__reason reason;
    lull__reason_set(&reason, "cannot resolve \"%.150s\": %s", dns->host, why);
    if (!dns->failures++)
        lull__log(LULL_LOG_WARNING, "%s", reason.text);
    lull__alarm_set(&dns->alarm,
                    dns->asked_at + lull__backoff_wait(&AFTER_FAILURES, dns->failures));
    lull__resolver_report_failure(&dns->base, reason.text);
}

static void on_answer(void *arg, lull__address *addresses, size_t count, const char *failure)
{
    dns_resolver *dns = arg;
    dns->lookup = NULL;
    if (failure) {
        fail(dns, failure);
        return;
    }
    for (size_t i = 0; i < count; i++)
        lull__address_set_port(&addresses[i], dns->port);
    dns->failures = 0;
    lull__alarm_set(&dns->alarm, dns->asked_at + REFRESH_INTERVAL);
    lull__resolver_report(&dns->base, addresses, count);
}

static void look_up(lull__alarm *alarm)
{
    dns_resolver *dns = LULL__CONTAINER(alarm, dns_resolver, alarm);
    dns->asked_at = lull__loop_now(dns->base.loop);
    int r = lull__lookup_start(&dns->lookup, dns->base.loop, dns->host,
                               dns->name_server.size ? &dns->name_server : NULL, on_answer, dns);
    char text[128];
    if (r < 0)
        fail(dns, strerror_r(-r, text, sizeof text));
}

static void resolve(lull__resolver *resolver)
{
    dns_resolver *dns = (dns_resolver *)resolver;
    if (dns->literal.size) {
        if (!resolver->is_heard)
            lull__resolver_report(resolver, &dns->literal, 1);
    } else if (!dns->asked_at) {
        lull__alarm_init(&dns->alarm, resolver->loop, look_up);
        look_up(&dns->alarm);
    } else if (!dns->lookup && !dns->failures) {
        lull__alarm_set(&dns->alarm, dns->asked_at + MIN_INTERVAL);
    }
}

static void dns_free(lull__resolver *resolver)
{
    dns_resolver *dns = (dns_resolver *)resolver;
    lull__lookup_cancel(dns->lookup);
    if (dns->asked_at)
        lull__alarm_set(&dns->alarm, LULL__NEVER);
    free(dns);
}

/* Returns the "host:port" of the target, or NULL. */
static const char *read_name_server(lull__address *ret, const char *target, lull__reason *reason)
{
    if (strncmp(target, "dns:", strlen("dns:")) != 0)
        return target;
    const char *rest = target + strlen("dns:");
    if (strncmp(rest, "//", 2) != 0)
        return rest + (*rest == '/');
    rest += 2;
    const char *slash = strchr(rest, '/');
    lull__address_text server;
    if (!slash || (size_t)(slash - rest) >= sizeof server.text) {
        lull__reason_set(reason, "it is not of the form dns:///host:port");
        return NULL;
    }
    snprintf(server.text, sizeof server.text, "%.*s", (int)(slash - rest), rest);
    if (slash > rest && lull__address_parse(ret, server.text, NAME_SERVER_PORT, reason) < 0)
        return NULL;
    return slash + 1;
}

static int read_host(dns_resolver *dns, const char *text, lull__reason *reason)
{
    static const char in_names[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    dns->port = lull__address_split(text, LULL__DEFAULT_PORT, dns->host, sizeof dns->host, reason);
    if (dns->port < 0)
        return -EINVAL;
    if (!*dns->host || !dns->port) {
        lull__reason_set(reason, "%s", dns->port ? "it has no host" : "its port is 0");
        return -EINVAL;
    }
    int r = lull__address_parse(&dns->literal, text, LULL__DEFAULT_PORT, reason);
    if (r != -ENOENT)
        return r;
    lull__reason_set(reason, "\"%.150s\" is not a host name", dns->host);
    return dns->host[strspn(dns->host, in_names)] ? -EINVAL : 0;
}

static int create(lull__resolver **ret, const char *target, lull__reason *reason)
{
    lull__address name_server = {.size = 0};
    const char *text = read_name_server(&name_server, target, reason);
    if (!text)
        return -EINVAL;
    size_t size = strlen(text) + 1;
    dns_resolver *dns = calloc(1, sizeof *dns + size);
    if (!dns)
        return -ENOMEM;
    dns->name_server = name_server;
    dns->base.authority = memcpy(dns->authority, text, size);
    int r = read_host(dns, text, reason);
    if (r < 0) {
        free(dns);
        return r;
    }
    *ret = &dns->base;
    return 0;
}

const lull__resolver_kind lull__dns_resolver = {
    .scheme = "dns", .create = create, .resolve = resolve, .free = dns_free};
