/* The arena. */
#include "base/arena.h"

#include <string.h>

#include "tests/support/unit.h"

TEST(allocations_are_aligned_and_do_not_overlap)
{
    enum { COUNT = 600 };
    lull__arena arena = {0};
    uint8_t *pieces[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        pieces[i] = lull__arena_alloc(&arena, i * 7);
        ck_assert_ptr_nonnull(pieces[i]);
        ck_assert_uint_eq((uintptr_t)pieces[i] % LULL__ARENA_ALIGNMENT, 0);
        memset(pieces[i], (uint8_t)i, i * 7);
    }
    for (size_t i = 1; i < COUNT; i++)
        ck_assert(pieces[i][0] == (uint8_t)i && pieces[i][i * 7 - 1] == (uint8_t)i);
    lull__arena_clear(&arena);
}

TEST(an_absurd_size_is_refused)
{
    lull__arena arena = {0};
    ck_assert_ptr_null(lull__arena_alloc(&arena, SIZE_MAX - 3));
}

TEST(a_recycled_arena_uses_its_chunk_again)
{
    lull__arena arena = {0};
    const char *first = lull__arena_copy(&arena, "abc", 2);
    ck_assert_str_eq(first, "ab");
    lull__arena_recycle(&arena);
    ck_assert_ptr_eq(lull__arena_alloc(&arena, 10), first);
    lull__arena_clear(&arena);
}
