/* Status codes and messages. */
#include "wire/status.h"

#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"

static lull_code parse(const char *text)
{
    return lull__status_parse_code(text, strlen(text));
}

TEST(codes_survive_the_wire_and_anything_else_is_unknown)
{
    for (lull_code code = LULL_OK; code < LULL_CODE_COUNT; code++)
        ck_assert_int_eq(parse(lull__status_format_code(code)), code);
    const char *others[] = {"", "17", "-1", "0x", " 0", "OK", "4294967296"};
    for (size_t i = 0; i < LULL__COUNT(others); i++)
        ck_assert_int_eq(parse(others[i]), LULL_UNKNOWN);
    ck_assert_str_eq(lull__status_format_code((lull_code)99), "2");
    ck_assert_str_eq(lull_code_name(LULL_UNAUTHENTICATED), "UNAUTHENTICATED");
    ck_assert_str_eq(lull_code_name(LULL_PENDING), "PENDING");
}

TEST(http_statuses_and_resets_map_as_grpc_specifies)
{
    const int statuses[][2] = {{200, 2},  {400, 13}, {401, 16}, {403, 7},  {404, 12},
                               {429, 14}, {500, 2},  {502, 14}, {503, 14}, {504, 14}};
    for (size_t i = 0; i < LULL__COUNT(statuses); i++)
        ck_assert_int_eq(lull__status_from_http(statuses[i][0]), statuses[i][1]);
    const int resets[] = {13, 13, 13, 13, 13, 13, 13, 14, 1, 13, 13, 8, 7, 13};
    for (uint32_t error = 0; error < LULL__COUNT(resets); error++)
        ck_assert_int_eq(lull__status_from_reset(error), resets[error]);
}

static const char *const encodings[][2] = {
    {"", ""},
    {"100% ~fine~", "100%25 ~fine~"},
    {"\t\r\n\x7f☺😈", "%09%0D%0A%7F%E2%98%BA%F0%9F%98%88"},
    {"  spaces  ", "%20 spaces %20"},
};

TEST_EACH(a_message_is_percent_encoded, LULL__COUNT(encodings))
{
    lull__arena arena = {0};
    const char *plain = encodings[_i][0], *encoded = encodings[_i][1];
    ck_assert_str_eq(lull__status_encode_message(plain, &arena), encoded);
    ck_assert_str_eq(lull__status_decode_message(encoded, strlen(encoded), &arena), plain);
    lull__arena_clear(&arena);
}

static const char *const passed_through[] = {"%", "50%", "%4", "%zz", "%4g", "a%00b", "%41%FF"};

TEST_EACH(bad_percent_encoding_is_passed_through, LULL__COUNT(passed_through))
{
    lull__arena arena = {0};
    const char *text = passed_through[_i];
    ck_assert_str_eq(lull__status_decode_message(text, strlen(text), &arena), text);
    lull__arena_clear(&arena);
}

TEST(bytes_that_are_not_utf8_are_replaced)
{
    lull__arena arena = {0};
    ck_assert_str_eq(lull__status_encode_message("a\xffz", &arena), "a%EF%BF%BDz");
    lull__arena_clear(&arena);
}

TEST(a_long_message_is_cut_between_characters_and_not_after_a_space)
{
    lull__arena arena = {0};
    char text[LULL__STATUS_MESSAGE_BYTES + 8] = {0};
    memset(text, 'a', LULL__STATUS_MESSAGE_BYTES);
    ck_assert_str_eq(lull__status_encode_message(text, &arena), text);
    memcpy(text + LULL__STATUS_MESSAGE_BYTES - 8, " ☺", sizeof " ☺");
    const char *encoded = lull__status_encode_message(text, &arena);
    text[LULL__STATUS_MESSAGE_BYTES - 8] = '\0';
    ck_assert_str_eq(encoded, text);
    lull__arena_clear(&arena);
}
