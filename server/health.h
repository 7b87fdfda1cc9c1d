/* gRPC's health service. Any thread. */
#pragma once

#include <lull/server.h>

typedef struct lull__health lull__health;

/* The whole server ("") and "liveness" start as serving. Errors: -ENOMEM. */
int lull__health_new(lull__health **ret);

/* Once no call is open. NULL is fine. */
void lull__health_free(lull__health *health);

/* Makes `service` serving, unless its status was set before. Errors: -ENOMEM. */
int lull__health_add(lull__health *health, const char *service);

/* Errors: -ENOMEM. */
int lull__health_set(lull__health *health, const char *service, bool serving);

/* From now on only "liveness" can be serving. */
void lull__health_withdraw(lull__health *health);

bool lull__health_is_serving(lull__health *health, const char *service);

/* Adds the service to `server`. Errors: -EEXIST if the program has its own; -ENOMEM. */
int lull__health_serve(lull__health *health, lull_server *server);
