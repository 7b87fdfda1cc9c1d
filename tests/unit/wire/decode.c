/* Decoding: what the differential test in tests/wire cannot see, such as reasons and limits. */
#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "sample2.pb-c.h"
#include "sample3.pb-c.h"
#include "tests/support/unit.h"
#include "tests/unit/wire/faults.h"
#include "wire/codec.h"

#define BYTES(literal) literal, sizeof(literal) - 1
#define TREE2 (&sample2__tree__descriptor)
#define TREE3 (&sample3__tree__descriptor)
#define MAPS (&sample2__maps__descriptor)

static lull__arena arena;
static lull__reason reason;
static const ProtobufCMessage *message;
static uint8_t input[LULL__MIB(4)];

static int decode(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size)
{
    lull__arena_clear(&arena);
    return lull__decode(type, (lull_bytes){bytes, size}, LULL__MIB(128), &arena, &message, &reason);
}

static size_t repeat(const char *bytes, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(input + i * size, bytes, size);
    return count * size;
}

/* Puts the last `size` bytes of the input in a field, and returns the new size. */
static size_t enclose(size_t size, unsigned number)
{
    unsigned tag = number << 3 | 2;
    uint8_t head[] = {(uint8_t)(tag | 0x80),        (uint8_t)(tag >> 7),
                      (uint8_t)(size | 0x80),       (uint8_t)(size >> 7 | 0x80),
                      (uint8_t)(size >> 14 | 0x80), (uint8_t)(size >> 21)};
    size += sizeof head;
    memcpy(input + sizeof input - size, head, sizeof head);
    return size;
}

static const struct {
    const ProtobufCMessageDescriptor *type;
    const char *bytes;
    size_t size;
    const char *reason;
} faults[] = {
    {TREE3, BYTES("\x72\x01\xff"), "sample3.Tree.one_string is not valid UTF-8"},
    {TREE3, BYTES("\x72\x03x\0y"), "sample3.Tree.one_string has a NUL in it"},
    {TREE2, BYTES("\x2a\x02\xff\0"), "sample2.Tree.one_string has a NUL in it"},
    {TREE3, BYTES("\xaa\x02\0\xaa\x02\x03\x12\x01\x80"),
     "sample3.Tree.many_leaf[1].text is not valid UTF-8"},
    {TREE3, BYTES("\xea\x03\x03\x0a\x01\x80"), "sample3.Tree.names[0].key is not valid UTF-8"},
    {TREE3, BYTES("\x8a\x01\x05\x08"),
     "sample3.Tree.one_leaf is cut short, or has a varint that is too long"},
    {TREE3, BYTES("\xfa\x01\x03xyz"), "sample3.Tree.many_float ends in part of a value"},
    {TREE3, BYTES("\x0f"), "sample3.Tree.one_int32 has an invalid wire type"},
    {TREE3, BYTES("\0\0"), "sample3.Tree has a field with the number 0"},
    {TREE3, BYTES("\x9b\x01"), "sample3.Tree has a group that does not end"},
    {TREE2, BYTES("\x52\x02\x08\x01"), "sample2.Tree.one_pair.right is required"},
    {MAPS, BYTES("\x12\x02\x08\x01"), "sample2.Maps.pairs[0].value is required"},
};

TEST_EACH(a_refusal_names_the_field, LULL__COUNT(faults))
{
    ck_assert_int_eq(decode(faults[_i].type, faults[_i].bytes, faults[_i].size), -EBADMSG);
    ck_assert_str_eq(reason.text, faults[_i].reason);
}

TEST(no_bytes_are_an_empty_message)
{
    ck_assert_int_eq(decode(TREE3, NULL, 0), 0);
    ck_assert_str_eq(((const Sample3__Tree *)message)->one_string, "");
}

TEST(very_deep_input_is_refused_with_both_ends_of_its_path)
{
    size_t size = 0;
    while (size < LULL__MIB(1))
        size = enclose(size, 18);
    ck_assert_int_eq(decode(TREE3, input + sizeof input - size, size), -EBADMSG);
    ck_assert_ptr_eq(strstr(reason.text, "sample3.Tree...one_tree."), reason.text);
    ck_assert_ptr_nonnull(strstr(reason.text, ".one_tree is nested more than 100 deep"));
    ck_assert_int_eq(decode(TREE3, input, repeat(BYTES("\x9b\x01"), 1 << 20)), -EBADMSG);
}

TEST_EACH(input_that_would_swell_is_refused_within_the_limit, 2)
{
    size_t size = repeat(BYTES("\xb2\x02\0"), 1 << 20);
    if (_i == 1)
        input[1] = 0; /* a number with the wrong wire type, which takes it through the rewrite */
    ck_assert_int_eq(
        lull__decode(TREE3, (lull_bytes){input, size}, LULL__MIB(8), &arena, &message, &reason),
        -EMSGSIZE);
    ck_assert_str_eq(reason.text, "sample3.Tree would take more than 8388608 bytes of memory");
    ck_assert_uint_lt(arena.size, LULL__MIB(11));
}

/* protobuf-c alone copies the array at each merge, which no limit on memory would allow. */
TEST(a_submessage_that_occurs_very_often_merges_in_little_memory)
{
    enum { COUNT = 200000 };
    size_t size = repeat(BYTES("\x92\x01\x06\x92\x01\x03\xa8\x01\x07"), COUNT);
    ck_assert_int_eq(decode(TREE3, input, size), 0);
    ck_assert_uint_eq(((const Sample3__Tree *)message)->one_tree->one_tree->n_many_int32, COUNT);
}

TEST(a_large_map_keeps_the_last_value_of_each_key)
{
    enum { KEYS = 100000, ENTRY = 10 };
    size_t size = repeat(BYTES("\x8a\x04\x07\x0d"
                               "KEY_\x10\0"),
                         2 * KEYS);
    for (uint32_t i = 0; i < 2 * KEYS; i++) {
        uint32_t key = i % KEYS << 12;
        memcpy(input + i * ENTRY + 4, &key, sizeof key);
        input[i * ENTRY + 9] = i >= KEYS;
    }
    ck_assert_int_eq(decode(TREE3, input, size), 0);
    const Sample3__Tree *tree = (const Sample3__Tree *)message;
    ck_assert_uint_eq(tree->n_shades, KEYS);
    size_t dark = 0;
    for (size_t i = 0; i < KEYS; i++)
        dark += tree->shades[i]->value == SAMPLE3__SHADE__SHADE_DARK;
    ck_assert_uint_eq(dark, KEYS);
}

/* Python's dynamic messages keep such an entry; generated C++ and Java do as here. */
TEST(an_entry_whose_value_a_closed_enum_lacks_is_an_unknown_field)
{
    static const char bytes[] = "\x0a\x04\x08\x01\x10\x01\x0a\x04\x08\x01\x10\x09";
    ck_assert_int_eq(decode(MAPS, BYTES(bytes)), 0);
    const Sample2__Maps *maps = (const Sample2__Maps *)message;
    ck_assert(maps->n_sizes == 1 && maps->sizes[0]->value == SAMPLE2__SIZE__SIZE_SMALL);
    uint8_t again[sizeof bytes];
    ck_assert_uint_eq(protobuf_c_message_get_packed_size(message), sizeof bytes - 1);
    protobuf_c_message_pack(message, again);
    ck_assert_mem_eq(again, bytes, sizeof bytes - 1);
}

TEST(an_entry_keeps_no_value_that_was_replaced)
{
    ck_assert_int_eq(decode(MAPS, BYTES("\x0a\x06\x08\x01\x10\x09\x10\x01")), 0);
    ck_assert_uint_eq(protobuf_c_message_get_packed_size(message), 6);
}

TEST(a_large_blob_is_left_in_place_only_on_request)
{
    size_t blob = LULL__MIB(1), size = enclose(enclose(blob, 4), 17);
    lull_bytes bytes = {input + sizeof input - size, size};
    ck_assert_int_eq(lull__decode_in_place(TREE3, bytes, 4096, &arena, &message, &reason), 1);
    ProtobufCBinaryData value = ((const Sample3__Tree *)message)->one_leaf->blob;
    ck_assert(value.len == blob && value.data == input + sizeof input - blob);

    ck_assert_int_eq(decode(TREE3, bytes.data, size), 0);
    value = ((const Sample3__Tree *)message)->one_leaf->blob;
    ck_assert(value.len == blob && value.data != input + sizeof input - blob);
}

static int decode_awkward_input(void)
{
    size_t size = repeat(BYTES("\x92\x01\x03\xf2\x03\0\x92\x04\0\x0d-32-"), 100);
    int r = decode(TREE3, input, size);
    return r == -ENOMEM && !strstr(reason.text, "memory") ? -EILSEQ : r;
}

TEST(decoding_survives_any_failed_allocation)
{
    ck_assert_int_gt(fail_each_allocation(decode_awkward_input), 200);
}
