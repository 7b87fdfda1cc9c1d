/* The grpc-timeout header. */
#include "wire/timeout.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"

static const struct {
    const char *text;
    lull__time span;
} readings[] = {
    {"1n", 1},
    {"0n", 0},
    {"007u", 7000},
    {"250m", LULL__MS(250)},
    {"99999999S", LULL__SEC(99999999)},
    {"2M", LULL__SEC(120)},
    {"1H", LULL__SEC(3600)},
    {"99999999H", LULL__NEVER},
    {"", -EINVAL},
    {"S", -EINVAL},
    {"10", -EINVAL},
    {"1s", -EINVAL},
    {"-1S", -EINVAL},
    {"1 S", -EINVAL},
    {"1.5S", -EINVAL},
    {"100000000n", -EINVAL},
};

TEST_EACH(a_timeout_is_read_or_refused, LULL__COUNT(readings))
{
    const char *text = readings[_i].text;
    ck_assert_int_eq(lull__timeout_parse(text, strlen(text)), readings[_i].span);
}

static const struct {
    lull__time span;
    const char *text;
} writings[] = {
    {1, "1n"},
    {99999999, "99999999n"},
    {100000000, "100000u"},
    {100000001, "100001u"},
    {LULL__SEC(100), "100000m"},
    {LULL__SEC(100000000), "1666667M"},
    {LULL__NEVER, "2562048H"},
};

TEST_EACH(a_timeout_is_written_in_the_finest_unit_and_rounded_up, LULL__COUNT(writings))
{
    char text[LULL__TIMEOUT_TEXT_BYTES];
    ck_assert_uint_eq(lull__timeout_format(writings[_i].span, text), strlen(writings[_i].text));
    ck_assert_str_eq(text, writings[_i].text);
}
