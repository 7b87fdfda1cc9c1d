/* UTF-8 as RFC 3629 defines it. */
#include "wire/utf8.h"

static inline bool is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

static inline size_t character(const uint8_t *text, size_t size)
{
    uint8_t first = text[0];
    if (first < 0x80)
        return 1;
    if (first < 0xc2 || first > 0xf4 || size < 2 || !is_continuation(text[1]))
        return 0;
    if (first < 0xe0)
        return 2;
    if (size < 3 || !is_continuation(text[2]))
        return 0;
    unsigned lead = (unsigned)first << 8 | text[1];
    if (first < 0xf0)
        return lead >= 0xe0a0 && (lead < 0xeda0 || lead > 0xedbf) ? 3 : 0;
    return size >= 4 && is_continuation(text[3]) && lead >= 0xf090 && lead < 0xf490 ? 4 : 0;
}

size_t lull__utf8_character(const uint8_t *text, size_t size)
{
    return character(text, size);
}

bool lull__utf8_is_text(const uint8_t *text, size_t size)
{
    const uint8_t *end = text + size;
    while (text < end) {
        size_t left = (size_t)(end - text);
        if (*text < 0x80 && left >= sizeof(uint64_t) && !lull__utf8_suspects(text)) {
            text += sizeof(uint64_t);
            continue;
        }
        size_t length = *text ? character(text, left) : 0;
        if (length == 0)
            return false;
        text += length;
    }
    return true;
}
