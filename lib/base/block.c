/* A counted block of bytes. */
#include "base/block.h"

#include "base/pool.h"

lull__block *lull__block_new(size_t capacity)
{
    lull__block *block = capacity < PTRDIFF_MAX ? lull__pool_alloc(sizeof *block + capacity) : NULL;
    if (!block)
        return NULL;
    block->next = NULL;
    block->size = 0;
    block->capacity = lull__pool_capacity(block) - sizeof *block;
    atomic_init(&block->references, 1);
    return block;
}

lull__block *lull__block_ref(lull__block *block)
{
    atomic_fetch_add_explicit(&block->references, 1, memory_order_relaxed);
    return block;
}

void lull__block_unref(lull__block *block)
{
    /* A sole holder cannot race with anyone, so it skips the locked instruction. */
    if (block && (atomic_load_explicit(&block->references, memory_order_acquire) == 1 ||
                  atomic_fetch_sub_explicit(&block->references, 1, memory_order_acq_rel) == 1))
        lull__pool_free(block);
}
