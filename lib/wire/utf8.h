/* UTF-8 as RFC 3629 defines it: no overlong forms, no surrogates, nothing above U+10FFFF. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The length of the character that starts `text`, or 0 if it is invalid. `size` is not 0. */
size_t lull__utf8_character(const uint8_t *text, size_t size);

/* Whether `text` is UTF-8 with no NUL in it. */
bool lull__utf8_is_text(const uint8_t *text, size_t size);

/* Has a top bit set in some byte exactly if one of the eight at `text` is NUL or not ASCII. */
static inline uint64_t lull__utf8_suspects(const uint8_t *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return ((word - 0x0101010101010101U) | word) & 0x8080808080808080U;
}

/* Whether `text` is at most 16 bytes of ASCII with no NUL: the usual case, which needs no loop. */
static inline bool lull__utf8_is_short_and_plain(const uint8_t *text, size_t size)
{
    if (size >= sizeof(uint64_t))
        return size <= 2 * sizeof(uint64_t) &&
               !(lull__utf8_suspects(text) | lull__utf8_suspects(text + size - sizeof(uint64_t)));
    if (size >= sizeof(uint32_t)) {
        uint32_t ends[2];
        memcpy(&ends[0], text, sizeof ends[0]);
        memcpy(&ends[1], text + size - sizeof ends[1], sizeof ends[1]);
        return !lull__utf8_suspects((const uint8_t *)ends);
    }
    return size == 0 ||
           ((int8_t)text[0] > 0 && (int8_t)text[size / 2] > 0 && (int8_t)text[size - 1] > 0);
}
