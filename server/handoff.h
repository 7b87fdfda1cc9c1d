/* A server's listening sockets, taken from its predecessor and offered to its successor. */
#pragma once

#include "executor/loop.h"
#include "server/handoff-message.h"

typedef struct lull__handoff lull__handoff;

typedef struct {
    /* Adds the server's open listening sockets, which stay its own. */
    void (*list_sockets)(void *arg, lull__socket_set *sockets);
    /* A successor is serving, on the sockets that `started` names. At most once. */
    void (*replaced)(void *arg, const lull__handoff_message *started);
} lull__handoff_callbacks;

/* Fetches the sockets of the server at `path`, and returns their number. Blocks, and logs. */
int lull__handoff_new(lull__handoff **ret, const char *path);

/* The inherited socket for `address`, which is now the caller's, or -ENOENT. */
int lull__handoff_take(lull__handoff *handoff, const lull__address *address);

/* Gets ready to take the predecessor's place, unseen by it. On the loop, as are the next two. */
int lull__handoff_start(lull__handoff *handoff, lull_executor *loop,
                        const lull__handoff_callbacks *callbacks, void *arg);

/* Takes over the path, and has the server that held it drain. */
void lull__handoff_take_over(lull__handoff *handoff);

/* Undoes lull__handoff_start(), if that was called. */
void lull__handoff_stop(lull__handoff *handoff);

/* NULL is fine. */
void lull__handoff_free(lull__handoff *handoff);
