/* A counted block of bytes. Bytes below `size` never change, so holders read them without a lock.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct lull__block {
    struct lull__block *next; /* for the one queue that holds it */
    size_t size, capacity;
    atomic_size_t references;
    uint8_t bytes[];
} lull__block;

/* An empty block with room for at least `capacity` bytes, or NULL. */
lull__block *lull__block_new(size_t capacity);

lull__block *lull__block_ref(lull__block *block);
void lull__block_unref(lull__block *block);

static inline size_t lull__block_room(const lull__block *block)
{
    return block->capacity - block->size;
}
