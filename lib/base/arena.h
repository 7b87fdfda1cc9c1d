/* An arena: many allocations that are freed together. A zeroed arena is empty and valid. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LULL__ARENA_ALIGNMENT = 8 };

typedef struct {
    uint8_t *next;
    size_t room;
    struct lull__arena_chunk *chunks;
    size_t size; /* of all chunks */
} lull__arena;

/* Starts an arena in aligned memory that the caller owns. */
static inline void lull__arena_init(lull__arena *arena, void *memory, size_t size)
{
    *arena = (lull__arena){.next = memory, .room = size & ~(size_t)(LULL__ARENA_ALIGNMENT - 1)};
}

void *lull__arena_grow(lull__arena *arena, size_t size);

/* NULL only if memory ran out. */
static inline void *lull__arena_alloc(lull__arena *arena, size_t size)
{
    if (size >= arena->room)
        return lull__arena_grow(arena, size);
    size = (size + LULL__ARENA_ALIGNMENT - 1) & ~(size_t)(LULL__ARENA_ALIGNMENT - 1);
    void *memory = arena->next;
    arena->next += size;
    arena->room -= size;
    return memory;
}

/* A copy with a NUL after it. */
char *lull__arena_copy(lull__arena *arena, const void *bytes, size_t size);

/* Frees everything and leaves the arena zeroed. */
void lull__arena_clear(lull__arena *arena);

/* Frees everything, but keeps a small chunk to use again. */
void lull__arena_recycle(lull__arena *arena);
