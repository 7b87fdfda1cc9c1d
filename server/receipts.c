/* The statuses that may not have reached their client yet. */
#include "server/receipts.h"

#include <errno.h>
#include <stdlib.h>

/* Pruning takes a system call, so a busy connection lets this many gather. */
enum { FIRST_CAPACITY = 4, PRUNING_CAPACITY = 256 };

void lull__receipts_prune(lull__receipts *receipts, const lull__connection *connection)
{
    uint64_t delivered = lull__connection_delivered(connection);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < receipts->count; i++)
        if (receipts->items[i].position > delivered)
            receipts->items[kept++] = receipts->items[i];
    receipts->count = kept;
}

static int make_room(lull__receipts *receipts, const lull__connection *connection)
{
    if (receipts->capacity >= PRUNING_CAPACITY)
        lull__receipts_prune(receipts, connection);
    if (receipts->count < receipts->capacity / 2)
        return 0;
    uint32_t capacity = LULL__MAX(2 * receipts->capacity, FIRST_CAPACITY);
    lull__receipt *items = reallocarray(receipts->items, capacity, sizeof *items);
    if (!items)
        return -ENOMEM;
    receipts->items = items;
    receipts->capacity = capacity;
    return 0;
}

int lull__receipts_add(lull__receipts *receipts, const lull__connection *connection,
                       lull__receipt receipt)
{
    int r = receipts->count == receipts->capacity ? make_room(receipts, connection) : 0;
    if (r >= 0)
        receipts->items[receipts->count++] = receipt;
    return r;
}
