/* The grpc-timeout header: up to eight digits and a unit. */
#include "wire/timeout.h"

#include <errno.h>

#include "base/macros.h"

enum { MAX_DIGITS = 8, MAX_COUNT = 99999999 };

static const struct {
    char letter;
    lull__time span;
} units[] = {
    {'n', 1},
    {'u', 1000},
    {'m', LULL__MS(1)},
    {'S', LULL__SEC(1)},
    {'M', LULL__SEC(60)},
    {'H', LULL__SEC(3600)},
};

lull__time lull__timeout_parse(const char *text, size_t size)
{
    if (size < 2 || size > MAX_DIGITS + 1)
        return -EINVAL;
    lull__time count = 0;
    for (size_t i = 0; i < size - 1; i++) {
        if (text[i] < '0' || text[i] > '9')
            return -EINVAL;
        count = count * 10 + (text[i] - '0');
    }
    for (size_t i = 0; i < LULL__COUNT(units); i++) {
        lull__time span;
        if (units[i].letter == text[size - 1])
            return __builtin_mul_overflow(count, units[i].span, &span) ? LULL__NEVER : span;
    }
    return -EINVAL;
}

size_t lull__timeout_format(lull__time span, char text[LULL__TIMEOUT_TEXT_BYTES])
{
    span = LULL__MAX(span, 1);
    size_t unit = 0;
    while (unit + 1 < LULL__COUNT(units) && span > MAX_COUNT * units[unit].span)
        unit++;
    uint32_t count = (uint32_t)((span - 1) / units[unit].span + 1);

    size_t digits = 1;
    for (uint32_t bound = 10; count >= bound; bound *= 10)
        digits++;
    for (size_t i = digits; i > 0; i--, count /= 10)
        text[i - 1] = (char)('0' + count % 10);
    text[digits] = units[unit].letter;
    text[digits + 1] = '\0';
    return digits + 1;
}
