/* Following a service in etcd: list its keys, then watch from the revision of that list. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/follower.h"
#include "discovery/etcd.h"

/* After this much silence the member is asked for a sign of life. */
#define PROBE_INTERVAL LULL__SEC(3)

typedef struct {
    lull__etcd etcd;
    lull_call *watch; /* or NULL */
} watcher;

static int apply(lull__roster *roster, const Lull__Etcdserverpb__Pair *pair, bool deleted)
{
    if (!pair || pair->key.len == 0)
        return 0;
    char *name = strndup((const char *)pair->key.data, pair->key.len);
    if (!name)
        return lull__registry_fail_errno(roster->registry, -ENOMEM, "the list");
    lull__endpoint address;
    int r = 0;
    if (deleted)
        lull__roster_remove(roster, name);
    else
        r = lull__roster_put(roster, name,
                             lull__etcd_decode(pair->value, &address) < 0 ? NULL : address.text,
                             "it is not JSON with an \"Addr\"");
    free(name);
    return r;
}

static void drop_watch(watcher *self)
{
    if (self->watch)
        lull_call_cancel(self->watch);
    lull_call_unref(self->watch);
    self->watch = NULL;
}

static int start_watch(watcher *self, lull__registry *registry,
                       const Lull__Etcdserverpb__Span *span, int64_t revision)
{
    Lull__Etcdserverpb__WatchOrder__Start start = LULL__ETCDSERVERPB__WATCH_ORDER__START__INIT;
    start.key = span->key;
    start.end = span->end;
    start.revision = revision;
    Lull__Etcdserverpb__WatchOrder order = LULL__ETCDSERVERPB__WATCH_ORDER__INIT;
    order.start = &start;
    int r =
        lull__etcd_open(&self->etcd, registry, lull__etcdserverpb_watch_watch_method, &self->watch);
    if (r < 0)
        return r;
    r = lull__etcdserverpb_watch_watch_send_request(self->watch, &order, LULL_NOWAIT);
    return r < 0 ? lull__registry_fail_errno(registry, r, "cannot start the watch") : 0;
}

static int list_and_watch(watcher *self, lull__registry *registry, lull__roster *roster)
{
    lull__etcd_key first = lull__etcd_entry_key(&registry->url, "");
    lull__etcd_key end = lull__etcd_end_key(&registry->url);
    Lull__Etcdserverpb__Span span = LULL__ETCDSERVERPB__SPAN__INIT;
    span.key = lull__etcd_bytes(first.text);
    span.end = lull__etcd_bytes(end.text);
    lull_call *call;
    int r = lull__etcd_call(&self->etcd, registry, lull__etcdserverpb_kv_range_method, &span.base,
                            &call);
    if (r < 0)
        return r;

    const Lull__Etcdserverpb__Listing *listing = lull__etcdserverpb_kv_range_response(call);
    int64_t revision = listing->header ? listing->header->revision : 0;
    lull__roster_doubt(roster);
    for (size_t i = 0; r >= 0 && i < listing->n_pairs; i++)
        r = apply(roster, listing->pairs[i], false);
    lull_call_unref(call);
    if (r < 0)
        return r;
    if (revision <= 0 || revision == INT64_MAX)
        return lull__registry_fail(registry, -EPROTO, "the list has no revision");
    lull__roster_sweep(roster);
    return start_watch(self, registry, &span, revision + 1);
}

/* 1 for a message; -EAGAIN at the deadline. */
static int receive(watcher *self, lull__errand *errand, lull__time timeout,
                   const Lull__Etcdserverpb__Changes **ret)
{
    lull__time deadline = lull__now() + timeout;
    int r;
    do
        r = lull__etcdserverpb_watch_watch_recv_response(self->watch, ret, LULL_NOWAIT);
    while (r == -EAGAIN && lull__errand_wait(errand, -1, deadline));
    return r;
}

static int take_changes(watcher *self, lull__registry *registry, lull__roster *roster)
{
    const Lull__Etcdserverpb__Changes *news;
    int r = receive(self, &registry->errand, PROBE_INTERVAL, &news);
    if (r == -EAGAIN) {
        Lull__Etcdserverpb__Done progress = LULL__ETCDSERVERPB__DONE__INIT;
        Lull__Etcdserverpb__WatchOrder order = LULL__ETCDSERVERPB__WATCH_ORDER__INIT;
        order.ask_progress = &progress;
        lull__etcdserverpb_watch_watch_send_request(self->watch, &order, LULL_NOWAIT);
        r = receive(self, &registry->errand, registry->timeout, &news);
    }
    if (r <= 0) {
        r = lull__etcd_give_up(&self->etcd, registry, self->watch);
        self->watch = NULL;
        return r;
    }
    if (news->cancelled) /* without a reason if the revision was compacted away */
        return lull__registry_fail(registry, -ECANCELED, "etcd ended the watch: %.200s",
                                   *news->cancel_reason ? news->cancel_reason : "it fell behind");
    for (size_t i = 0; r >= 0 && i < news->n_changes; i++)
        r = apply(roster, news->changes[i]->pair, news->changes[i]->deleted);
    return r;
}

static int update(void *state, lull__registry *registry, lull__roster *roster)
{
    watcher *self = state;
    int r = (self->watch ? take_changes : list_and_watch)(self, registry, roster);
    if (r < 0)
        drop_watch(self);
    return r;
}

static void close_watcher(void *state)
{
    drop_watch(state);
    lull__etcd_close(&((watcher *)state)->etcd);
}

const lull__follower lull__etcd_follower = {sizeof(watcher), update, close_watcher};
