/* Stands in for executor/poller.c. It never sleeps: the world turns a loop only when it has work.
 */
#pragma once

#include "executor/poller.h"

/* Whether the loop was woken, or one of its watches is ready. */
bool poller_has_news(const lull__poller *poller);
