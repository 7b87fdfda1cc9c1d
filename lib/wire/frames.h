/* gRPC's framing of messages: a flag, a length and the bytes. */
#pragma once

#include <lull/base.h>

#include "base/block.h"

enum { LULL__PREFIX_BYTES = 5 };

/* The size of the message that follows `prefix`. */
static inline size_t lull__frame_size(const uint8_t *prefix)
{
    return (size_t)prefix[1] << 24 | (size_t)prefix[2] << 16 | (size_t)prefix[3] << 8 | prefix[4];
}

/* Fills in the prefix of a block that holds one message after room for it. */
void lull__frame_seal(lull__block *block, bool compressed);

/* Whether `offset` lies between two messages, in a block of whole ones. */
bool lull__frame_is_boundary(const lull__block *block, size_t offset);

/* Gathers a message that comes in pieces. A zeroed one is between messages. */
typedef struct {
    uint8_t prefix[LULL__PREFIX_BYTES];
    size_t prefix_size;
    lull__block *block;
} lull__gatherer;

/* Takes from `input` up to the end of a prefix. True once `prefix` is whole. */
bool lull__gather_prefix(lull__gatherer *gatherer, lull_bytes *input);

/* Takes from `input` up to the end of the message. Returns 1 and hands over the message, prefix
 * included, once it is whole; else 0, or -ENOMEM. */
int lull__gather_message(lull__gatherer *gatherer, lull_bytes *input, lull__block **ret);

/* The bytes that the message still lacks; 0 until its prefix is whole. */
static inline size_t lull__gather_missing(const lull__gatherer *gatherer)
{
    const lull__block *block = gatherer->block;
    return block ? LULL__PREFIX_BYTES + lull__frame_size(gatherer->prefix) - block->size : 0;
}

void lull__gather_clear(lull__gatherer *gatherer);
