/* An arena: many allocations that are freed together. */
#include "base/arena.h"

#include <string.h>

#include "base/macros.h"
#include "base/pool.h"

#define SMALLEST_CHUNK LULL__KIB(2)
#define LARGEST_SHARED_CHUNK LULL__KIB(256)
#define LARGEST_RECYCLED LULL__KIB(4)

struct lull__arena_chunk {
    struct lull__arena_chunk *next;
    uint8_t bytes[];
};

void *lull__arena_grow(lull__arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    size = (size + LULL__ARENA_ALIGNMENT) & ~(size_t)(LULL__ARENA_ALIGNMENT - 1);
    size_t shared = LULL__MIN(LULL__MAX(arena->size * 2, SMALLEST_CHUNK), LARGEST_SHARED_CHUNK);
    size_t wanted = LULL__MAX(sizeof(struct lull__arena_chunk) + size, shared);
    struct lull__arena_chunk *chunk = lull__pool_alloc(wanted);
    if (!chunk)
        return NULL;

    size_t capacity = lull__pool_capacity(chunk);
    size_t room = capacity - sizeof *chunk - size;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->size += capacity;
    if (room > arena->room) {
        arena->next = chunk->bytes + size;
        arena->room = room;
    }
    return chunk->bytes;
}

char *lull__arena_copy(lull__arena *arena, const void *bytes, size_t size)
{
    char *copy = lull__arena_alloc(arena, size + 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void lull__arena_clear(lull__arena *arena)
{
    while (arena->chunks) {
        struct lull__arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        lull__pool_free(chunk);
    }
    *arena = (lull__arena){0};
}

void lull__arena_recycle(lull__arena *arena)
{
    if (!arena->chunks || arena->chunks->next || arena->size > LARGEST_RECYCLED) {
        lull__arena_clear(arena);
        return;
    }
    arena->next = arena->chunks->bytes;
    arena->room = arena->size - sizeof *arena->chunks;
}
