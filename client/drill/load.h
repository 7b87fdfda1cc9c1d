/* The calls: made at a steady rate, whatever becomes of earlier ones, and counted. Only the main
 * thread uses these functions. */
#ifndef LULL_DRILL_LOAD_H
#define LULL_DRILL_LOAD_H

#include "options.h"

#define MAX_SERVERS 2
#define MESSAGE_BYTES 160

typedef struct {
    lull_code code;
    char message[MESSAGE_BYTES]; /* cut short, and safe to print */
} outcome;

/* Calls have the ids 1 to `sent`. */
typedef struct {
    uint64_t sent, answered, lost;
    uint64_t lost_by_code[LULL_CODE_COUNT];
    outcome first_loss[LULL_CODE_COUNT];
    bool *was_answered; /* by id */
    double worst_latency, last_loss_at;
} tally;

typedef struct load load;

/* `o` must outlive the load. */
int load_new(load **ret, const options *o);

/* Starts calling: with two ports, each in turn. */
int load_start(load *l, const int *ports, size_t n_ports);

/* Counts the calls that have ended, and makes those that are due. Call it often. */
int load_step(load *l);

/* Makes no more calls. */
void load_stop(load *l);

/* Starts one call to `port`, which has no id and is not counted. */
int load_probe(load *l, int port);

/* The last probe's outcome, which is LULL_PENDING until it has ended. */
const outcome *load_probe_outcome(const load *l);

/* Whether every lasting channel in use has a connection to `port`. */
bool load_reaches(const load *l, int port);

const tally *load_tally(const load *l);

/* Cancels the open calls. NULL is fine. */
void load_free(load *l);

#endif
