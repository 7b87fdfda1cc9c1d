/* The admin port: metrics, readiness and liveness over plain HTTP. */
#pragma once

#include "executor/loop.h"

typedef struct lull__admin lull__admin;

/* Owns the bound socket `fd` on success. */
int lull__admin_new(lull__admin **ret, lull_server *server, int fd);

/* Starts to answer. On the loop, as are the next four. */
int lull__admin_start(lull__admin *admin, lull_executor *loop);

/* The listening socket, or -1 once it is handed over. */
int lull__admin_fd(const lull__admin *admin);

/* With SO_REUSEPORT, leaves new connections to the other processes on the port. */
void lull__admin_steer_away(lull__admin *admin);

/* Leaves new connections to the successor that shares the socket. */
void lull__admin_hand_over(lull__admin *admin);

/* Undoes lull__admin_start(), if that was called. */
void lull__admin_stop(lull__admin *admin);

/* NULL is fine. */
void lull__admin_free(lull__admin *admin);
