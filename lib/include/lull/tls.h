/* TLS settings for a listener or a channel. Every function may be called from any thread. */
#ifndef LULL_TLS_H
#define LULL_TLS_H

#include <lull/base.h>

LULL_BEGIN_DECLS

/* The files are PEM. */
typedef struct {
    size_t size;
    const char *certificate_file; /* this end's chain, leaf first; optional for a client */
    const char *key_file;
    /* The authorities that the peer's chain must lead to. A client's default is the system's. A
     * server that has this requires a certificate from each client: mutual TLS. */
    const char *ca_file;
    const char *server_name; /* client: the name to ask for and check, in place of the target's */
} lull_tls_options;

/* Loads a server's settings. Release them with lull_tls_unref(). Errors, each logged with the
 * file's name: -ENOENT, -EACCES; -EINVAL for bad contents or a key that does not match. */
int lull_tls_new_server(lull_tls **ret, const lull_tls_options *options);

/* As lull_tls_new_server(), for a client, which checks the server's chain and name. */
int lull_tls_new_client(lull_tls **ret, const lull_tls_options *options);

/* Reads the files again now, for new connections. Files that change are also picked up without
 * this. Errors: those of lull_tls_new_server(), after which the old settings stay in use. */
int lull_tls_reload(lull_tls *tls);

/* Drops your reference; NULL is fine. Servers and channels keep their own. Cannot fail. */
void lull_tls_unref(lull_tls *tls);

LULL_END_DECLS
#endif
