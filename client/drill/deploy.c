/* The three ways to deploy. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>

#include "common.h"
#include "drill.h"

#define POLL_SECONDS 0.02
/* A deploy begins once the load has run, and no call has been lost, for this long. */
#define CALM_SECONDS 0.3
#define MAX_SETTLE_SECONDS 5

static int fail_to_start(const process *server, const char *what, const char *hint)
{
    if (server->running)
        fail(0, "the server did not %s " HOST ":%d ($PORT) within the --start-timeout%s", what,
             server->port, hint);
    else
        fail(0, "the server ended (%s) before it could %s " HOST ":%d ($PORT)%s",
             process_ending(server), what, server->port, hint);
    process_show_output(server);
    return -ESRCH;
}

/* Like a readiness probe. Only UNAVAILABLE means that the server may just need more time. */
static int wait_for_answer(drill *d, const process *server, double deadline)
{
    const options *o = d->options;
    const outcome *probe = load_probe_outcome(d->load);
    int r;

    do {
        r = load_probe(d->load, server->port);
        while (r >= 0 && probe->code == LULL_PENDING)
            r = drill_pause(d, POLL_SECONDS);
    } while (r >= 0 && probe->code == LULL_UNAVAILABLE && server->running && now() < deadline);

    if (r < 0 || probe->code == LULL_OK || probe->code == o->answer)
        return r;
    fail(0, "a newly started server fails %s with %s: %s", o->method, lull_code_name(probe->code),
         probe->message);
    if (probe->code == LULL_UNAVAILABLE)
        return fail_to_start(server, "answer a call on", "");
    say("Choose a --method, --request and --header with which the call succeeds.");
    return -EPROTO;
}

/* Starts a server on `port`, or on a free one if that is 0, and waits until it is ready. */
static int start(drill *d, process *server, int port)
{
    double deadline = now() + d->options->start_timeout;
    int r = port ? port : port_pick();

    d->activity = "starting a server";
    process_clear(server);
    if (r >= 0)
        r = process_start(server, d->options, r);
    while (r >= 0 && !process_listens(server)) {
        if (!server->running || now() > deadline)
            return fail_to_start(server, "listen on",
                                 server->before.count > 0
                                     ? "; to share a port it needs SO_REUSEPORT or a handoff"
                                     : "");
        r = drill_pause(d, POLL_SECONDS);
    }
    return r < 0 ? r : wait_for_answer(d, server, deadline);
}

/* Notes how a server went whose drain began at `since`. */
static void note_end(drill *d, const process *old, double since, const char *how)
{
    const tally *t = load_tally(d->load);
    double seconds = old->ended_at - since;

    d->drain_times[d->deploy - 1] = seconds > 0 ? seconds : 0;
    d->unclean_exits += old->status != 0;
    if (seconds < 0)
        say("deploy %u/%u: the old server had ended by itself (%s)", d->deploy, d->options->deploys,
            process_ending(old));
    else
        say("deploy %u/%u: the old server %s after %.2f s (%s); %" PRIu64 " calls sent, %" PRIu64
            " lost",
            d->deploy, d->options->deploys, how, seconds, process_ending(old), t->sent, t->lost);
}

/* With a `successor`, routing moves there after the lag. */
static int stop(drill *d, process *old, const process *successor)
{
    const options *o = d->options;
    double signalled_at = now();
    int r = 0;

    d->activity = "draining";
    process_signal(old, o->signal);
    while (r >= 0 && (old->running || successor)) {
        if (successor && now() - signalled_at >= o->lag) {
            relay_route(d->relay, successor->port);
            successor = NULL;
        }
        if (now() - signalled_at > o->grace)
            process_signal(old, SIGKILL);
        r = drill_pause(d, POLL_SECONDS);
    }
    if (r >= 0)
        note_end(d, old, signalled_at, "ended");
    return r;
}

/* Lets clients recover, so that one deploy's damage is not put down to the next. */
static int settle(drill *d)
{
    double deadline = now() + MAX_SETTLE_SECONDS;
    int r;

    d->activity = "settling";
    do
        r = drill_pause(d, CALM_SECONDS);
    while (r >= 0 && now() - load_tally(d->load)->last_loss_at < CALM_SECONDS && now() < deadline);
    return r;
}

static int deploy_lagging(drill *d, process *old, process *other)
{
    int r = start(d, other, 0);

    return r < 0 ? r : stop(d, old, other);
}

static int deploy_same_port(drill *d, process *old, process *other)
{
    double started_at = now();
    int r = start(d, other, old->port);

    if (r >= 0) /* the probe may have reached the old server */
        r = drill_pause(d, CALM_SECONDS);
    if (r < 0)
        return r;
    if (old->running)
        return stop(d, old, NULL);
    note_end(d, old, started_at, "ended unasked");
    return 0;
}

/* The other server may go only once the clients are back on this one. */
static int deploy_rolling(drill *d, process *old, process *other)
{
    int r = stop(d, old, NULL);

    (void)other;
    if (r >= 0)
        r = start(d, old, old->port);

    double deadline = now() + d->options->start_timeout;
    d->activity = "waiting for clients to reconnect";
    while (r >= 0 && d->deploy < d->options->deploys && !load_reaches(d->load, old->port)) {
        if (!old->running || now() > deadline)
            return fail_to_start(old, "take clients back on", "");
        r = drill_pause(d, POLL_SECONDS);
    }
    return r;
}

static int start_fleet(drill *d)
{
    size_t count = d->options->mode == MODE_ROLLING ? MAX_SERVERS : 1;
    int ports[MAX_SERVERS];

    for (size_t i = 0; i < count; i++) {
        int r = start(d, &d->servers[i], 0);

        if (r < 0)
            return r;
        ports[i] = d->servers[i].port;
    }
    if (d->options->mode == MODE_LAGGING) {
        ports[0] = relay_new(&d->relay, d->base);
        if (ports[0] < 0)
            return ports[0];
        relay_route(d->relay, d->servers[0].port);
    }
    return load_start(d->load, ports, count);
}

int drill_run(drill *d)
{
    static int (*const deploy[MODE_COUNT])(drill *, process *,
                                           process *) = {[MODE_LAGGING] = deploy_lagging,
                                                         [MODE_ROLLING] = deploy_rolling,
                                                         [MODE_SAME_PORT] = deploy_same_port};
    const tally *t = load_tally(d->load);
    int r = start_fleet(d);

    if (r >= 0)
        r = settle(d);
    while (r >= 0 && d->deploy < d->options->deploys) {
        unsigned turn = d->deploy++;

        r = deploy[d->options->mode](d, &d->servers[turn % MAX_SERVERS],
                                     &d->servers[(turn + 1) % MAX_SERVERS]);
        if (r >= 0)
            r = settle(d);
    }

    load_stop(d->load);
    d->activity = "waiting for the last calls";
    while (r >= 0 && t->answered + t->lost < t->sent)
        r = drill_pause(d, POLL_SECONDS);
    return r;
}
