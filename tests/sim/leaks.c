/* The set of live allocations. A count would not do: libc makes some of what lull frees. */
#include "tests/sim/leaks.h"

#include <search.h>
#include <stdbool.h>
#include <stdint.h>

static void *live;
static size_t n_live;
static bool is_counting;

static int compare(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *note(void *memory)
{
    n_live += is_counting && memory && tsearch(memory, &live, compare);
    return memory;
}

static void *forget(void *memory)
{
    n_live -= memory && tdelete(memory, &live, compare);
    return memory;
}

void leaks_begin(void)
{
    is_counting = true;
}

size_t leaks_end(void)
{
    is_counting = false;
    return n_live;
}

#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size)
{
    return note(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return note(__real_calloc(count, size));
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return note(__real_aligned_alloc(alignment, size));
}

WRAP(void *, realloc, void *memory, size_t size)
{
    return note(__real_realloc(forget(memory), size));
}

WRAP(void *, reallocarray, void *memory, size_t count, size_t size)
{
    return note(__real_reallocarray(forget(memory), count, size));
}

WRAP(char *, strdup, const char *text)
{
    return note(__real_strdup(text));
}

WRAP(void, free, void *memory)
{
    __real_free(forget(memory));
}
