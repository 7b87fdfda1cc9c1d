/* The other end of a TLS connection: who it must be, who it is, and why it was refused. */
#pragma once

#include <openssl/ssl.h>

#include "base/log.h"

/* Has a client ask for `host`, a name or an IP address, and check the certificate against it. */
int lull__peer_expect(SSL *ssl, const char *host);

/* The names in the peer's certificate, each ended by a NUL, and then an empty one; NULL if there
 * are none. Free them with free(). */
int lull__peer_identities(char **ret, const SSL *ssl);

/* Describes `error`, which is from OpenSSL's queue. */
void lull__peer_explain(SSL *ssl, unsigned long error, lull__reason *reason);
