/* Bytes on their way to a socket, as the parts of one vectored write. */
#include "h2/output.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "base/pool.h"

enum { MAX_PARTS = 256 };
/* With the frame that passes it, a write still fits four of the kernel's 64 KiB packets. Larger
 * ones cost more for each byte. */
#define FULL_BYTES LULL__KIB(240)
#define COPIES_BLOCK LULL__KIB(15)
#define SMALLEST_REFERRED LULL__KIB(2)

struct lull__output_parts {
    struct iovec vector[MAX_PARTS];
    lull__block *owners[MAX_PARTS];
};

bool lull__output_is_full(const lull__output *output)
{
    return output->size >= FULL_BYTES || output->end + LULL__OUTPUT_BLOCKS_PER_FRAME >= MAX_PARTS;
}

static int add_part(lull__output *output, lull__block *block, size_t offset, size_t size)
{
    if (!output->parts)
        output->parts = lull__pool_alloc(sizeof *output->parts);
    if (!output->parts || output->end == MAX_PARTS)
        return -ENOMEM;
    output->parts->vector[output->end] = (struct iovec){block->bytes + offset, size};
    output->parts->owners[output->end++] = lull__block_ref(block);
    output->size += size;
    return 0;
}

int lull__output_copy(lull__output *output, const void *bytes, size_t size)
{
    lull__block *copies = output->copies;
    if (!copies || lull__block_room(copies) < size) {
        copies = lull__block_new(LULL__MAX(size, COPIES_BLOCK));
        if (!copies)
            return -ENOMEM;
        lull__block_unref(output->copies);
        output->copies = copies;
    }
    size_t offset = copies->size;
    memcpy(copies->bytes + offset, bytes, size);
    copies->size += size;

    struct iovec *last = output->size ? &output->parts->vector[output->end - 1] : NULL;
    if (!last || (uint8_t *)last->iov_base + last->iov_len != copies->bytes + offset)
        return add_part(output, copies, offset, size);
    last->iov_len += size;
    output->size += size;
    return 0;
}

int lull__output_refer(lull__output *output, lull__block *block, size_t offset, size_t size)
{
    if (size < SMALLEST_REFERRED)
        return lull__output_copy(output, block->bytes + offset, size);
    return add_part(output, block, offset, size);
}

static void release_if_empty(lull__output *output)
{
    if (output->size)
        return;
    lull__pool_free(output->parts);
    lull__block_unref(output->copies);
    *output = (lull__output){.written = output->written};
}

void lull__output_truncate(lull__output *output, size_t size)
{
    while (output->size > size) {
        struct iovec *last = &output->parts->vector[output->end - 1];
        size_t cut = LULL__MIN(last->iov_len, output->size - size);
        last->iov_len -= cut;
        output->size -= cut;
        if (!last->iov_len)
            lull__block_unref(output->parts->owners[--output->end]);
    }
    release_if_empty(output);
}

const struct iovec *lull__output_peek(const lull__output *output, size_t *count)
{
    *count = output->end - output->first;
    return *count ? &output->parts->vector[output->first] : NULL;
}

void lull__output_consume(lull__output *output, size_t size)
{
    output->written += size;
    output->size -= size;
    while (size) {
        struct iovec *first = &output->parts->vector[output->first];
        size_t taken = LULL__MIN(first->iov_len, size);
        first->iov_base = (uint8_t *)first->iov_base + taken;
        first->iov_len -= taken;
        size -= taken;
        if (!first->iov_len)
            lull__block_unref(output->parts->owners[output->first++]);
    }
    release_if_empty(output);
}
