/* A limit on the memory that all of a server's calls hold, shared out among its connections. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Shared between threads. */
typedef struct {
    size_t limit;
    atomic_size_t used;
    atomic_size_t accounts; /* those that count towards `used` */
} lull__budget;

/* One connection's part. It tells the budget only of whole steps, so small calls share nothing. */
typedef struct {
    lull__budget *budget; /* NULL for no limit */
    size_t held, published;
} lull__account;

/* Changes one holder's part from `before` to `after`. */
void lull__account_change(lull__account *account, size_t before, size_t after);

/* Whether `size` more may be held. Once half of the budget is used, only connections below an equal
 * share get more; and every connection may always hold one step. */
bool lull__account_admits(const lull__account *account, size_t size);
