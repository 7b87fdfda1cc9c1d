/* A listening socket on a loop. */
#pragma once

#include "executor/loop.h"
#include "net/address.h"

typedef struct lull__listener lull__listener;

/* Owns `fd`. A negative `fd` is the error for which a connection had to be turned away.
 * It must not free the listener. */
typedef void lull__accept_fn(void *arg, int fd, const lull__address *peer);

/* Owns the bound socket `fd` on success. Any thread. */
int lull__listener_new(lull__listener **ret, int fd);

int lull__listener_fd(const lull__listener *listener);
const lull__address *lull__listener_address(const lull__listener *listener);

/* Has the kernel take connections. Any thread, before lull__listener_start(). */
int lull__listener_listen(lull__listener *listener);

/* Starts to accept. Out of descriptors, it neither spins nor stops. On the loop, as is the rest. */
int lull__listener_start(lull__listener *listener, lull_executor *loop, lull__accept_fn *accepted,
                         void *arg);

/* With SO_REUSEPORT, sends new connections to the other sockets on the port, if there are any. */
void lull__listener_steer_away(lull__listener *listener);

/* Accepts until the queue is empty, since closing the socket would reset what is in it. */
void lull__listener_sweep(lull__listener *listener);

/* Closes the socket; NULL is fine. Any thread, if it was never started. A Unix socket's file stays,
 * since another process may share the socket or have bound the path by now. */
void lull__listener_free(lull__listener *listener);
