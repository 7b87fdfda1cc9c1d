/* A server's options, with the defaults and the environment's overrides filled in. */
#pragma once

#include <lull/server.h>

#include "call/connection.h"

typedef struct {
    lull__time timeout, withdraw, quiet, min_redirect, max_redirect;
} lull__drain_timings;

typedef struct {
    lull__drain_timings drain;
    size_t max_message_bytes, max_connections, max_buffered_bytes;
    bool reuse_port;
} lull__settings;

/* Errors: -EINVAL for a bad LULL_DRAIN_* variable, which is logged. */
int lull__settings_read(lull__settings *settings, lull__connection_config *config,
                        const lull_server_options *options);
