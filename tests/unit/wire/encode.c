/* Encoding messages that a program built, rightly or wrongly. */
#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "sample2.pb-c.h"
#include "sample3.pb-c.h"
#include "tests/support/unit.h"
#include "tests/unit/wire/faults.h"
#include "wire/codec.h"

#define BYTES(literal) literal, sizeof(literal) - 1

enum { HEADROOM = 5 };

static Sample3__Tree tree = SAMPLE3__TREE__INIT;
static Sample3__Leaf leaf = SAMPLE3__LEAF__INIT;
static char bad_text[] = "\xc0\x80";

static void expect_bytes(const void *message, const void *bytes, size_t size)
{
    lull__block *block;
    lull__reason reason;
    ck_assert_int_eq(lull__encode(message, HEADROOM, &block, &reason), 0);
    ck_assert_uint_eq(block->size, HEADROOM + size);
    ck_assert(memcmp(block->bytes + HEADROOM, bytes, size) == 0);
    ck_assert_uint_le(block->capacity, 3 * size + LULL__KIB(20));
    lull__block_unref(block);
}

static void expect_fault(const void *message, int error, const char *text)
{
    lull__block *block;
    lull__reason reason;
    ck_assert_int_eq(lull__encode(message, HEADROOM, &block, &reason), error);
    ck_assert_msg(strstr(reason.text, text), "%s", reason.text);
}

TEST(null_inside_a_repeated_field_is_an_error)
{
    static Sample3__Leaf *leaves[] = {&leaf, NULL};
    static char *strings[] = {NULL};
    tree.n_many_leaf = 2;
    expect_fault(&tree, -EBADMSG, "sample3.Tree.many_leaf has a count but no array");
    tree.many_leaf = leaves;
    expect_fault(&tree, -EBADMSG, "sample3.Tree.many_leaf[1] is NULL");
    tree.n_many_string = 1;
    tree.many_string = strings;
    expect_fault(&tree, -EBADMSG, "sample3.Tree.many_string[0] is NULL");
    tree.one_bytes.len = 1;
    expect_fault(&tree, -EBADMSG, "sample3.Tree.one_bytes has a length but no data");
}

TEST(a_message_without_its_init_is_an_error)
{
    static Sample3__Leaf blank;
    expect_fault(NULL, -EBADMSG, "NULL");
    expect_fault(&blank, -EBADMSG, "__INIT");
    tree.one_leaf = &blank;
    expect_fault(&tree, -EBADMSG, "sample3.Tree.one_leaf was not set up with the __INIT");
    memset(&blank, 0xa5, sizeof blank);
    expect_fault(&tree, -EBADMSG, "sample3.Tree.one_leaf was not set up with the __INIT");
}

TEST(a_cycle_is_an_error)
{
    tree.one_tree = tree.last_tree = &tree;
    expect_fault(&tree, -EBADMSG, "one_tree is nested more than 100 deep, or is part of a cycle");
}

TEST(only_proto3_strings_must_be_utf8)
{
    leaf.text = bad_text;
    tree.pick_case = SAMPLE3__TREE__PICK_PICK_LEAF;
    tree.pick_leaf = &leaf;
    expect_fault(&tree, -EBADMSG, "sample3.Tree.pick_leaf.text is not valid UTF-8");
    Sample2__Tree old = SAMPLE2__TREE__INIT;
    old.one_string = bad_text;
    expect_bytes(&old, BYTES("\x2a\x02\xc0\x80"));
}

TEST(a_required_pointer_must_be_set)
{
    Sample2__Pair pair = SAMPLE2__PAIR__INIT;
    expect_fault(&pair, -EBADMSG, "sample2.Pair.right is required");
}

TEST(negative_zero_is_sent_and_the_message_is_left_alone)
{
    leaf.real = -0.0;
    tree.one_float = -0.0F;
    tree.one_leaf = &leaf;
    expect_bytes(&tree, BYTES("\x8a\x01\x09\x19\0\0\0\0\0\0\0\x80\x5d\0\0\0\x80"));
    ck_assert(tree.one_leaf == &leaf && leaf.base.n_unknown_fields == 0);
}

TEST(a_chosen_member_of_a_oneof_is_sent_even_if_null)
{
    tree.one_string = NULL;
    tree.pick_case = SAMPLE3__TREE__PICK_PICK_STRING;
    expect_bytes(&tree, BYTES("\xb2\x03\0"));
    tree.pick_case = SAMPLE3__TREE__PICK_PICK_LEAF;
    expect_bytes(&tree, BYTES("\xc2\x03\0"));
}

TEST(a_message_of_two_gibibytes_is_refused)
{
    static uint8_t blob[LULL__MIB(1)];
    static Sample3__Leaf *leaves[2048];
    leaf.blob = (ProtobufCBinaryData){sizeof blob, blob};
    for (size_t i = 0; i < LULL__COUNT(leaves); i++)
        leaves[i] = &leaf;
    tree.many_leaf = leaves;
    tree.n_many_leaf = LULL__COUNT(leaves);
    expect_fault(&tree, -EMSGSIZE, "sample3.Tree is 2 GiB or more");
    leaf.blob.len = SIZE_MAX;
    expect_fault(&tree, -EMSGSIZE, "sample3.Tree.many_leaf[0].blob");
}

static int64_t numbers[1 << 20];

TEST_EACH(large_messages_have_the_bytes_that_protobuf_c_gives_them, 4)
{
    static uint8_t expected[LULL__MIB(2)];
    tree.many_int64 = numbers;
    tree.n_many_int64 = (size_t[]){0, 100000, 100000, LULL__COUNT(numbers)}[_i];
    if (_i == 1)
        memset(numbers, 0xff, sizeof numbers);
    leaf.blob = (ProtobufCBinaryData){_i == 0 ? LULL__MIB(1) : 0, (uint8_t *)numbers};
    tree.one_leaf = &leaf;
    expect_bytes(&tree, expected, protobuf_c_message_pack(&tree.base, expected));
}

static int encode_awkward_message(void)
{
    Sample3__Leaf *leaves[100];
    for (size_t i = 0; i < LULL__COUNT(leaves); i++)
        leaves[i] = &leaf;
    Sample3__Tree awkward = SAMPLE3__TREE__INIT;
    leaf.real = -0.0;
    awkward.many_leaf = leaves;
    awkward.n_many_leaf = LULL__COUNT(leaves);
    awkward.many_int64 = numbers;
    awkward.n_many_int64 = 10000;

    lull__block *block = NULL;
    lull__reason reason;
    int r = lull__encode(&awkward.base, HEADROOM, &block, &reason);
    lull__block_unref(block);
    return r;
}

TEST(encoding_survives_any_failed_allocation)
{
    ck_assert_int_gt(fail_each_allocation(encode_awkward_message), 3);
}
