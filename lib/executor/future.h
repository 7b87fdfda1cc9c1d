/* The completing side of a future. Any thread. */
#pragma once

#include <lull/executor.h>

int lull__future_new(lull_future **ret);

/* Runs the listeners and releases the waiters, the first time only. A waiter may free the future
 * as soon as it is released. */
void lull__future_complete(lull_future *future);

/* NULL is fine. Listeners of a future that never completed are called with -ECANCELED. */
void lull__future_free(lull_future *future);
