/* Custom metadata, and base64 through it. */
#include "wire/metadata.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"

static lull__arena arena;
static lull__metadata section;
static lull__reason reason;

static int receive(const char *key, const char *value)
{
    return lull__metadata_receive(&section, &arena, key, strlen(key), value, strlen(value));
}

static int add(const char *key, const char *value)
{
    return lull__metadata_add(&section, &arena, &(lull_meta){key, value, strlen(value)}, &reason);
}

static const char *find(const char *key, size_t nth)
{
    const lull_meta *found = lull__metadata_find(&section, key, nth);
    return found && found->size == strlen(found->value) ? found->value : NULL;
}

TEST(repeated_keys_keep_their_order_and_text_keeps_its_commas)
{
    ck_assert(!receive("a", "1, 2") && !receive("ab", "x") && !receive("a", ""));
    ck_assert_pstr_eq(find("A", 0), "1, 2");
    ck_assert_pstr_eq(find("a", 1), "");
    ck_assert_ptr_null(find("a", 2));
    ck_assert_uint_eq(section.count, 3);
    ck_assert_uint_eq(section.bytes, 9 + 3 * 32);
}

static const char *const vectors[][3] = {
    {"", "", ""},
    {"f", "Zg", "Zg=="},
    {"fo", "Zm8", "Zm8="},
    {"foo", "Zm9v", "Zm9v"},
    {"\xfb\xff\xbf\x01", "+/+/AQ", "+/+/AQ=="},
};

TEST_EACH(binary_values_go_without_padding_and_come_with_or_without, LULL__COUNT(vectors))
{
    ck_assert(!add("X-Bin", vectors[_i][0]));
    ck_assert(!receive("x-bin", vectors[_i][1]) && !receive("x-bin", vectors[_i][2]));
    ck_assert_pstr_eq(find("x-bin", 0), vectors[_i][1]);
    ck_assert_pstr_eq(find("x-bin", 1), vectors[_i][0]);
    ck_assert_pstr_eq(find("x-bin", 2), vectors[_i][0]);
}

TEST(binary_values_that_a_proxy_joined_are_split)
{
    ck_assert_int_eq(receive("x-bin", "Zg==, Zm8,"), 0);
    ck_assert_pstr_eq(find("x-bin", 0), "f");
    ck_assert_pstr_eq(find("x-bin", 1), "fo");
    ck_assert_pstr_eq(find("x-bin", 2), "");
}

TEST(bad_base64_is_refused)
{
    const char *values[] = {"Z", "Zg=", "Z===", "====", "Zg==Zg==", "Z g", "Zm-_", "Zm\xc3\xa9"};
    for (size_t i = 0; i < LULL__COUNT(values); i++)
        ck_assert_msg(receive("x-bin", values[i]) == -EBADMSG, "%s", values[i]);
}

TEST(bad_and_reserved_keys_are_refused_by_name)
{
    const char *keys[] = {"", ":path", "a b", "é", "TE", "Grpc-Status", "connection", "host"};
    for (size_t i = 0; i < LULL__COUNT(keys); i++) {
        ck_assert_int_eq(add(keys[i], "v"), -EINVAL);
        ck_assert_ptr_nonnull(strstr(reason.text, keys[i]));
    }
    ck_assert(!add("grpc-trace-bin", "v") && !add("grpc", "v") && !add("A_b.9-", "v"));
    ck_assert_uint_eq(section.count, 3);
}

TEST(text_values_are_printable_and_lose_their_outer_spaces)
{
    ck_assert_int_eq(add("k", "a\r\nb: c"), -EINVAL);
    ck_assert_int_eq(add("k", "é"), -EINVAL);
    ck_assert_int_eq(add("k", " a b "), 0);
    ck_assert_pstr_eq(find("k", 0), "a b");
}

TEST(a_section_stops_at_its_limit)
{
    static char value[1024 - 32];
    memset(value, 'v', sizeof value - 1);
    for (int i = 0; i < 60; i++)
        ck_assert_int_eq(add("k", value), 0);
    ck_assert_int_eq(add("k", ""), -EMSGSIZE);
    lull_meta absurd = {"k-bin", value, SIZE_MAX / 4 * 3 + 3};
    ck_assert_int_eq(lull__metadata_add(&(lull__metadata){0}, &arena, &absurd, &reason), -EMSGSIZE);
}
