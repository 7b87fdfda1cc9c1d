/* The user's hooks, each of which runs on a thread of its own. Zeroed, there are none. */
#pragma once

#include <lull/server.h>

#include "base/clock.h"

typedef struct {
    struct lull__server_hook *first;
} lull__server_hooks;

/* Starts the hooks of one kind, and does not wait. */
void lull__server_hooks_start(lull__server_hooks *hooks, lull_hook when, lull__time budget);

/* How many hooks of one kind are running. */
size_t lull__server_hooks_running(const lull__server_hooks *hooks, lull_hook when);

/* Frees them all. Errors: -EBUSY while one runs. */
int lull__server_hooks_clear(lull__server_hooks *hooks);
