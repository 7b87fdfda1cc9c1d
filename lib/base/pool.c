/* Memory for the call path: malloc behind free lists that belong to one thread. */
#include "base/pool.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif
/* Recycled or rounded memory would hide mistakes from AddressSanitizer. */
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define LARGEST_POOLED 0
#else
#define LARGEST_POOLED LULL__MIB(8)
#endif

/* Sizes step by 32 bytes up to 256, and from there by quarters of a power of two. */
enum { STEP = 32, LINEAR_CLASSES = 8, LINEAR_BITS = 8, CLASSES = LINEAR_CLASSES + 4 * 15 };
#define MAX_IDLE_BYTES LULL__MIB(24)
#define MAX_IDLE_BYTES_PER_CLASS LULL__MIB(12)

typedef struct header {
    alignas(max_align_t) size_t capacity;
    union {
        size_t size_class;   /* in use */
        struct header *next; /* in a free list */
    };
} header;

typedef struct {
    size_t idle_bytes;
    struct {
        header *first;
        size_t idle_bytes;
        /* Grows with each miss, so that a thread hoards nothing that only others allocate. */
        size_t max_idle_bytes;
    } classes[CLASSES];
} free_lists;

static LULL__THREAD_LOCAL free_lists *lists;

/* Rounds `size` up, and returns its class: CLASSES if it is not pooled. */
static size_t classify(size_t *size)
{
    size_t last = *size - 1;
    if (last + 1 > LARGEST_POOLED || *size == 0)
        return CLASSES;
    if (last < (size_t)STEP * LINEAR_CLASSES) {
        *size = (last | (STEP - 1)) + 1;
        return last / STEP;
    }
    size_t bits = 63 - (size_t)__builtin_clzll(last);
    size_t quarters = last >> (bits - 2);
    *size = (quarters + 1) << (bits - 2);
    return LINEAR_CLASSES + (bits - LINEAR_BITS) * 4 + (quarters - 4);
}

/* Out of line, so that taking from a list needs no stack frame. */
__attribute__((noinline)) static void *allocate_anew(size_t size, size_t size_class)
{
    header *block = size < PTRDIFF_MAX - sizeof *block ? malloc(sizeof *block + size) : NULL;
    if (!block)
        return NULL;
    block->capacity = size;
    block->size_class = size_class;
    free_lists *own = lists;
    if (own && size_class < CLASSES &&
        own->classes[size_class].max_idle_bytes < MAX_IDLE_BYTES_PER_CLASS)
        own->classes[size_class].max_idle_bytes += size;
    return block + 1;
}

void *lull__pool_alloc(size_t size)
{
    size_t size_class = classify(&size);
    free_lists *own = lists;
    header *block = own && size_class < CLASSES ? own->classes[size_class].first : NULL;
    if (!block)
        return allocate_anew(size, size_class);
    own->classes[size_class].first = block->next;
    own->classes[size_class].idle_bytes -= size;
    own->idle_bytes -= size;
    block->size_class = size_class;
    return block + 1;
}

void lull__pool_free(void *memory)
{
    if (!memory)
        return;
    header *block = (header *)memory - 1;
    size_t size_class = block->size_class;
    free_lists *own = lists;
    if (!own || size_class == CLASSES || own->idle_bytes >= MAX_IDLE_BYTES ||
        own->classes[size_class].idle_bytes >= own->classes[size_class].max_idle_bytes) {
        free(block);
        return;
    }
    block->next = own->classes[size_class].first;
    own->classes[size_class].first = block;
    own->classes[size_class].idle_bytes += block->capacity;
    own->idle_bytes += block->capacity;
}

size_t lull__pool_capacity(const void *memory)
{
    return ((const header *)memory - 1)->capacity;
}

void *lull__pool_realloc(void *memory, size_t size)
{
    if (!memory)
        return lull__pool_alloc(size);
    size_t capacity = lull__pool_capacity(memory);
    if (size <= capacity)
        return memory;
    void *larger = lull__pool_alloc(size);
    if (larger) {
        memcpy(larger, memory, capacity);
        lull__pool_free(memory);
    }
    return larger;
}

void lull__pool_attach(void)
{
    if (!lists)
        lists = calloc(1, sizeof *lists);
}

void lull__pool_trim(void)
{
    for (size_t i = 0; lists && i < CLASSES; i++) {
        while (lists->classes[i].first) {
            header *block = lists->classes[i].first;
            lists->classes[i].first = block->next;
            free(block);
        }
    }
    if (lists)
        *lists = (free_lists){0};
}

void lull__pool_detach(void)
{
    lull__pool_trim();
    free(lists);
    lists = NULL;
}
