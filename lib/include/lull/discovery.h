/* Announcing a server in a registry. A channel follows it with the same URL as its target. */
#ifndef LULL_DISCOVERY_H
#define LULL_DISCOVERY_H

#include <lull/base.h>

LULL_BEGIN_DECLS

/* The URL's parameters of the same names take precedence. */
typedef struct {
    size_t size;
    /* "host" or "host:port", as clients reach the server. By default, its first TCP listener; if
     * that listens on every address, the host's address on the interface of its default route. */
    const char *advertise;
    /* How long the entry outlives a crash: 1 s to 1 day, rounded up to seconds; 10 s by default. */
    lull_duration ttl;
} lull_register_options;

/* Keeps an entry in a registry from when the server starts until its drain begins. `url` is
 * "dir:///path", "etcd://host:port/service" or "consul://host:port/service": see docs/discovery.md.
 * A set-up function, under the rules in server.h; call it after listening, once for each registry.
 * It copies its strings, and does not contact the registry: failures there are logged and retried,
 * and stop neither serving nor the drain.
 * Errors: -EINVAL for a bad URL or option, or a registry that this build lacks; -EDESTADDRREQ
 * without an address to advertise; -ENOENT or -EACCES for a file that the URL names; -EMFILE;
 * -EAGAIN if no thread can be started. */
int lull_server_register(lull_server *server, const char *url,
                         const lull_register_options *options);

LULL_END_DECLS
#endif
