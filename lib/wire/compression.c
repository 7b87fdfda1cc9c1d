/* gzip and deflate for messages. gRPC's "deflate" is the zlib format of RFC 1950. */
#include "wire/compression.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/macros.h"
#include "base/pool.h"
#include "wire/item.h"

enum { GZIP_WRAPPER = 16, SMALLEST_MEMORY_LEVEL = 4, LARGEST_MEMORY_LEVEL = 8 };
enum { FIRST_EXPANSION = 4, SMALLEST_OUTPUT_BYTES = 256 };

static const char *const names[] = {
    [LULL_IDENTITY] = "identity",
    [LULL_GZIP] = "gzip",
    [LULL_DEFLATE] = "deflate",
};

const char *lull__compression_name(lull_compression compression)
{
    return names[compression];
}

int lull__compression_parse(const char *text, size_t size)
{
    for (size_t i = 0; i < LULL__COUNT(names); i++)
        if (strlen(names[i]) == size && strncasecmp(names[i], text, size) == 0)
            return (int)i;
    return -ENOTSUP;
}

unsigned lull__compression_parse_list(const char *text, size_t size)
{
    unsigned set = 0;
    for (lull__item list = {text, size}; list.text;) {
        lull__item item = lull__item_take(&list);
        int compression = lull__compression_parse(item.text, item.size);
        if (compression >= 0)
            set |= 1U << compression;
    }
    return set;
}

static void *allocate(void *unused, unsigned count, unsigned size)
{
    (void)unused;
    return lull__pool_alloc((size_t)count * size);
}

static void release(void *unused, void *memory)
{
    (void)unused;
    lull__pool_free(memory);
}

/* gRPC's framing keeps a message below 4 GiB, which is what zlib takes at once. */
static z_stream stream_of(lull_bytes bytes)
{
    return (z_stream){
        .next_in = bytes.data, .avail_in = (uInt)bytes.size, .zalloc = allocate, .zfree = release};
}

static int window_bits(lull_compression compression)
{
    return MAX_WBITS + (compression == LULL_GZIP ? GZIP_WRAPPER : 0);
}

/* zlib clears a table of 128 << level entries for each stream; a short message needs few. */
static int memory_level(size_t size)
{
    int level = SMALLEST_MEMORY_LEVEL;
    while (level < LARGEST_MEMORY_LEVEL && size > (size_t)64 << level)
        level++;
    return level;
}

int lull__compress(lull_compression compression, lull_bytes bytes, size_t headroom,
                   lull__block **ret)
{
    z_stream stream = stream_of(bytes);
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits(compression),
                     memory_level(bytes.size), Z_DEFAULT_STRATEGY) != Z_OK)
        return -ENOMEM;
    size_t bound = deflateBound(&stream, bytes.size);
    lull__block *block = bound <= UINT_MAX ? lull__block_new(headroom + bound) : NULL;
    int status = Z_MEM_ERROR;
    if (block) {
        stream.next_out = block->bytes + headroom;
        stream.avail_out = (uInt)bound;
        status = deflate(&stream, Z_FINISH);
        block->size = headroom + stream.total_out;
    }
    deflateEnd(&stream);
    if (status != Z_STREAM_END) {
        lull__block_unref(block);
        return -ENOMEM;
    }
    *ret = block;
    return 0;
}

static int enlarge(lull__block **block, size_t capacity)
{
    lull__block *larger = lull__block_new(capacity);
    if (!larger)
        return -ENOMEM;
    if (*block) {
        larger->size = (*block)->size;
        memcpy(larger->bytes, (*block)->bytes, larger->size);
        lull__block_unref(*block);
    }
    *block = larger;
    return 0;
}

static int inflate_all(z_stream *stream, lull_compression compression, size_t max_size,
                       lull__block **block)
{
    /* One byte past the limit is enough to know that it was passed. */
    size_t most = LULL__MIN(max_size, (size_t)UINT_MAX - 1) + 1;
    size_t first = (size_t)stream->avail_in * FIRST_EXPANSION + SMALLEST_OUTPUT_BYTES;
    if (enlarge(block, LULL__MIN(first, most)) < 0)
        return -ENOMEM;
    if (stream->avail_in == 0)
        return 0; /* gRPC's C core also reads no bytes as an empty message */

    for (;;) {
        size_t size = (*block)->size;
        if (lull__block_room(*block) == 0 && enlarge(block, LULL__MIN(size * 2, most)) < 0)
            return -ENOMEM;
        stream->next_out = (*block)->bytes + size;
        stream->avail_out = (uInt)LULL__MIN(lull__block_room(*block), most - size);
        int status = inflate(stream, Z_FINISH);
        (*block)->size = (size_t)(stream->next_out - (*block)->bytes);

        if ((*block)->size == most)
            return -EMSGSIZE;
        if (status == Z_STREAM_END && stream->avail_in == 0)
            return 0;
        if (status == Z_STREAM_END && compression == LULL_GZIP)
            inflateReset(stream); /* another member follows (RFC 1952, 2.2) */
        else if (status != Z_BUF_ERROR || stream->avail_out > 0)
            return status == Z_MEM_ERROR ? -ENOMEM : -EBADMSG;
    }
}

int lull__decompress(lull_compression compression, lull_bytes bytes, size_t max_size,
                     lull__block **ret, lull__reason *reason)
{
    z_stream stream = stream_of(bytes);
    lull__block *block = NULL;
    int r = -ENOMEM;
    if (inflateInit2(&stream, window_bits(compression)) == Z_OK) {
        r = inflate_all(&stream, compression, max_size, &block);
        inflateEnd(&stream);
    }
    if (r == 0) {
        *ret = block;
        return 0;
    }

    lull__block_unref(block);
    const char *fault = stream.avail_in ? "bytes follow its end" : "it is cut short";
    if (r == -EMSGSIZE)
        lull__reason_set(reason, "the message is larger than %zu bytes once decompressed",
                         max_size);
    else if (r == -EBADMSG)
        lull__reason_set(reason, "the message is not valid %s: %s", names[compression],
                         stream.msg ? stream.msg : fault);
    else
        lull__reason_set(reason, "out of memory for a decompressed message");
    return r;
}
