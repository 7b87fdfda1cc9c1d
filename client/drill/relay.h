/* A TCP relay that stands in for kube-proxy: it routes each new connection, leaves the others where
 * they are, and passes a refusal or a reset on as a reset. */
#ifndef LULL_DRILL_RELAY_H
#define LULL_DRILL_RELAY_H

#include <event2/event.h>

typedef struct relay relay;

/* Listens on a port of the kernel's choice, which it returns. */
int relay_new(relay **ret, struct event_base *base);

/* Sends new connections to `port`. */
void relay_route(relay *r, int port);

/* A negative errno if the relay itself has dropped a connection, or else 0. */
int relay_error(const relay *r);

/* NULL is fine. */
void relay_free(relay *r);

#endif
