/* One run: plays a plan, and then holds lull to its promises. */
#pragma once

#include <lull/server.h>

#include "tests/sim/ledger.h"

typedef struct {
    lull_drain_report report; /* of the leaving server */
    lull__time drain_time;
    size_t calls, answered, lost;
    bool was_exact; /* the clients' view left only one possible report */
} outcome;

/* After world_begin(). It returns only if all went well, and leaves the ledger to be read. */
outcome run_plan(const plan *run);

/* verdict.c: fills in the rest of `result`. */
void verdict_give(const plan *played, outcome *result);
