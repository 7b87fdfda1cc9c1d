/* Exponential back-off with jitter. Any thread. */
#pragma once

#include "base/clock.h"

typedef struct {
    lull__time first, longest;
    double multiplier;
} lull__backoff;

/* From gRPC's connection back-off protocol. */
#define LULL__BACKOFF_MULTIPLIER 1.6

/* The wait after `failures` in a row, counted from 1, give or take a fifth. */
lull__time lull__backoff_wait(const lull__backoff *backoff, unsigned failures);
