/* Where a connection and its nghttp2 session get their memory.
 *
 * nghttp2 keeps a frame buffer of 16 KiB, of which only the start is used, as DATA bypasses it. It
 * comes last in the connection's own block of pages, after the session, so that it begins on a page
 * that is in use anyway. The kernel then never backs the others. All else is from the pool. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/pool.h"
#include "h2/session.h"

#define PAGE_BYTES LULL__KIB(4)
#define FRAME_BUFFER_BYTES LULL__KIB(16)
#define BLOCK_BYTES (PAGE_BYTES + FRAME_BUFFER_BYTES)

typedef struct {
    lull__h2 h2;
    size_t used;
    bool failed_to_grow;
    void *freed_early;
    alignas(max_align_t) uint8_t bytes[];
} block;

#define ROOM_BYTES (BLOCK_BYTES - sizeof(block))

/* ROOM_BYTES or more for memory that is from elsewhere. */
static size_t offset_in(const block *own, const void *memory)
{
    return (uintptr_t)memory - (uintptr_t)own->bytes;
}

static void *allocate(size_t size, void *arg)
{
    block *own = arg;
    bool is_session = own->used == 0;
    if ((!is_session && size < FRAME_BUFFER_BYTES) || size > ROOM_BYTES - own->used)
        return lull__pool_alloc(size);
    void *memory = own->bytes + own->used;
    own->used += (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return memory;
}

/* When its queue of streams cannot grow, nghttp2 frees a frame that a stream keeps, and frees it
 * again with the session. So what it frees next after a failed realloc lasts until then. */
static void release(void *memory, void *arg)
{
    block *own = arg;
    if (offset_in(own, memory) < ROOM_BYTES)
        return;
    if (own->failed_to_grow && !own->freed_early)
        own->freed_early = memory;
    else if (memory != own->freed_early)
        lull__pool_free(memory);
}

static void *allocate_zeroed(size_t count, size_t size, void *arg)
{
    size_t total = 0;
    void *memory = __builtin_mul_overflow(count, size, &total) ? NULL : allocate(total, arg);
    return memory ? memset(memory, 0, total) : NULL;
}

static void *grow(block *own, void *memory, size_t size)
{
    size_t offset = offset_in(own, memory);
    if (!memory)
        return allocate(size, own);
    if (offset >= ROOM_BYTES)
        return lull__pool_realloc(memory, size);
    void *moved = lull__pool_alloc(size);
    return moved ? memcpy(moved, memory, LULL__MIN(size, own->used - offset)) : NULL;
}

static void *reallocate(void *memory, size_t size, void *arg)
{
    block *own = arg;
    void *grown = grow(own, memory, size);
    own->failed_to_grow |= !grown;
    return grown;
}

lull__h2 *lull__h2_allocate(nghttp2_mem *for_session)
{
    block *own = aligned_alloc(PAGE_BYTES, BLOCK_BYTES);
    if (!own)
        return NULL;
    *own = (block){0};
    *for_session = (nghttp2_mem){own, allocate, release, allocate_zeroed, reallocate};
    return &own->h2;
}

void lull__h2_deallocate(lull__h2 *h2)
{
    block *own = LULL__CONTAINER(h2, block, h2);
    lull__pool_free(own->freed_early);
    free(own);
}
