/* Base64 for "-bin" metadata (RFC 4648, section 4). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the text for `size` bytes, without padding. */
static inline size_t lull__base64_length(size_t size)
{
    return size + (size + 2) / 3;
}

/* Writes lull__base64_length(size) characters, with no padding and no NUL. */
void lull__base64_encode(const uint8_t *bytes, size_t size, char *text);

/* Reads text with or without padding. `bytes` has room for `length`. False if it is not base64. */
bool lull__base64_decode(const char *text, size_t length, uint8_t *bytes, size_t *size);
