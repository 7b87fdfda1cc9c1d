/* A call's status on the wire: its code and its message. */
#include "wire/status.h"

#include <string.h>

#include "wire/utf8.h"

/* RFC 9113, section 7. */
enum { REFUSED_STREAM = 7, CANCEL = 8, ENHANCE_YOUR_CALM = 11, INADEQUATE_SECURITY = 12 };

static const struct {
    const char *number, *name;
} codes[LULL_CODE_COUNT] = {
    {"0", "OK"},
    {"1", "CANCELLED"},
    {"2", "UNKNOWN"},
    {"3", "INVALID_ARGUMENT"},
    {"4", "DEADLINE_EXCEEDED"},
    {"5", "NOT_FOUND"},
    {"6", "ALREADY_EXISTS"},
    {"7", "PERMISSION_DENIED"},
    {"8", "RESOURCE_EXHAUSTED"},
    {"9", "FAILED_PRECONDITION"},
    {"10", "ABORTED"},
    {"11", "OUT_OF_RANGE"},
    {"12", "UNIMPLEMENTED"},
    {"13", "INTERNAL"},
    {"14", "UNAVAILABLE"},
    {"15", "DATA_LOSS"},
    {"16", "UNAUTHENTICATED"},
};

static lull_code known(int code)
{
    return code >= 0 && code < LULL_CODE_COUNT ? (lull_code)code : LULL_UNKNOWN;
}

const char *lull_code_name(lull_code code)
{
    return code == LULL_PENDING ? "PENDING" : codes[known(code)].name;
}

const char *lull__status_format_code(lull_code code)
{
    return codes[known(code)].number;
}

lull_code lull__status_parse_code(const char *text, size_t size)
{
    int code = 0;
    for (size_t i = 0; i < size; i++) {
        if (text[i] < '0' || text[i] > '9' || code >= LULL_CODE_COUNT)
            return LULL_UNKNOWN;
        code = code * 10 + (text[i] - '0');
    }
    return size ? known(code) : LULL_UNKNOWN;
}

lull_code lull__status_from_http(int http_status)
{
    switch (http_status) {
    case 400:
        return LULL_INTERNAL;
    case 401:
        return LULL_UNAUTHENTICATED;
    case 403:
        return LULL_PERMISSION_DENIED;
    case 404:
        return LULL_UNIMPLEMENTED;
    case 429:
    case 502:
    case 503:
    case 504:
        return LULL_UNAVAILABLE;
    default:
        return LULL_UNKNOWN;
    }
}

lull_code lull__status_from_reset(uint32_t error)
{
    switch (error) {
    case REFUSED_STREAM:
        return LULL_UNAVAILABLE;
    case CANCEL:
        return LULL_CANCELLED;
    case ENHANCE_YOUR_CALM:
        return LULL_RESOURCE_EXHAUSTED;
    case INADEQUATE_SECURITY:
        return LULL_PERMISSION_DENIED;
    default:
        return LULL_INTERNAL;
    }
}

/* Returns the length. `text` has room for three characters a byte. */
static size_t escape(const uint8_t *bytes, size_t size, char *text)
{
    for (size_t i = 0; i < size; i++) {
        *text++ = '%';
        *text++ = "0123456789ABCDEF"[bytes[i] >> 4];
        *text++ = "0123456789ABCDEF"[bytes[i] & 15];
    }
    return 3 * size;
}

const char *lull__status_encode_message(const char *message, lull__arena *arena)
{
    static const uint8_t replacement[] = {0xef, 0xbf, 0xbd};
    enum { LONGEST_ESCAPE = 3 * 4 };
    char text[LULL__STATUS_MESSAGE_BYTES + LONGEST_ESCAPE];
    const uint8_t *bytes = (const uint8_t *)message;
    size_t size = strlen(message), used = 0;

    for (size_t at = 0; at < size;) {
        size_t length = lull__utf8_character(bytes + at, size - at), added = 1;
        /* A header value may not start or end with a space (RFC 9113, 8.2.1). */
        bool outer_space = bytes[at] == ' ' && (at == 0 || at == size - 1);
        if (length == 0)
            added = escape(replacement, sizeof replacement, text + used);
        else if (bytes[at] < ' ' || bytes[at] > '~' || bytes[at] == '%' || outer_space)
            added = escape(bytes + at, length, text + used);
        else
            text[used] = message[at];
        if (used + added > LULL__STATUS_MESSAGE_BYTES)
            break;
        used += added;
        at += length ? length : 1;
    }
    while (used > 0 && text[used - 1] == ' ')
        used--;
    return lull__arena_copy(arena, text, used);
}

static int hex_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    int lower = digit | ('a' - 'A');
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* The byte that "%XX" at `text` stands for. 0 if that is no escape, or one that a C string cannot
 * hold. */
static int escaped_byte(const char *text, size_t size)
{
    if (size < 3 || text[0] != '%' || hex_value(text[1]) < 0 || hex_value(text[2]) < 0)
        return 0;
    return hex_value(text[1]) * 16 + hex_value(text[2]);
}

const char *lull__status_decode_message(const char *text, size_t size, lull__arena *arena)
{
    uint8_t *message = lull__arena_alloc(arena, size + 1);
    if (!message)
        return NULL;
    size_t used = 0;
    for (size_t at = 0; at < size;) {
        int byte = escaped_byte(text + at, size - at);
        message[used++] = byte ? (uint8_t)byte : (uint8_t)text[at];
        at += byte ? 3 : 1;
    }
    message[used] = '\0';
    /* gRPC's fallback for a message that does not decode is its encoded form. */
    return lull__utf8_is_text(message, used) ? (char *)message
                                             : lull__arena_copy(arena, text, size);
}
