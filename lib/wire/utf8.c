/* UTF-8 as RFC 3629 defines it. */
#include "wire/utf8.h"

#include "base/macros.h"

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

/* The length of the start of `text` that is ASCII with no NUL, or of most of it. */
static inline size_t plain_prefix(const uint8_t *text, size_t size)
{
    typedef int8_t lanes __attribute__((vector_size(16)));
    enum { WORD = sizeof(uint64_t), STRIDE = 4 * sizeof(lanes) };
    size_t at = 0;
    for (; size - at >= STRIDE; at += STRIDE) {
        lanes plain = ~(lanes){0}, part;
#pragma GCC unroll 4
        for (size_t i = 0; i < STRIDE; i += sizeof part) {
            memcpy(&part, text + at + i, sizeof part);
            plain &= part > 0;
        }
        uint64_t halves[2];
        memcpy(halves, &plain, sizeof halves);
        if (~(halves[0] & halves[1]))
            break;
    }
    for (; size - at >= WORD; at += WORD)
        if (lull__utf8_suspects(text + at))
            return at;
    return size >= WORD && !lull__utf8_suspects(text + size - WORD) ? size : at;
}

bool lull__utf8_is_text(const uint8_t *text, size_t size)
{
    /* After a stretch that is not plain, look again this much later. */
    enum { SLOW_STRETCH = 128 };
    for (size_t at = 0; at < size;) {
        at += plain_prefix(text + at, size - at);
        for (size_t stop = LULL__MIN(at + SLOW_STRETCH, size); at < stop;) {
            size_t length = text[at] ? character(text + at, size - at) : 0;
            if (length == 0)
                return false;
            at += length;
        }
    }
    return true;
}
