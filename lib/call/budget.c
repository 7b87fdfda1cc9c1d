/* A limit on the memory that all of a server's calls hold. */
#include "call/budget.h"

#include "base/macros.h"

#define STEP LULL__KIB(64)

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
}

bool lull__account_admits(const lull__account *account, size_t size)
{
    const lull__budget *budget = account->budget;
    if (!budget || account->held + size <= STEP)
        return true;
    size_t used = atomic_load_explicit(&budget->used, memory_order_relaxed) + size;
    if (used <= budget->limit / 2)
        return true;
    /* One share more than there are accounts, which leaves room for whoever comes next. */
    size_t shares = atomic_load_explicit(&budget->accounts, memory_order_relaxed) + 1;
    return used <= budget->limit && account->held + size <= budget->limit / shares;
}
