/* UTF-8, against the C library's reading of it. */
#include "wire/utf8.h"

#include <iconv.h>

#include "tests/support/unit.h"

static bool iconv_accepts(iconv_t converter, uint8_t *text, size_t size)
{
    char wide[16], *in = (char *)text, *out = wide;
    size_t room = sizeof wide;
    return iconv(converter, &in, &size, &out, &room) == 0;
}

TEST(every_start_of_a_character_is_judged_as_iconv_does)
{
    static const uint8_t tails[] = {0x7f, 0x80, 0xbf, 0xc0};
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    unsigned wrong = 0, valid = 0;
    for (unsigned i = 0; i < 128 * 255 * 16; i++) {
        uint8_t text[] = {(uint8_t)(128 + i / 16 / 255), (uint8_t)(1 + i / 16 % 255),
                          tails[i / 4 % 4], tails[i % 4]};
        for (size_t size = 1; size <= sizeof text; size++) {
            bool accepted = lull__utf8_is_text(text, size);
            valid += accepted;
            wrong += accepted != iconv_accepts(converter, text, size);
        }
    }
    iconv_close(converter);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_gt(valid, 0);
}

TEST(a_bad_byte_is_found_at_any_place_in_a_text_of_any_size)
{
    uint8_t text[300];
    memset(text, 'a', sizeof text);
    unsigned wrong = 0;
    for (size_t size = 0; size <= sizeof text; size++) {
        wrong += !lull__utf8_is_text(text, size);
        wrong += lull__utf8_is_short_and_plain(text, size) != (size <= 16);
        for (size_t i = 0; i < 2 * size; i++) {
            text[i / 2] = (uint8_t)(i % 2 * 0x80);
            wrong += lull__utf8_is_text(text, size) || lull__utf8_is_short_and_plain(text, size);
            text[i / 2] = 'a';
        }
    }
    ck_assert_uint_eq(wrong, 0);
}
