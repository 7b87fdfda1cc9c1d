/* A queue of blocks. Small pieces are gathered, and none is ever split. A zeroed queue is empty. */
#pragma once

#include <lull/base.h>

#include "base/block.h"

typedef struct {
    lull__block *first, *last;
    size_t size;
    size_t run; /* the bytes of the small pieces that came last, in a row */
} lull__queue;

/* Takes over the caller's reference. */
void lull__queue_push(lull__queue *queue, lull__block *block);

/* Errors: -ENOMEM. */
int lull__queue_push_copy(lull__queue *queue, lull_bytes bytes);

/* Moves all of `from` to the end of `queue`. */
void lull__queue_push_all(lull__queue *queue, lull__queue *from);

/* Hands over the first block, or NULL. */
lull__block *lull__queue_pop(lull__queue *queue);

void lull__queue_clear(lull__queue *queue);
