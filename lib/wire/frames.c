/* gRPC's framing of messages. */
#include "wire/frames.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"

void lull__frame_seal(lull__block *block, bool compressed)
{
    size_t size = block->size - LULL__PREFIX_BYTES;
    block->bytes[0] = compressed;
    for (size_t i = 1; i < LULL__PREFIX_BYTES; i++)
        block->bytes[i] = (uint8_t)(size >> 8 * (LULL__PREFIX_BYTES - 1 - i));
}

bool lull__frame_is_boundary(const lull__block *block, size_t offset)
{
    size_t next = 0;
    while (next < offset)
        next += LULL__PREFIX_BYTES + lull__frame_size(block->bytes + next);
    return next == offset;
}

static size_t take(uint8_t *target, size_t most, lull_bytes *input)
{
    size_t size = LULL__MIN(most, input->size);
    memcpy(target, input->data, size);
    *input = (lull_bytes){(const uint8_t *)input->data + size, input->size - size};
    return size;
}

bool lull__gather_prefix(lull__gatherer *gatherer, lull_bytes *input)
{
    size_t missing = LULL__PREFIX_BYTES - gatherer->prefix_size;
    gatherer->prefix_size += take(gatherer->prefix + gatherer->prefix_size, missing, input);
    return gatherer->prefix_size == LULL__PREFIX_BYTES;
}

int lull__gather_message(lull__gatherer *gatherer, lull_bytes *input, lull__block **ret)
{
    if (!gatherer->block) {
        gatherer->block = lull__block_new(LULL__PREFIX_BYTES + lull__frame_size(gatherer->prefix));
        if (!gatherer->block)
            return -ENOMEM;
        memcpy(gatherer->block->bytes, gatherer->prefix, LULL__PREFIX_BYTES);
        gatherer->block->size = LULL__PREFIX_BYTES;
    }
    lull__block *block = gatherer->block;
    block->size += take(block->bytes + block->size, lull__gather_missing(gatherer), input);
    if (lull__gather_missing(gatherer))
        return 0;
    *gatherer = (lull__gatherer){0};
    *ret = block;
    return 1;
}

void lull__gather_clear(lull__gatherer *gatherer)
{
    lull__block_unref(gatherer->block);
    *gatherer = (lull__gatherer){0};
}
