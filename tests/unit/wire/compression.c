/* gzip and deflate. */
#include "wire/compression.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"
#include "tests/unit/wire/faults.h"

#define BYTES(literal) ((lull_bytes){literal, sizeof(literal) - 1})
/* "hello", as Python's gzip and zlib modules write it. */
#define GZIP "\x1f\x8b\x08\0\0\0\0\0\x02\x03\xcb\x48\xcd\xc9\xc9\x07\0\x86\xa6\x10\x36\x05\0\0\0"
#define ZLIB "\x78\x9c\xcb\x48\xcd\xc9\xc9\x07\0\x06\x2c\x02\x15"

static lull__reason reason;
static uint8_t plain[LULL__MIB(1)];

static void expect_text(lull_compression compression, lull_bytes bytes, const char *text)
{
    lull__block *block;
    ck_assert_int_eq(lull__decompress(compression, bytes, 100, &block, &reason), 0);
    ck_assert_uint_eq(block->size, strlen(text));
    ck_assert_mem_eq(block->bytes, text, block->size);
    lull__block_unref(block);
}

static void expect_fault(lull_compression compression, lull_bytes bytes, const char *text)
{
    lull__block *block;
    ck_assert_int_eq(lull__decompress(compression, bytes, 100, &block, &reason), -EBADMSG);
    ck_assert_msg(strstr(reason.text, text), "%s", reason.text);
}

static int round_trip(lull_compression compression, size_t size, size_t limit)
{
    lull__block *packed = NULL, *unpacked = NULL;
    int r = lull__compress(compression, (lull_bytes){plain, size}, 5, &packed);
    if (r == 0)
        r = lull__decompress(compression, (lull_bytes){packed->bytes + 5, packed->size - 5}, limit,
                             &unpacked, &reason);
    if (r == 0 && (unpacked->size != size || memcmp(unpacked->bytes, plain, size) != 0))
        r = -EILSEQ;
    lull__block_unref(packed);
    lull__block_unref(unpacked);
    return r;
}

TEST(names_are_read_alone_and_in_lists)
{
    ck_assert_int_eq(lull__compression_parse("gzip", 4), LULL_GZIP);
    ck_assert_int_eq(lull__compression_parse("gzip", 3), -ENOTSUP);
    ck_assert_str_eq(lull__compression_name(LULL_DEFLATE), "deflate");
    static const char list[] = "zstd,, Deflate ,gzipped";
    ck_assert_uint_eq(lull__compression_parse_list(list, strlen(list)), 1U << LULL_DEFLATE);
    ck_assert_uint_eq(
        lull__compression_parse_list(LULL__ACCEPTED_ENCODINGS, strlen(LULL__ACCEPTED_ENCODINGS)),
        7);
}

TEST(the_output_of_others_is_read)
{
    expect_text(LULL_DEFLATE, BYTES(ZLIB), "hello");
    expect_text(LULL_GZIP, BYTES(GZIP), "hello");
    expect_text(LULL_GZIP, BYTES(GZIP GZIP), "hellohello");
    expect_text(LULL_GZIP, BYTES(""), "");
}

TEST(bad_input_is_refused_with_the_cause)
{
    expect_fault(LULL_GZIP, BYTES(ZLIB), "not valid gzip: incorrect header");
    expect_fault(LULL_DEFLATE, BYTES(GZIP), "not valid deflate: incorrect header");
    expect_fault(LULL_DEFLATE, BYTES(ZLIB "x"), "bytes follow its end");
    for (size_t size = 1; size < sizeof GZIP - 1; size++)
        expect_fault(LULL_GZIP, (lull_bytes){GZIP, size}, "cut short");
}

TEST_EACH(the_limit_applies_to_the_byte_after_decompression, 4)
{
    lull_compression compression = _i % 2 ? LULL_GZIP : LULL_DEFLATE;
    uint32_t noise = _i / 2 ? 1 : 0;
    for (size_t i = 0; i < sizeof plain; i++, noise *= 2654435761U)
        plain[i] = (uint8_t)(noise >> 24);
    ck_assert_int_eq(round_trip(compression, 0, 0), 0);
    for (size_t size = 1; size <= sizeof plain / 4; size *= 8) {
        ck_assert_int_eq(round_trip(compression, size, size), 0);
        ck_assert_int_eq(round_trip(compression, size, size - 1), -EMSGSIZE);
    }
}

static int large_round_trip(void)
{
    return round_trip(LULL_GZIP, sizeof plain, SIZE_MAX);
}

TEST(compression_survives_any_failed_allocation)
{
    ck_assert_int_gt(fail_each_allocation(large_round_trip), 8);
}
