/* The calls. They run on one lull loop, which hands each back to the main thread when it ends. */
#include "load.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <lull/client.h>
#include <lull/executor.h>
#include <lull/tls.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common.h"

#define LASTING_CHANNELS 4
#define STOCK_CLIENT_RETRIES 1
/* After a stall of the drill itself, calls that are more overdue than this are not made up for. */
#define MAX_OVERDUE_SECONDS 0.05
#define TARGET_BYTES 64
#define PROBE_ID 0

typedef struct attempt {
    load *owner;
    uint64_t id;
    lull_channel *own_channel;
    double started_at, latency;
    outcome outcome;
    LIST_ENTRY(attempt) link;
    struct attempt *next_ended;
} attempt;

struct load {
    const options *options;
    lull_executor *loop;
    lull_tls *tls;

    int ports[MAX_SERVERS];
    size_t n_ports;
    lull_channel *lasting[LASTING_CHANNELS];
    atomic_uint connections[MAX_SERVERS]; /* of the lasting channels, to each port */
    uint64_t lasting_calls;
    double fresh_owed;

    bool calling;
    double next_call_at;
    LIST_HEAD(, attempt) open;
    _Atomic(attempt *) ended; /* those of `open` that the loop has done with */
    tally tally;
    size_t id_capacity;
    outcome probe;
};

/* ---- On the loop ---- */

static void on_connection(const lull_peer *peer, bool open, void *arg)
{
    const char *colon = strrchr(peer->address, ':');
    load *l = arg;

    for (size_t i = 0; colon && i < l->n_ports; i++)
        if (strtol(colon + 1, NULL, 10) == l->ports[i])
            atomic_fetch_add(&l->connections[i], open ? 1U : -1U);
}

static void discard_responses(lull_call *call, void *arg)
{
    lull_bytes response;

    (void)arg;
    while (lull_call_recv_bytes(call, &response, LULL_NOWAIT) > 0)
        continue;
}

static void on_closed(lull_call *call, void *arg)
{
    attempt *a = arg;

    a->latency = now() - a->started_at;
    a->outcome.code = lull_call_code(call);
    (void)snprintf(a->outcome.message, sizeof a->outcome.message, "%s", lull_call_message(call));
    for (char *c = a->outcome.message; *c; c++)
        if (!isprint((unsigned char)*c))
            *c = '?';

    a->next_ended = a->owner->ended;
    while (!atomic_compare_exchange_weak(&a->owner->ended, &a->next_ended, a))
        continue;
}

/* ---- On the main thread ---- */

static int open_channel(load *l, const int *ports, size_t n_ports, lull_connection_fn *watch,
                        lull_channel **ret)
{
    char target[TARGET_BYTES];
    size_t length = 0;

    for (size_t i = 0; i < n_ports; i++)
        length += (size_t)snprintf(target + length, sizeof target - length, "%s" HOST ":%d",
                                   i == 0 ? "ipv4:" : ",", ports[i]);
    return lull_channel_new(
        ret, target,
        LULL_OPTIONS(lull_channel_options, .loops = l->loop, .tls = l->tls,
                     .balancing = n_ports > 1 ? LULL_ROUND_ROBIN : LULL_PICK_FIRST,
                     .max_transparent_retries = STOCK_CLIENT_RETRIES, .on_connection = watch,
                     .on_connection_arg = l));
}

static void attempt_free(attempt *a)
{
    lull_channel_close(a->own_channel, lull_no_time());
    LIST_REMOVE(a, link);
    free(a);
}

/* Makes the call on `channel`, or if that is NULL on a new one to `ports`. A call whose responses
 * are a stream suits every kind of method that can take a single request. */
static int start_call(load *l, uint64_t id, lull_channel *channel, const int *ports, size_t n_ports)
{
    const options *o = l->options;
    const lull_method method = {.path = o->method, .kind = LULL_SERVER_STREAMING};
    lull_meta meta[MAX_HEADERS + 1];
    char id_text[24];
    attempt *a = malloc(sizeof *a);

    if (!a)
        return fail_errno(-ENOMEM, "cannot make a call");
    *a = (attempt){.owner = l, .id = id, .started_at = now()};
    LIST_INSERT_HEAD(&l->open, a, link);
    memcpy(meta, o->headers, o->n_headers * sizeof *meta);
    meta[o->n_headers] =
        (lull_meta){ID_KEY, id_text, (size_t)snprintf(id_text, sizeof id_text, "%" PRIu64, id)};

    int r = channel ? 0 : open_channel(l, ports, n_ports, NULL, &a->own_channel);
    if (r >= 0)
        r = lull_channel_start_bytes(
            channel ? channel : a->own_channel, &method, &o->request,
            LULL_OPTIONS(lull_call_options, .timeout = lull_ns((int64_t)(o->timeout * 1e9)),
                         .meta = meta, .n_meta = o->n_headers + (id != PROBE_ID),
                         .watcher = LULL_OPTIONS(lull_watcher, .ready = discard_responses,
                                                 .closed = on_closed),
                         .watcher_arg = a),
            NULL);
    if (r < 0) {
        attempt_free(a);
        return fail_errno(r, "cannot make a call");
    }
    return 0;
}

static int start_next_call(load *l)
{
    tally *t = &l->tally;
    lull_channel *channel = NULL;

    if (t->sent + 1 >= l->id_capacity) {
        size_t capacity = 2 * (l->id_capacity + 1);
        bool *grown = reallocarray(t->was_answered, capacity, sizeof *grown);

        if (!grown)
            return fail_errno(-ENOMEM, "cannot make a call");
        t->was_answered = grown;
        l->id_capacity = capacity;
    }
    l->fresh_owed += l->options->fresh;
    if (l->fresh_owed >= 1)
        l->fresh_owed--;
    else
        channel = l->lasting[l->lasting_calls++ % LASTING_CHANNELS];
    return start_call(l, ++t->sent, channel, l->ports, l->n_ports);
}

static void count(load *l, const attempt *a)
{
    lull_code code = a->outcome.code;
    tally *t = &l->tally;

    if (a->latency > t->worst_latency)
        t->worst_latency = a->latency;
    t->was_answered[a->id] = code == LULL_OK || code == l->options->answer;
    if (t->was_answered[a->id]) {
        t->answered++;
        return;
    }
    t->lost++;
    t->last_loss_at = now();
    if (t->lost_by_code[code]++ == 0)
        t->first_loss[code] = a->outcome;
}

static void collect(load *l)
{
    for (attempt *a = atomic_exchange(&l->ended, NULL), *next; a; a = next) {
        next = a->next_ended;
        if (a->id == PROBE_ID)
            l->probe = a->outcome;
        else
            count(l, a);
        attempt_free(a);
    }
}

int load_new(load **ret, const options *o)
{
    load *l = calloc(1, sizeof *l);
    int r = l ? lull_loop_new(&l->loop) : -ENOMEM;

    if (r < 0) {
        free(l);
        return fail_errno(r, "cannot start the client");
    }
    l->options = o;
    if (o->tls_ca)
        r = lull_tls_new_client(
            &l->tls, LULL_OPTIONS(lull_tls_options, .ca_file = o->tls_ca,
                                  .server_name = o->tls_name ? o->tls_name : "localhost"));
    if (r < 0) {
        load_free(l);
        return fail_errno(r, o->tls_ca);
    }
    *ret = l;
    return 0;
}

int load_start(load *l, const int *ports, size_t n_ports)
{
    memcpy(l->ports, ports, n_ports * sizeof *ports);
    l->n_ports = n_ports;
    for (size_t i = 0; i < LASTING_CHANNELS; i++) {
        int r = open_channel(l, ports, n_ports, on_connection, &l->lasting[i]);

        if (r < 0)
            return fail_errno(r, "cannot start the client");
    }
    l->calling = true;
    l->next_call_at = now();
    return 0;
}

int load_step(load *l)
{
    double time = now();
    int r = 0;

    collect(l);
    if (l->next_call_at < time - MAX_OVERDUE_SECONDS)
        l->next_call_at = time - MAX_OVERDUE_SECONDS;
    while (r >= 0 && l->calling && l->next_call_at <= time) {
        l->next_call_at += 1 / l->options->rate;
        r = start_next_call(l);
    }
    return r;
}

void load_stop(load *l)
{
    l->calling = false;
}

int load_probe(load *l, int port)
{
    l->probe = (outcome){.code = LULL_PENDING};
    return start_call(l, PROBE_ID, NULL, &port, 1);
}

const outcome *load_probe_outcome(const load *l)
{
    return &l->probe;
}

bool load_reaches(const load *l, int port)
{
    uint64_t in_use = l->lasting_calls < LASTING_CHANNELS ? l->lasting_calls : LASTING_CHANNELS;

    for (size_t i = 0; i < l->n_ports; i++)
        if (l->ports[i] == port)
            return l->connections[i] >= in_use;
    return false;
}

const tally *load_tally(const load *l)
{
    return &l->tally;
}

void load_free(load *l)
{
    if (!l)
        return;
    for (size_t i = 0; i < LASTING_CHANNELS; i++)
        lull_channel_close(l->lasting[i], lull_no_time());
    for (attempt *a = LIST_FIRST(&l->open); a; a = LIST_NEXT(a, link)) {
        lull_channel_close(a->own_channel, lull_no_time());
        a->own_channel = NULL;
    }
    lull_executor_shutdown_gracefully(l->loop, lull_ns(0), LULL_DEFAULT_SHUTDOWN_TIMEOUT);
    lull_future_await(lull_executor_termination(l->loop), lull_forever());
    collect(l);
    lull_executor_free(l->loop);
    lull_tls_unref(l->tls);
    free(l->tally.was_answered);
    free(l);
}
