/* Reading the public structs that begin with their size. */
#pragma once

#include "base/clock.h"

/* Copies the caller's struct, which may be NULL, older or newer, into ours and zeroes the rest.
 * Logs and returns -EINVAL if its size was not set, or if it sets a field that we do not know. */
int lull__options_read(void *ours, size_t size, const void *theirs);

/* Copies as much of our struct as the caller's has room for. */
void lull__options_write(void *theirs, const void *ours, size_t size);

static inline size_t lull__size_or(size_t option, size_t fallback)
{
    return option ? option : fallback;
}

static inline lull__time lull__duration_or(lull_duration option, lull__time fallback)
{
    if (option.ns == 0)
        return fallback;
    return option.ns < 0 ? 0 : option.ns;
}
