/* One look-up of a host name, through libevent's evdns.
 *
 * evdns finishes even a cancelled request in a later callback, and touches its base after that. So
 * a look-up owns its base, outlives its user, and ends in a task, outside of libevent. */
#include "client/lookup.h"

#include <errno.h>
#include <event2/dns.h>
#include <event2/util.h>
#include <stdlib.h>
#include <string.h>

#include "executor/loop.h"

struct lull__lookup {
    lull_executor *loop;
    struct evdns_base *base;
    struct evdns_getaddrinfo_request *request; /* while it can be cancelled */
    lull__resource resource;
    lull__task finish, one_more_turn;
    lull__lookup_fn *done;
    void *arg;
    bool is_answered;
    int error;
    struct evutil_addrinfo *found;
};

static void deliver(const lull__lookup *lookup)
{
    size_t count = 0;
    for (const struct evutil_addrinfo *entry = lookup->found; entry; entry = entry->ai_next)
        count++;
    lull__address *addresses = count ? calloc(count, sizeof *addresses) : NULL;
    if (!addresses) {
        int error = count ? EVUTIL_EAI_MEMORY : lookup->error;
        lookup->done(lookup->arg, NULL, 0, evutil_gai_strerror(error ? error : EVUTIL_EAI_NODATA));
        return;
    }
    lull__address *next = addresses;
    for (const struct evutil_addrinfo *entry = lookup->found; entry; entry = entry->ai_next) {
        memcpy(&next->storage, entry->ai_addr, entry->ai_addrlen);
        (next++)->size = entry->ai_addrlen;
    }
    lookup->done(lookup->arg, addresses, count, NULL);
    free(addresses);
}

static void finish(lull__task *task, int status)
{
    (void)status;
    lull__lookup *lookup = LULL__CONTAINER(task, lull__lookup, finish);
    lull__list_remove(&lookup->resource.link);
    if (lookup->done)
        deliver(lookup);
    if (lookup->found)
        evutil_freeaddrinfo(lookup->found);
    evdns_base_free(lookup->base, 0);
    free(lookup);
}

static void on_answer(int error, struct evutil_addrinfo *found, void *arg)
{
    lull__lookup *lookup = arg;
    lookup->request = NULL;
    lookup->is_answered = true;
    lookup->error = error;
    lookup->found = found;
    lull__executor_post(lookup->loop, &lookup->finish); /* a loop that polls accepts tasks */
}

static void stop_asking(lull__lookup *lookup)
{
    struct evdns_getaddrinfo_request *request = lookup->request;
    lookup->request = NULL;
    if (request)
        evdns_getaddrinfo_cancel(request);
}

static void do_nothing(lull__task *task, int status)
{
    (void)task, (void)status;
}

/* A pending task makes the loop poll once more, and so run evdns's last callback. */
static void on_loop_shutdown(lull__resource *resource)
{
    lull__lookup *lookup = LULL__CONTAINER(resource, lull__lookup, resource);
    if (!lookup->is_answered)
        lull__loop_defer(lookup->loop, &lookup->one_more_turn);
    stop_asking(lookup);
}

static struct evdns_base *base_new(lull_executor *loop, const lull__address *name_server)
{
    struct evdns_base *base = evdns_base_new(lull__loop_event_base(loop), 0);
    if (!base)
        return NULL;
    /* Some name servers do not echo a name's case, and the system's resolver does not ask it. */
    evdns_base_set_option(base, "randomize-case:", "0");
    if (name_server) {
        evdns_base_nameserver_sockaddr_add(base, &name_server->any, name_server->size, 0);
    } else {
        /* Either file may be missing, and then evdns has defaults. */
        evdns_base_resolv_conf_parse(
            base, DNS_OPTION_SEARCH | DNS_OPTION_NAMESERVERS | DNS_OPTION_MISC, "/etc/resolv.conf");
        evdns_base_load_hosts(base, "/etc/hosts");
    }
    return base;
}

int lull__lookup_start(lull__lookup **ret, lull_executor *loop, const char *host,
                       const lull__address *name_server, lull__lookup_fn *done, void *arg)
{
    lull__lookup *lookup = malloc(sizeof *lookup);
    if (!lookup)
        return -ENOMEM;
    *lookup = (lull__lookup){.loop = loop,
                             .base = base_new(loop, name_server),
                             .resource.close = on_loop_shutdown,
                             .finish.run = finish,
                             .one_more_turn.run = do_nothing,
                             .done = done,
                             .arg = arg};
    /* With no socket to a name server, a request would wait for ever. */
    int r = !lookup->base                                 ? -ENOMEM
            : !evdns_base_count_nameservers(lookup->base) ? -ENETUNREACH
                                                          : 0;
    if (r >= 0)
        r = lull__loop_register(loop, &lookup->resource);
    if (r < 0) {
        if (lookup->base)
            evdns_base_free(lookup->base, 0);
        free(lookup);
        return r;
    }
    const struct evutil_addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_protocol = IPPROTO_TCP};
    lookup->request = evdns_getaddrinfo(lookup->base, host, NULL, &hints, on_answer, lookup);
    *ret = lookup;
    return 0;
}

void lull__lookup_cancel(lull__lookup *lookup)
{
    if (!lookup)
        return;
    lookup->done = NULL;
    stop_asking(lookup);
}
