/* TLS settings: what the files say, as an OpenSSL context that is replaced when they change. */
#pragma once

#include <lull/tls.h>
#include <openssl/ssl.h>

#include "base/clock.h"

/* How often, at most, a new connection looks whether the files have changed. */
#define LULL__TLS_CHECK_INTERVAL LULL__SEC(1)

/* A connection's state under the newest settings, or NULL without memory. Any thread. */
SSL *lull__tls_new_ssl(lull_tls *tls);

/* The server_name option, or NULL. */
const char *lull__tls_server_name(const lull_tls *tls);
