/* systemd's socket activation and notification. Both do nothing unless their variables are set. */
#pragma once

#include "net/address.h"

/* The socket that systemd passed for `address`, which is now the caller's, or -ENOENT. */
int lull__systemd_take(const lull__address *address);

/* Sends lines such as "READY=1", without blocking. A failure is logged. */
void lull__systemd_notify(const char *state);
