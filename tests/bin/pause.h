/* Makes a reader slow. */
#pragma once

#include <stdint.h>
#include <unistd.h>

#include "flags.h"

/* clang-format off */
#define PAUSE_FLAG {"pause_every", NULL, "stop reading a stream for a while after this many notes"}
/* clang-format on */

static inline void pause_now_and_then(uint32_t notes_read)
{
    enum { PAUSE_US = 100000 };
    uint32_t period = (uint32_t)flag_number("pause_every");
    if (period && notes_read % period == 0)
        usleep(PAUSE_US);
}
