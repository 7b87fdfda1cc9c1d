/* Exponential back-off with jitter. */
#include "base/backoff.h"

#include "base/random.h"

enum { JITTER_DIVISOR = 5 };

lull__time lull__backoff_wait(const lull__backoff *backoff, unsigned failures)
{
    double grown = (double)backoff->first;
    double factor = backoff->multiplier;
    for (unsigned power = failures - 1; power; power /= 2) {
        if (power % 2)
            grown *= factor;
        factor *= factor;
    }
    lull__time wait = grown < (double)backoff->longest ? (lull__time)grown : backoff->longest;
    lull__time jitter = wait / JITTER_DIVISOR;
    return lull__after(wait - jitter, lull__random_below(2 * jitter));
}
