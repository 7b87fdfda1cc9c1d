/* Whether a loop that has run out of tasks stays awake a moment for more.
 *
 * A thread that waits for a task's result often sends the next one as soon as it has woken up. To
 * poll for that long costs less than to fall asleep and be woken, and saves the sender a system
 * call. A loop whose vigils come to nothing soon all but gives them up. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

#define LULL__LONGEST_VIGIL (LULL__MS(1) / 20)
enum { LULL__MOST_VIGILS_SKIPPED = 255 };

/* A zeroed one is ready. */
typedef struct {
    lull__time ends_at; /* 0 unless one is kept */
    unsigned penalty;   /* how many to skip after each that is kept */
    unsigned to_skip;
} lull__vigil;

/* After each turn. `wake_time` is how long it takes to wake a thread; with 0, none begins. */
void lull__vigil_note_turn(lull__vigil *vigil, bool ran_tasks, lull__time wake_time,
                           lull__time now);

static inline bool lull__vigil_is_kept(const lull__vigil *vigil)
{
    return vigil->ends_at;
}
