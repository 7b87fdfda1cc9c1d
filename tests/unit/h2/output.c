#include "tests/unit/h2/pair.h"

static lull__block *block_of(size_t size)
{
    lull__block *block = lull__block_new(size);
    ck_assert_ptr_nonnull(block);
    memset(block->bytes, 'b', block->size = size);
    return block;
}

TEST(small_pieces_are_joined_and_large_ones_referred_to)
{
    lull__output output = {0};
    lull__block *block = block_of(5000);
    ck_assert_int_eq(lull__output_copy(&output, "a", 1), 0);
    ck_assert_int_eq(lull__output_refer(&output, block, 0, 2), 0);
    ck_assert_int_eq(lull__output_refer(&output, block, 2, 4998), 0);
    lull__block_unref(block);

    size_t count = 0;
    const struct iovec *parts = lull__output_peek(&output, &count);
    ck_assert(count == 2 && parts[0].iov_len == 3 && parts[1].iov_base == block->bytes + 2);
    ck_assert_mem_eq(parts[0].iov_base, "abb", 3);

    lull__output_consume(&output, 10);
    parts = lull__output_peek(&output, &count);
    ck_assert(count == 1 && parts[0].iov_base == block->bytes + 9);
    ck_assert_uint_eq(lull__output_position(&output), 5001);
    lull__output_consume(&output, 4991);
    ck_assert(!output.parts && !output.copies && output.written == 5001);
}
END_TEST

TEST(truncation_takes_back_the_last_bytes)
{
    lull__output output = {0};
    lull__block *block = block_of(5000);
    ck_assert_int_eq(lull__output_copy(&output, "keep, not this", 14), 0);
    ck_assert_int_eq(lull__output_refer(&output, block, 0, 5000), 0);
    lull__output_truncate(&output, 4);
    ck_assert_uint_eq(block->references, 1);
    ck_assert_int_eq(lull__output_copy(&output, "!", 1), 0);

    size_t count = 0;
    const struct iovec *parts = lull__output_peek(&output, &count);
    ck_assert(count == 2 && parts[0].iov_len == 4 && *(char *)parts[1].iov_base == '!');
    lull__output_truncate(&output, 0);
    lull__block_unref(block);
}
END_TEST

TEST(an_output_that_is_not_full_has_room_for_any_frame)
{
    lull__output output = {0};
    lull__block *block = block_of(2048);
    while (!lull__output_is_full(&output)) {
        size_t before = output.size;
        for (int i = 0; i < 1 + LULL__OUTPUT_BLOCKS_PER_FRAME; i++)
            ck_assert_int_eq(lull__output_refer(&output, block, 0, 2048), 0);
        lull__output_truncate(&output, before + 2048);
    }
    lull__output_truncate(&output, 0);
    lull__block_unref(block);
}
END_TEST
