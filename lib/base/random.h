/* Random numbers for jitter; not for secrets. */
#pragma once

#include <stdint.h>

/* A number from 0 to `bound` - 1, or 0 if `bound` is not positive. Any thread. */
int64_t lull__random_below(int64_t bound);
