/* Bytes on their way to a socket, as the parts of one vectored write. Small pieces are copied
 * together and large ones are referred to. A zeroed output is empty, and then owns no memory. */
#pragma once

#include <stdbool.h>
#include <sys/uio.h>

#include "base/block.h"

typedef struct {
    struct lull__output_parts *parts;
    size_t first, end; /* the parts that are left to write */
    lull__block *copies;
    size_t size;
    uint64_t written; /* since the connection began */
} lull__output;

/* Whether to write before adding more. If not, there are parts to spare for one whole frame. */
bool lull__output_is_full(const lull__output *output);

/* Errors: -ENOMEM. */
int lull__output_copy(lull__output *output, const void *bytes, size_t size);
int lull__output_refer(lull__output *output, lull__block *block, size_t offset, size_t size);

/* Drops all but the first `size` bytes, to take back a frame that could not be completed. */
void lull__output_truncate(lull__output *output, size_t size);

const struct iovec *lull__output_peek(const lull__output *output, size_t *count);
void lull__output_consume(lull__output *output, size_t size);

/* The position in the connection's bytes that the next one added will have. */
static inline uint64_t lull__output_position(const lull__output *output)
{
    return output->written + output->size;
}

/* The most blocks that one frame may refer to. */
enum { LULL__OUTPUT_BLOCKS_PER_FRAME = 32 };
