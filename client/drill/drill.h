/* A running drill: the servers, the load and the relay, moved along by one event loop. */
#ifndef LULL_DRILL_DRILL_H
#define LULL_DRILL_DRILL_H

#include "load.h"
#include "process.h"
#include "relay.h"

#define STOP_SIGNALS 3

typedef struct {
    const options *options;
    struct event_base *base;
    struct event *tick, *signals[STOP_SIGNALS];
    load *load;
    relay *relay;
    process servers[MAX_SERVERS];

    /* For the status line. */
    unsigned deploy;
    const char *activity;
    double shown_at;

    int interrupted_by;  /* a signal, or 0 */
    double *drain_times; /* of each deploy */
    unsigned unclean_exits;
} drill;

/* `o` must outlive the drill. Call drill_clear() afterwards, even on failure. */
int drill_init(drill *d, const options *o);

/* Keeps everything going for that long. Errors, besides the load's and the relay's: -EINTR. */
int drill_pause(drill *d, double seconds);

/* Stops the servers that still run, and frees everything. */
void drill_clear(drill *d);

/* Starts the servers and the load, makes each deploy, and waits for the last call. */
int drill_run(drill *d);

#endif
