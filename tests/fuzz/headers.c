/* The parsers of header values and addresses. The first byte picks one. Whatever is read must read
 * the same once it has been written again. */
#include <string.h>

#include "base/macros.h"
#include "net/address.h"
#include "sample3.pb-c.h"
#include "tests/fuzz/fuzz.h"
#include "wire/compression.h"
#include "wire/metadata.h"
#include "wire/status.h"
#include "wire/timeout.h"
#include "wire/utf8.h"

static lull__arena arena;
static lull__reason reason;

static void fuzz_timeout(const char *text, size_t size)
{
    lull__time span = lull__timeout_parse(text, size);
    if (size == sizeof span)
        memcpy(&span, text, size);
    if (span <= 0)
        return;
    char written[LULL__TIMEOUT_TEXT_BYTES];
    lull__time again = lull__timeout_parse(written, lull__timeout_format(span, written));
    REQUIRE(again >= span && again - span <= span / 10000);
}

static void fuzz_names(const char *text, size_t size)
{
    lull_code code = lull__status_parse_code(text, size);
    REQUIRE(code >= LULL_OK && code < LULL_CODE_COUNT);
    int one = lull__compression_parse(text, size);
    unsigned set = lull__compression_parse_list(text, size);
    REQUIRE(one < 0 ? set < 8 : set == 1U << one);
}

static void fuzz_message(const char *text, size_t size)
{
    REQUIRE(strlen(lull__status_decode_message(text, size, &arena)) <= size);

    const char *message = lull__arena_copy(&arena, text, size);
    const char *encoded = lull__status_encode_message(message, &arena);
    size_t length = strlen(encoded);
    REQUIRE(length <= LULL__STATUS_MESSAGE_BYTES);
    REQUIRE(length == 0 || (encoded[0] != ' ' && encoded[length - 1] != ' '));
    for (size_t i = 0; i < length; i++)
        REQUIRE(encoded[i] >= ' ' && encoded[i] <= '~');

    const char *decoded = lull__status_decode_message(encoded, length, &arena);
    REQUIRE(lull__utf8_is_text((const uint8_t *)decoded, strlen(decoded)));
    if (lull__utf8_is_text((const uint8_t *)text, size))
        REQUIRE(3 * size > LULL__STATUS_MESSAGE_BYTES
                    ? strncmp(decoded, message, strlen(decoded)) == 0
                    : strcmp(decoded, message) == 0);
}

/* A key, a colon and a value. */
static void fuzz_metadata(const char *text, size_t size)
{
    const char *colon = memchr(text, ':', size);
    if (!colon)
        return;
    size_t key_size = (size_t)(colon - text);
    lull_meta given = {lull__arena_copy(&arena, text, key_size), colon + 1, size - key_size - 1};
    lull__metadata raw = {0}, sent = {0}, received = {0};
    lull__metadata_receive(&raw, &arena, text, key_size, given.value, given.size);
    if (lull__metadata_add(&sent, &arena, &given, &reason) < 0)
        return;

    const lull_meta *wire = &sent.first->meta;
    REQUIRE(lull__metadata_receive(&received, &arena, wire->key, sent.first->key_size, wire->value,
                                   wire->size) == 0);
    const lull_meta *found = lull__metadata_find(&received, given.key, 0);
    REQUIRE(found && received.count == 1);
    REQUIRE(memmem(given.value, given.size, found->value, found->size));
    REQUIRE(found->size == given.size || memchr(given.value, ' ', given.size));
}

static void fuzz_details(const char *bytes, size_t size)
{
    const ProtobufCMessageDescriptor *type = &sample3__leaf__descriptor;
    const ProtobufCMessage *found;
    lull_bytes details = {0}, status = {bytes, size};
    if (lull__status_find_detail(status, type, size % 2, &arena, &found) < 0 ||
        lull__status_add_detail(&details, found, &arena, &reason) < 0)
        return;
    const char *message = lull__arena_copy(&arena, bytes, size);
    REQUIRE(lull__status_pack(LULL_ABORTED, message, details, &arena, &status) == 0);
    REQUIRE(lull__status_find_detail(status, type, 0, &arena, &found) == 0);
}

static void fuzz_address(const char *text, size_t size)
{
    text = lull__arena_copy(&arena, text, size);
    char host[16];
    if (lull__address_split(text, -1, host, sizeof host, &reason) >= 0)
        REQUIRE(strlen(host) < sizeof host);
    lull__address address, again;
    if (lull__address_parse(&address, text, 443, &reason) < 0)
        return;
    lull__address_text written = lull__address_format(&address);
    REQUIRE(lull__address_parse(&again, written.text, -1, &reason) >= 0);
    REQUIRE(strcmp(lull__address_format(&again).text, written.text) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const parsers[])(const char *, size_t) = {
        fuzz_timeout, fuzz_names, fuzz_message, fuzz_metadata, fuzz_details, fuzz_address};
    if (size > 0)
        parsers[data[0] % LULL__COUNT(parsers)]((const char *)data + 1, size - 1);
    lull__arena_clear(&arena);
    return 0;
}
