/* A queue of blocks. */
#include "base/queue.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"

#define LARGEST_GATHERED LULL__KIB(1)
#define GATHERING_BLOCK LULL__KIB(15)

static void link_block(lull__queue *queue, lull__block *block)
{
    block->next = NULL;
    if (queue->last)
        queue->last->next = block;
    else
        queue->first = block;
    queue->last = block;
    queue->size += block->size;
    queue->run = block->size <= LARGEST_GATHERED ? block->size : 0;
}

int lull__queue_push_copy(lull__queue *queue, lull_bytes bytes)
{
    /* Room for more is wasted if a large piece comes next, so it grows only along a run. */
    size_t run = bytes.size <= LARGEST_GATHERED ? queue->run + bytes.size : 0;
    if (!queue->last || lull__block_room(queue->last) < bytes.size) {
        size_t spare = run ? LULL__MIN(queue->run, queue->size) * 4 : 0;
        lull__block *block = lull__block_new(bytes.size + LULL__MIN(spare, GATHERING_BLOCK));
        if (!block)
            return -ENOMEM;
        link_block(queue, block);
    }
    memcpy(queue->last->bytes + queue->last->size, bytes.data, bytes.size);
    queue->last->size += bytes.size;
    queue->size += bytes.size;
    queue->run = run;
    return 0;
}

void lull__queue_push(lull__queue *queue, lull__block *block)
{
    if (queue->last && block->size <= LARGEST_GATHERED &&
        lull__queue_push_copy(queue, (lull_bytes){block->bytes, block->size}) == 0)
        lull__block_unref(block);
    else
        link_block(queue, block);
}

lull__block *lull__queue_pop(lull__queue *queue)
{
    lull__block *block = queue->first;
    if (!block)
        return NULL;
    queue->first = block->next;
    if (!queue->first)
        queue->last = NULL;
    queue->size -= block->size;
    return block;
}

void lull__queue_push_all(lull__queue *queue, lull__queue *from)
{
    if (!queue->first) {
        *queue = *from;
        *from = (lull__queue){0};
    }
    while (from->first)
        lull__queue_push(queue, lull__queue_pop(from));
}

void lull__queue_clear(lull__queue *queue)
{
    while (queue->first)
        lull__block_unref(lull__queue_pop(queue));
}
