/* The drill's event loop. */
#include "drill.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "common.h"

#define TICK_MICROSECONDS 4000
#define STATUS_PERIOD_SECONDS 0.1
/* The servers that are left at the end get this long to tidy up, since they are not measured. */
#define LAST_GRACE_SECONDS 3

static const int stop_signals[STOP_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};

/* A tick only wakes the loop. */
static void on_event(evutil_socket_t number, short what, void *arg)
{
    drill *d = arg;

    if (what & EV_SIGNAL)
        d->interrupted_by = number;
}

int drill_init(drill *d, const options *o)
{
    static const struct timeval period = {.tv_usec = TICK_MICROSECONDS};

    *d = (drill){.options = o,
                 .base = event_base_new(),
                 .drain_times = calloc(o->deploys, sizeof *d->drain_times)};
    bool ok = d->base && d->drain_times &&
              (d->tick = event_new(d->base, -1, EV_PERSIST, on_event, d)) &&
              event_add(d->tick, &period) == 0;

    for (size_t i = 0; ok && i < STOP_SIGNALS; i++)
        ok = (d->signals[i] = evsignal_new(d->base, stop_signals[i], on_event, d)) &&
             event_add(d->signals[i], NULL) == 0;
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL); /* if ours was ignored, no exit status could be had */
    return ok ? load_new(&d->load, o) : fail(-ENOMEM, "cannot make an event loop");
}

static void show_progress(drill *d)
{
    const tally *t = load_tally(d->load);

    if (now() - d->shown_at < STATUS_PERIOD_SECONDS)
        return;
    d->shown_at = now();
    if (d->deploy == 0)
        show_status("%s", d->activity);
    else
        show_status("deploy %u/%u: %s; %" PRIu64 " calls sent, %" PRIu64 " lost", d->deploy,
                    d->options->deploys, d->activity, t->sent, t->lost);
}

/* Waits for one round of events, and tells whether any server still runs. */
static bool turn(drill *d)
{
    bool running = false;

    event_base_loop(d->base, EVLOOP_ONCE);
    for (size_t i = 0; i < MAX_SERVERS; i++) {
        process_poll(&d->servers[i]);
        running = running || d->servers[i].running;
    }
    return running;
}

int drill_pause(drill *d, double seconds)
{
    double end = now() + seconds;
    int r = 0;

    while (r >= 0 && now() < end) {
        turn(d);
        if (d->interrupted_by)
            return -EINTR;
        if (d->relay && relay_error(d->relay) < 0)
            return fail_errno(relay_error(d->relay), "the relay cannot take a connection");
        r = load_step(d->load);
        show_progress(d);
    }
    return r;
}

/* Another Ctrl-C cuts the grace short. */
static void stop_servers(drill *d)
{
    double end = now() + LAST_GRACE_SECONDS;

    d->interrupted_by = 0;
    for (size_t i = 0; i < MAX_SERVERS; i++)
        process_signal(&d->servers[i], d->options->signal);
    while (d->load && turn(d) && !d->interrupted_by && now() < end)
        continue;
    for (size_t i = 0; i < MAX_SERVERS; i++)
        process_clear(&d->servers[i]);
}

void drill_clear(drill *d)
{
    stop_servers(d);
    load_free(d->load);
    relay_free(d->relay);
    for (size_t i = 0; i < STOP_SIGNALS && d->signals[i]; i++)
        event_free(d->signals[i]);
    if (d->tick)
        event_free(d->tick);
    if (d->base)
        event_base_free(d->base);
    free(d->drain_times);
}
