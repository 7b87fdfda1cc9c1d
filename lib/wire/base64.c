/* Base64 for "-bin" metadata. */
#include "wire/base64.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void lull__base64_encode(const uint8_t *bytes, size_t size, char *text)
{
    unsigned held = 0, bits = 0;
    for (size_t i = 0; i < size; i++) {
        held = held << 8 | bytes[i];
        for (bits += 8; bits >= 6; bits -= 6)
            *text++ = alphabet[held >> (bits - 6) & 63];
    }
    if (bits)
        *text = alphabet[held << (6 - bits) & 63];
}

static int digit_value(char digit)
{
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    if (digit == '+')
        return 62;
    return digit == '/' ? 63 : -1;
}

bool lull__base64_decode(const char *text, size_t length, uint8_t *bytes, size_t *size)
{
    if (length > 0 && length % 4 == 0 && text[length - 1] == '=')
        length -= text[length - 2] == '=' ? 2 : 1;
    if (length % 4 == 1)
        return false;

    unsigned held = 0, bits = 0;
    size_t count = 0;
    for (size_t i = 0; i < length; i++) {
        int value = digit_value(text[i]);
        if (value < 0)
            return false;
        held = held << 6 | (unsigned)value;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes[count++] = (uint8_t)(held >> bits);
        }
    }
    *size = count;
    return true;
}
