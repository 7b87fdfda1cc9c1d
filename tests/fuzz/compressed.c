/* Decompression. The first byte picks the format and the limit. */
#include <errno.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "wire/compression.h"

static void require_round_trip(lull_compression compression, const lull__block *plain)
{
    lull__block *packed, *again;
    lull__reason reason;
    REQUIRE(lull__compress(compression, (lull_bytes){plain->bytes, plain->size}, 0, &packed) == 0);
    lull_bytes bytes = {packed->bytes, packed->size};
    REQUIRE(plain->size == 0 ||
            lull__decompress(compression, bytes, plain->size - 1, &again, &reason) == -EMSGSIZE);
    REQUIRE(lull__decompress(compression, bytes, plain->size, &again, &reason) == 0);
    REQUIRE(again->size == plain->size && memcmp(again->bytes, plain->bytes, plain->size) == 0);
    lull__block_unref(packed);
    lull__block_unref(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    lull_compression compression = data[0] & 1 ? LULL_GZIP : LULL_DEFLATE;
    size_t limit = (size_t)data[0] * data[0];
    lull__block *plain;
    lull__reason reason = {""};
    if (lull__decompress(compression, (lull_bytes){data + 1, size - 1}, limit, &plain, &reason) <
        0) {
        REQUIRE(reason.text[0]);
        return 0;
    }
    REQUIRE(plain->size <= limit);
    require_round_trip(compression, plain);
    lull__block_unref(plain);
    return 0;
}
