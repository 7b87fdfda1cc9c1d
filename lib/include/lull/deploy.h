/* A server on its host: handing its sockets to a successor, and the admin port. These are set-up
 * functions, under the rules in server.h. systemd's socket activation and notification need none.
 */
#ifndef LULL_DEPLOY_H
#define LULL_DEPLOY_H

#include <lull/base.h>

LULL_BEGIN_DECLS

/* Replaces the server that uses the same `path`, which is copied, and can later be replaced in
 * turn. Call it before listening. It fetches that server's sockets, and listening on one of their
 * addresses then uses the inherited socket. The other server drains once this one has started, and
 * goes on serving if it never does. Blocks until the other answers, for 10 s at most.
 * Returns the number of sockets fetched, which is 0 if no server is there.
 * Errors: -EACCES if it runs as another user; -ETIMEDOUT; -EPROTO for an answer that is not lull's;
 * -ENOTSOCK if another kind of file is at `path`; -ENAMETOOLONG above 100 bytes; -EMFILE; -EALREADY
 * after listening, or a second time. */
int lull_server_use_handoff(lull_server *server, const char *path);

/* Binds `address`, as lull_server_listen() does, for plain HTTP without authentication: /metrics
 * for Prometheus, /readyz and /livez. Returns the port.
 * Errors: those of lull_server_listen(); -EALREADY the second time. */
int lull_server_listen_admin(lull_server *server, const char *address);

LULL_END_DECLS
#endif
