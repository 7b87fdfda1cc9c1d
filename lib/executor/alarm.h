/* The alarms of one loop, earliest first. Zeroed, there are none. */
#pragma once

#include "executor/loop.h"

typedef struct {
    lull__alarm *earliest;
    lull__time ringing_at; /* 0 outside lull__alarms_ring() */
} lull__alarms;

/* Rings those that are due at `now`. Any that they set wait for the next call. */
void lull__alarms_ring(lull__alarms *alarms, lull__time now);

static inline lull__time lull__alarms_next(const lull__alarms *alarms)
{
    return alarms->earliest ? alarms->earliest->when : LULL__NEVER;
}
