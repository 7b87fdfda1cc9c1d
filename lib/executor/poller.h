/* Where a loop sleeps. With the watches of loop.h, this is all that a loop asks of the kernel, so
 * a simulation links another poller.c. */
#pragma once

#include "executor/loop.h"

typedef struct lull__poller lull__poller;

int lull__poller_new(lull__poller **ret);

/* NULL is fine. */
void lull__poller_free(lull__poller *poller);

/* Waits for I/O, a wake-up or the time `until`, and passes each ready watch to
 * lull__loop_handle_io(). It may return early. With 0 it does not wait. */
void lull__poller_wait(lull__poller *poller, lull__time until);

/* Ends the current wait, or else the next. Any thread. */
void lull__poller_wake(lull__poller *poller);

/* How long it has lately taken from lull__poller_wake() until the loop's thread ran. */
lull__time lull__poller_wake_time(const lull__poller *poller);
