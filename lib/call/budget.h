/* A limit on the memory that all of a server's calls hold, shared out among its connections.
 *
 * A connection below its share is never refused, however much the others took while they were
 * alone. If that overspends the budget, those above their share give calls up. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Shared between threads. Calls that outlive their server keep it alive. */
typedef struct {
    size_t limit;
    void (*overspent)(void *arg); /* on a connection's loop, at each step taken past the limit */
    void *arg;
    atomic_size_t references;
    atomic_size_t used;
    atomic_size_t orphaned; /* of that, by cancelled calls that handlers still hold */
    atomic_size_t accounts; /* those that count towards `used` */
} lull__budget;

/* With one reference, or NULL. */
lull__budget *lull__budget_new(size_t limit, void (*overspent)(void *arg), void *arg);
void lull__budget_unref(lull__budget *budget);

/* Charges for a call that has left its connection, and takes a reference. */
void lull__budget_add_orphan(lull__budget *budget, size_t size);

/* Undoes that. Any thread. */
void lull__budget_remove_orphan(lull__budget *budget, size_t size);

/* One connection's part. It tells the budget only of whole steps, so small calls share nothing. */
typedef struct {
    lull__budget *budget; /* NULL for no limit */
    size_t held, published;
    const atomic_size_t *orphaned; /* by its calls */
} lull__account;

/* Changes one holder's part from `before` to `after`. */
void lull__account_change(lull__account *account, size_t before, size_t after);

/* Whether `size` more may be held. Once half of the budget is used, only connections below their
 * share get more; and every connection may always hold one step. */
bool lull__account_admits(const lull__account *account, size_t size);

/* After `overspent`: whether this one has to give something up. */
bool lull__account_must_yield(const lull__account *account);
