/* A proxy for calls of any kind, on raw bytes. */
#pragma once

#include <lull/client.h>

/* A raw handler for a loop. It passes the call on to the lull_channel in `backend`. */
void proxy_call(lull_call *call, void *backend);
