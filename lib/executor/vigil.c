/* When a vigil begins, and what its end teaches. */
#include "executor/vigil.h"

#include "base/macros.h"

/* Time for the sender to wake up, and as much again for it to send. */
enum { WAKE_TIMES_PER_VIGIL = 2 };

static void end(lull__vigil *vigil, bool paid)
{
    if (paid)
        vigil->penalty /= 2;
    else
        vigil->penalty = LULL__MIN(4 * vigil->penalty + 1, LULL__MOST_VIGILS_SKIPPED);
    vigil->to_skip = vigil->penalty;
    vigil->ends_at = 0;
}

void lull__vigil_note_turn(lull__vigil *vigil, bool ran_tasks, lull__time wake_time, lull__time now)
{
    if (vigil->ends_at && (ran_tasks || now >= vigil->ends_at))
        end(vigil, now < vigil->ends_at);
    if (!ran_tasks)
        return;
    if (vigil->to_skip)
        vigil->to_skip--;
    else if (wake_time)
        vigil->ends_at = now + LULL__MIN(WAKE_TIMES_PER_VIGIL * wake_time, LULL__LONGEST_VIGIL);
}
