#include "base/queue.h"

#include <string.h>

#include "tests/support/unit.h"

static lull__block *block_of(char letter, size_t size)
{
    lull__block *block = lull__block_new(size);
    ck_assert_ptr_nonnull(block);
    memset(block->bytes, letter, block->size = size);
    return block;
}

TEST(small_pieces_are_gathered_in_order_and_never_split)
{
    lull__queue queue = {0};
    for (int i = 0; i < 5000; i++)
        lull__queue_push(&queue, block_of((char)(i % 100), 7));
    ck_assert_uint_eq(queue.size, 35000);

    size_t blocks = 0, seen = 0, wrong = 0;
    for (lull__block *block; (block = lull__queue_pop(&queue)); blocks++) {
        ck_assert_uint_eq(block->size % 7, 0);
        for (size_t i = 0; i < block->size; i++)
            wrong += block->bytes[i] != seen++ / 7 % 100;
        lull__block_unref(block);
    }
    ck_assert(seen == 35000 && wrong == 0 && queue.size == 0 && !queue.last);
    ck_assert_uint_lt(blocks, 12);
}
END_TEST

TEST(a_small_piece_between_large_ones_takes_little_room)
{
    lull__queue queue = {0};
    for (int i = 0; i < 100; i++)
        lull__queue_push(&queue, block_of('a', i % 2 ? 1000 : 16000));
    size_t capacity = 0;
    for (const lull__block *block = queue.first; block; block = block->next)
        capacity += block->capacity;
    ck_assert_uint_le(capacity, queue.size + queue.size / 4);
    lull__queue_clear(&queue);
}
END_TEST

TEST(a_large_block_is_not_copied)
{
    lull__queue queue = {0};
    lull__block *large = block_of('l', 5000);
    ck_assert_int_eq(lull__queue_push_copy(&queue, (lull_bytes){"abc", 3}), 0);
    lull__queue_push(&queue, large);
    ck_assert(queue.first->size == 3 && queue.last == large && queue.size == 5003);
    lull__queue_clear(&queue);
    ck_assert(!queue.first && queue.size == 0);
}
END_TEST

TEST_EACH(one_queue_moves_to_the_end_of_another, 2)
{
    lull__queue queue = {0}, from = {0};
    if (_i)
        lull__queue_push(&queue, block_of('a', 2000));
    lull__queue_push(&from, block_of('b', 2000));
    lull__queue_push(&from, block_of('c', 2000));
    lull__queue_push_all(&queue, &from);
    ck_assert(!from.first && !from.last && from.size == 0);
    ck_assert(queue.first->bytes[0] == (_i ? 'a' : 'b') && queue.last->bytes[0] == 'c');
    ck_assert_uint_eq(queue.size, _i ? 6000 : 4000);
    lull__queue_clear(&queue);
}
END_TEST
