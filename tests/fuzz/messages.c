/* The codec. The first byte picks a type, and the rest is the message. */
#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "sample2.pb-c.h"
#include "sample3.pb-c.h"
#include "tests/fuzz/fuzz.h"
#include "wire/codec.h"

#define MAX_MEMORY LULL__MIB(4)
#define AMPLE_MEMORY LULL__MIB(256)

typedef struct {
    int result;
    lull__block *encoded;
} outcome;

static outcome transcode(const ProtobufCMessageDescriptor *type, const uint8_t *data, size_t size,
                         size_t max_memory)
{
    lull__arena arena = {0};
    lull__reason reason = {""};
    const ProtobufCMessage *message;
    outcome out = {lull__decode_in_place(type, (lull_bytes){data, size}, max_memory, &arena,
                                         &message, &reason),
                   NULL};
    if (out.result < 0)
        REQUIRE(strncmp(reason.text, type->name, strlen(type->name)) == 0 &&
                !strstr(reason.text, "too many fields"));
    else
        REQUIRE(lull__encode(message, 0, &out.encoded, &reason) == 0 ||
                strstr(reason.text, "100 deep")); /* a map's missing value is one more level */
    lull__arena_clear(&arena);
    return out;
}

static void require_stable(const ProtobufCMessageDescriptor *type, const lull__block *encoded)
{
    outcome again = transcode(type, encoded->bytes, encoded->size, AMPLE_MEMORY);
    REQUIRE(again.encoded && again.encoded->size == encoded->size);
    REQUIRE(memcmp(again.encoded->bytes, encoded->bytes, encoded->size) == 0);
    lull__block_unref(again.encoded);
}

/* An unknown group in front forces the rewrite, which must agree with the scan. */
static void require_agreement(const ProtobufCMessageDescriptor *type, const uint8_t *data,
                              size_t size, outcome plain)
{
    static const uint8_t group[] = {0x9b, 0x01, 0x9c, 0x01};
    uint8_t *forced = malloc(sizeof group + size);
    memcpy(forced, group, sizeof group);
    memcpy(forced + sizeof group, data, size);
    outcome other = transcode(type, forced, sizeof group + size, AMPLE_MEMORY);
    REQUIRE((other.result < 0) == (plain.result < 0));

    if (plain.encoded) {
        const lull__block *a = plain.encoded, *b = other.encoded;
        REQUIRE(b && b->size == a->size + sizeof group);
        size_t same = 0;
        while (same < a->size && a->bytes[same] == b->bytes[same])
            same++;
        REQUIRE(memcmp(a->bytes + same, b->bytes + same + sizeof group, a->size - same) == 0);
    }
    lull__block_unref(other.encoded);
    free(forced);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const ProtobufCMessageDescriptor *const types[] = {
        &sample3__tree__descriptor, &sample2__tree__descriptor, &sample2__maps__descriptor};
    if (size == 0)
        return 0;
    const ProtobufCMessageDescriptor *type = types[data[0] % LULL__COUNT(types)];
    outcome plain = transcode(type, data + 1, size - 1, MAX_MEMORY);
    if (plain.encoded)
        require_stable(type, plain.encoded);
    if (plain.result != -EMSGSIZE)
        require_agreement(type, data + 1, size - 1, plain);
    lull__block_unref(plain.encoded);
    return 0;
}
