/* Server reflection, v1 and v1alpha. These are set-up functions, for one thread. */
#pragma once

#include <lull/server.h>

typedef struct lull__reflection lull__reflection;

/* Adds the services to `server`. A version that the program already serves is left to it.
 * Errors: -EEXIST if that goes for both; those of lull_server_add_service(). */
int lull__reflection_new(lull__reflection **ret, lull_server *server);

/* Replaces what reflection tells of, before the first call. The array is not kept.
 * Errors, each logged: -EBADMSG for a service whose descriptors are malformed; -ENOMEM. */
int lull__reflection_index(lull__reflection *reflection, const lull_service *const *services,
                           size_t count);

/* Once no call is open. NULL is fine. */
void lull__reflection_free(lull__reflection *reflection);
