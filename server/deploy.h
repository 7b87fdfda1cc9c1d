/* What ties a server to its host: inherited sockets, the handoff, systemd and the admin port. */
#pragma once

#include <lull/server.h>

#include "net/address.h"

typedef struct lull__deploy lull__deploy;

/* `loop` is the one that the server's listeners are on. */
int lull__deploy_new(lull__deploy **ret, lull_server *server, lull_executor *loop, bool reuse_port);

/* As lull__socket_bind(), but a socket from a predecessor or from systemd comes first. */
int lull__deploy_bind(lull__deploy *deploy, const lull__address *address);

/* The part of starting that can fail, which it logs. On the loop, before any connection is taken.
 * If the start fails later on, undo it by entering LULL_PHASE_TERMINATED. */
int lull__deploy_start(lull__deploy *deploy);

/* On the loop, as each phase begins, from LULL_PHASE_SERVING on. */
void lull__deploy_enter(lull__deploy *deploy, lull_phase phase);

/* NULL is fine. Any thread, before the start or after LULL_PHASE_TERMINATED. */
void lull__deploy_free(lull__deploy *deploy);

/* ---- What the server supplies ---- */

lull__deploy *lull__server_deploy(lull_server *server);

/* The socket of the `nth` open listener, or -ENOENT past the last. Before the start, or on the
 * loop. */
int lull__server_listener_fd(lull_server *server, size_t nth);

/* Whether a health check of the whole server would say SERVING. On the loop. */
bool lull__server_is_healthy(lull_server *server);

/* Closes the listeners at once, and drains with no redirect phase, or ends that. On the loop. */
void lull__server_hand_over(lull_server *server);
