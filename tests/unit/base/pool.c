#include "base/pool.h"

#include <stdalign.h>
#include <stdint.h>
#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"

/* With free lists and without. */
TEST_EACH(every_size_gets_aligned_room_with_little_waste, 2)
{
    if (_i)
        lull__pool_attach();
    for (size_t power = 1; power <= LULL__MIB(16); power *= 2) {
        for (size_t size = power - 1; size <= power + 1; size++) {
            char *memory = lull__pool_alloc(size);
            ck_assert_ptr_nonnull(memory);
            size_t capacity = lull__pool_capacity(memory);
            ck_assert(capacity >= size && capacity <= size + size / 4 + 32);
            ck_assert_uint_eq((uintptr_t)memory % alignof(max_align_t), 0);
            memset(memory, 1, capacity);
            lull__pool_free(memory);
        }
    }
    lull__pool_detach();
}
END_TEST

TEST(growing_keeps_the_bytes_even_if_it_fails)
{
    char *memory = lull__pool_realloc(NULL, 6);
    memcpy(memory, "hello", 6);
    memory = lull__pool_realloc(memory, 5000);
    ck_assert_uint_ge(lull__pool_capacity(memory), 5000);
    ck_assert_ptr_null(lull__pool_realloc(memory, SIZE_MAX));
    ck_assert_str_eq(memory, "hello");
    lull__pool_free(memory);
}
END_TEST
