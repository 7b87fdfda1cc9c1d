/* A limit on the memory that all of a server's calls hold. */
#include "call/budget.h"

#include <stdlib.h>

#include "base/macros.h"

#define STEP LULL__KIB(64)

static size_t peek(const atomic_size_t *counter)
{
    return atomic_load_explicit(counter, memory_order_relaxed);
}

lull__budget *lull__budget_new(size_t limit, void (*overspent)(void *arg), void *arg)
{
    lull__budget *budget = malloc(sizeof *budget);
    if (budget)
        *budget = (lull__budget){limit, overspent, arg, .references = 1};
    return budget;
}

void lull__budget_unref(lull__budget *budget)
{
    if (budget && --budget->references == 0)
        free(budget);
}

void lull__budget_add_orphan(lull__budget *budget, size_t size)
{
    budget->references++;
    budget->orphaned += size;
    budget->used += size;
}

void lull__budget_remove_orphan(lull__budget *budget, size_t size)
{
    budget->used -= size;
    budget->orphaned -= size;
    lull__budget_unref(budget);
}

void lull__account_change(lull__account *account, size_t before, size_t after)
{
    account->held += after - before;
    size_t steps = account->held - account->held % STEP;
    lull__budget *budget = account->budget;
    if (steps == account->published || !budget)
        return;
    atomic_fetch_add_explicit(&budget->used, steps - account->published, memory_order_relaxed);
    if (!account->published)
        atomic_fetch_add_explicit(&budget->accounts, 1, memory_order_relaxed);
    else if (!steps)
        atomic_fetch_sub_explicit(&budget->accounts, 1, memory_order_relaxed);
    account->published = steps;
    if (after > before && peek(&budget->used) > budget->limit)
        budget->overspent(budget->arg);
}

/* The last quarter is for newcomers, so that calls are seldom given up. */
static size_t shared_out(const lull__budget *budget)
{
    return budget->limit - budget->limit / 4;
}

/* There is one share more than there are accounts, for whoever comes next. */
static bool is_within_share(const lull__budget *budget, size_t held)
{
    size_t all = shared_out(budget);
    size_t orphaned = peek(&budget->orphaned);
    return held <= (all - LULL__MIN(orphaned, all)) / (peek(&budget->accounts) + 1);
}

bool lull__account_admits(const lull__account *account, size_t size)
{
    const lull__budget *budget = account->budget;
    if (!budget)
        return true;
    size_t held = account->held + peek(account->orphaned) + size;
    return held <= STEP || peek(&budget->used) + size <= budget->limit / 2 ||
           is_within_share(budget, held);
}

bool lull__account_must_yield(const lull__account *account)
{
    const lull__budget *budget = account->budget;
    return account->published && peek(&budget->used) > shared_out(budget) &&
           !is_within_share(budget, account->held);
}
