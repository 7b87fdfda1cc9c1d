/* The calls whose status a connection has queued, but whose client may not have it yet. A status
 * that is still in a buffer when the socket is closed counts as lost. Zeroed, there are none. */
#pragma once

#include "call/connection.h"

typedef struct {
    uint64_t position; /* the end of the status in the connection's output */
    uint32_t route;
    bool is_counted; /* as completed, in the drain's report */
} lull__receipt;

typedef struct {
    lull__receipt *items; /* free() it */
    uint32_t count, capacity;
} lull__receipts;

/* Errors: -ENOMEM. */
int lull__receipts_add(lull__receipts *receipts, const lull__connection *connection,
                       lull__receipt receipt);

/* Drops those that have arrived. */
void lull__receipts_prune(lull__receipts *receipts, const lull__connection *connection);
