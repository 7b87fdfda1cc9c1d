/* Which backends a channel connects to, and which gets each call.
 *
 * Round-robin connects to all of them. Pick-first connects when a call needs it, to one after
 * another, and keeps the first that is ready. Either way calls go to the ready ones in turn. */
#include "client/balancer.h"

#include <errno.h>
#include <search.h>
#include <string.h>

#include "client/channel.h"
#include "client/link.h"

/* How long pick-first gives an address before it also tries the next: RFC 8305 section 5. */
#define STAGGER LULL__MS(250)

#define BACKEND(node) LULL__CONTAINER(node, lull__backend, in_list)

static bool is_failing(const lull__balancer *balancer)
{
    return balancer->has_report && balancer->n_failed == balancer->n_backends;
}

static void ask_resolver(lull__balancer *balancer)
{
    lull__resolver *resolver = balancer->channel->resolver;
    if (lull_executor_state(resolver->loop) < LULL_SHUTTING_DOWN)
        resolver->kind->resolve(resolver);
}

/* ---- Pick-first ---- */

static void try_next_address(lull__balancer *balancer)
{
    if (!balancer->is_seeking)
        return;
    LULL__LIST_FOREACH (node, &balancer->backends) {
        if (BACKEND(node)->state == LULL__BACKEND_IDLE) {
            lull__backend_connect(BACKEND(node));
            lull__alarm_set(&balancer->stagger, lull__loop_now(balancer->channel->loop) + STAGGER);
            return;
        }
    }
}

static void on_stagger(lull__alarm *alarm)
{
    try_next_address(LULL__CONTAINER(alarm, lull__balancer, stagger));
}

static void seek_if_needed(lull__balancer *balancer)
{
    if (balancer->spreads || balancer->is_seeking || balancer->n_ready ||
        lull__list_is_empty(&balancer->queue))
        return;
    balancer->is_seeking = true;
    try_next_address(balancer);
}

static void settle_on(lull__balancer *balancer, const lull__backend *chosen)
{
    balancer->is_seeking = false;
    lull__alarm_set(&balancer->stagger, LULL__NEVER);
    LULL__LIST_FOREACH (node, &balancer->backends)
        if (BACKEND(node) != chosen)
            lull__backend_reset(BACKEND(node));
}

/* ---- Calls ---- */

/* Constant time on average: a full backend leaves the turns until it tells of room. */
static lull__link *next_in_turn(lull__balancer *balancer)
{
    while (!lull__list_is_empty(&balancer->turns)) {
        lull__backend *backend = LULL__CONTAINER(balancer->turns.next, lull__backend, in_turns);
        lull__list_remove(&backend->in_turns);
        if (lull__connection_has_room(&backend->link->connection)) {
            lull__list_append(&balancer->turns, &backend->in_turns);
            return backend->link;
        }
    }
    return NULL;
}

static bool attach(lull__balancer *balancer, lull__request *request)
{
    lull__link *link = next_in_turn(balancer);
    if (link && link->id == request->rejected_by)
        link = next_in_turn(balancer);
    if (!link)
        return false;
    lull__list_remove(&request->in_queue);
    link->was_busy = true;
    request->link_id = link->id;
    lull__call_attach(&request->call, &link->connection, request->attempts_seen);
    return true;
}

static void attach_queued(lull__balancer *balancer)
{
    while (!lull__list_is_empty(&balancer->queue) &&
           attach(balancer, LULL__CONTAINER(balancer->queue.next, lull__request, in_queue)))
        continue;
}

static void on_batch(lull__alarm *alarm)
{
    attach_queued(LULL__CONTAINER(alarm, lull__balancer, batch));
}

void lull__balancer_send(lull__balancer *balancer, lull__request *request)
{
    if (!balancer->channel->resolver->is_heard)
        ask_resolver(balancer);
    /* Dealt out as they come, the calls of one turn of the loop would cost a write each. */
    if (balancer->n_ready > 1) {
        if (balancer->batch.when == LULL__NEVER)
            lull__alarm_set(&balancer->batch, lull__loop_now(balancer->channel->loop));
    } else if (lull__list_is_empty(&balancer->queue) && attach(balancer, request)) {
        return;
    }
    if (is_failing(balancer) && !request->waits_for_ready) {
        lull__request_turn_away(request, balancer->failure.text);
        return;
    }
    lull__list_append(&balancer->queue, &request->in_queue);
    seek_if_needed(balancer);
}

static void turn_away_if_failing(lull__balancer *balancer)
{
    if (!is_failing(balancer))
        return;
    LULL__LIST_FOREACH (node, &balancer->queue) {
        lull__request *request = LULL__CONTAINER(node, lull__request, in_queue);
        if (!request->waits_for_ready) {
            lull__list_remove(node);
            lull__request_turn_away(request, balancer->failure.text);
        }
    }
}

void lull__balancer_note_rejection(lull__balancer *balancer, lull__request *request)
{
    /* Its server refuses streams and yet stays. A new connection may lead to another. */
    if (request->rejected_by == request->link_id)
        LULL__LIST_FOREACH (node, &balancer->backends)
            if (BACKEND(node)->link && BACKEND(node)->link->id == request->link_id)
                lull__backend_replace_link_soon(BACKEND(node));
    request->rejected_by = request->link_id;
}

/* ---- Backends ---- */

void lull__balancer_backend_usable(lull__balancer *balancer, lull__backend *backend)
{
    if (balancer->is_seeking)
        settle_on(balancer, backend);
    if (lull__list_is_empty(&backend->in_turns))
        lull__list_append(&balancer->turns, &backend->in_turns);
    if (balancer->batch.when == LULL__NEVER)
        attach_queued(balancer);
}

/* In a rolling deploy, a server that was away a moment ago is often back by now. */
static void end_backoffs(lull__balancer *balancer)
{
    LULL__LIST_FOREACH (node, &balancer->backends)
        if (BACKEND(node)->state == LULL__BACKEND_RESTING)
            lull__backend_connect_afresh(BACKEND(node));
}

void lull__balancer_backend_lost(lull__balancer *balancer, lull__backend *backend, bool was_busy)
{
    if (balancer->spreads) {
        lull__backend_connect(backend);
        if (was_busy && !balancer->n_ready)
            end_backoffs(balancer);
    } else {
        /* A server that is leaving may still accept connections, so it is tried last. */
        lull__list_remove(&backend->in_list);
        lull__list_append(&balancer->backends, &backend->in_list);
        try_next_address(balancer);
        seek_if_needed(balancer);
    }
    ask_resolver(balancer);
}

void lull__balancer_backend_failed(lull__balancer *balancer, lull__backend *backend,
                                   const char *why)
{
    lull__reason_set(&balancer->failure, "no server is reachable: %s: %s", backend->name.text, why);
    lull__log(LULL_LOG_DEBUG, "channel to \"%s\": %s: %s", balancer->channel->target,
              backend->name.text, why);
    turn_away_if_failing(balancer);
    try_next_address(balancer);
    ask_resolver(balancer);
}

void lull__balancer_backend_rested(lull__balancer *balancer, lull__backend *backend)
{
    if (balancer->spreads || balancer->is_seeking)
        lull__backend_connect(backend);
}

/* ---- The list of addresses ---- */

/* A backend begins with its name. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static lull__backend *find_or_add(lull__balancer *balancer, const lull__address *address)
{
    lull__address_text name = lull__address_format(address);
    void **found = tfind(&name, &balancer->by_name, compare_names);
    if (found)
        return *found;
    lull__backend *backend = lull__backend_new(balancer->channel, address);
    if (!backend || !tsearch(backend, &balancer->by_name, compare_names)) {
        lull__backend_free(backend);
        return NULL;
    }
    balancer->n_backends++;
    return backend;
}

/* Drops the backends that the newest list leaves out. Their calls go on. */
static void drop_unlisted(lull__balancer *balancer)
{
    LULL__LIST_FOREACH (node, &balancer->backends) {
        if (BACKEND(node)->listing != balancer->listing) {
            tdelete(BACKEND(node), &balancer->by_name, compare_names);
            balancer->n_backends--;
            lull__backend_free(BACKEND(node));
        }
    }
}

int lull__resolver_report(lull__resolver *resolver, const lull__address *addresses, size_t count)
{
    lull__balancer *balancer = &resolver->channel->balancer;
    balancer->listing++;
    balancer->has_report = true;
    int r = 0;
    for (size_t i = 0; i < count; i++) {
        lull__backend *backend = find_or_add(balancer, &addresses[i]);
        if (!backend) {
            r = -ENOMEM;
            continue;
        }
        backend->listing = balancer->listing;
        if (lull__list_is_empty(&backend->in_list))
            lull__list_append(&balancer->backends, &backend->in_list);
        if (balancer->spreads && backend->state == LULL__BACKEND_IDLE)
            lull__backend_connect(backend);
    }
    resolver->is_heard = r >= 0;
    drop_unlisted(balancer);
    if (!balancer->n_backends)
        lull__reason_set(&balancer->failure, "%s \"%s\"",
                         count ? "out of memory for the servers of" : "no server is listed for",
                         balancer->channel->target);
    turn_away_if_failing(balancer);
    try_next_address(balancer);
    seek_if_needed(balancer);
    return r;
}

void lull__resolver_report_failure(lull__resolver *resolver, const char *why)
{
    lull__balancer *balancer = &resolver->channel->balancer;
    balancer->has_report = true;
    if (balancer->n_backends)
        return;
    lull__reason_set(&balancer->failure, "%s", why);
    turn_away_if_failing(balancer);
}

void lull__balancer_init(lull__balancer *balancer, lull_channel *channel, bool spreads)
{
    *balancer = (lull__balancer){.channel = channel, .spreads = spreads};
    lull__list_init(&balancer->backends);
    lull__list_init(&balancer->turns);
    lull__list_init(&balancer->queue);
    lull__alarm_init(&balancer->stagger, channel->loop, on_stagger);
    lull__alarm_init(&balancer->batch, channel->loop, on_batch);
}

void lull__balancer_stop(lull__balancer *balancer)
{
    balancer->listing++;
    drop_unlisted(balancer);
    lull__alarm_set(&balancer->stagger, LULL__NEVER);
    lull__alarm_set(&balancer->batch, LULL__NEVER);
}
