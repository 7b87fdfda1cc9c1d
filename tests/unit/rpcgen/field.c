/* Declared defaults, as generated initialisers. */
#include "kinds/legacy.pb-c.h"
#include "tests/support/unit.h"

static const Kinds__Legacy__Defaults defaults = KINDS__LEGACY__DEFAULTS__INIT;

TEST(numbers_keep_their_extremes)
{
    ck_assert(isinf(defaults.big) && defaults.big > 0);
    ck_assert(isinf(defaults.small) && defaults.small < 0);
    ck_assert(isnan(defaults.odd));
    ck_assert(defaults.tenth == 0.1F);
    ck_assert(defaults.minus_zero == 0 && signbit(defaults.minus_zero));
    ck_assert(defaults.least == INT64_MIN && defaults.most == UINT64_MAX);
    ck_assert(defaults.least32 == INT32_MIN && defaults.yes);
}

TEST(text_keeps_every_byte)
{
    static const uint8_t data[] = {'a', 0, '1', '\n', 0xff, '\''};
    ck_assert_str_eq(defaults.text, "\"é\\ ?\?/ \n*/%s");
    ck_assert_uint_eq(defaults.data.len, sizeof(data));
    ck_assert_mem_eq(defaults.data.data, data, sizeof(data));
}

TEST(an_enum_starts_at_its_first_value_or_its_default)
{
    ck_assert_int_eq(defaults.level, INT32_MAX);
    ck_assert_int_eq(defaults.old_level, 2);
}

TEST(members_of_a_oneof_have_defaults_too)
{
    ck_assert_int_eq(kinds__legacy__defaults__get_number(&defaults), 7);
    ck_assert_str_eq(kinds__legacy__defaults__get_word(&defaults), "none");
    ck_assert_mem_eq(kinds__legacy__defaults__get_raw(&defaults).data, "raw", 3);
}
