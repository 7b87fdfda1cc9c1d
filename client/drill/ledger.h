/* The file to which servers append the id of each call that they run. */
#ifndef LULL_DRILL_LEDGER_H
#define LULL_DRILL_LEDGER_H

#include <stdio.h>

#include "load.h"

typedef struct {
    uint64_t run_twice;
    uint64_t run_unanswered; /* among the lost calls */
    uint64_t answered_not_run;
} audit;

/* Makes the file if need be, and names it in $LEDGER_FILE. What it already holds is left there and
 * not counted. Call this before any thread starts. */
int ledger_open(FILE **ret, const char *path);

/* Compares the new lines with what the clients saw. Lines that are no call's id are skipped. */
int ledger_audit(FILE *ledger, const tally *t, audit *ret);

#endif
