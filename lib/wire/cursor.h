/* The one bounds-checked reader of protobuf's wire format. Each function is false on bad input. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

enum {
    LULL__WIRE_VARINT = PROTOBUF_C_WIRE_TYPE_VARINT,
    LULL__WIRE_64BIT = PROTOBUF_C_WIRE_TYPE_64BIT,
    LULL__WIRE_LENGTH = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
    LULL__WIRE_GROUP = 3,
    LULL__WIRE_GROUP_END = 4,
    LULL__WIRE_32BIT = PROTOBUF_C_WIRE_TYPE_32BIT
};

enum { LULL__VARINT32_BYTES = 5, LULL__VARINT64_BYTES = 10 };

typedef struct {
    const uint8_t *at, *end;
} lull__cursor;

static inline size_t lull__cursor_left(lull__cursor cursor)
{
    return (size_t)(cursor.end - cursor.at);
}

/* Bits past the 64th are dropped. */
static inline bool lull__cursor_varint(lull__cursor *cursor, unsigned max_bytes, uint64_t *ret)
{
    if (cursor->at >= cursor->end)
        return false;
    uint64_t value = *cursor->at++;
    if (__builtin_expect(value >= 0x80, 0)) {
        value &= 0x7f;
        uint8_t byte = 0x80;
        for (unsigned shift = 7; byte >= 0x80; shift += 7) {
            if (shift == 7 * max_bytes || cursor->at == cursor->end)
                return false;
            byte = *cursor->at++;
            value |= (uint64_t)(byte & 0x7f) << shift;
        }
    }
    *ret = value;
    return true;
}

static inline bool lull__cursor_tag(lull__cursor *cursor, uint32_t *number, unsigned *wire_type)
{
    uint64_t tag;
    if (!lull__cursor_varint(cursor, LULL__VARINT32_BYTES, &tag) || tag - 8 > UINT32_MAX - 8)
        return false;
    *number = (uint32_t)tag >> 3;
    *wire_type = tag & 7;
    return true;
}

static inline bool lull__cursor_take(lull__cursor *cursor, uint64_t size, lull__cursor *ret)
{
    if (size > lull__cursor_left(*cursor))
        return false;
    *ret = (lull__cursor){cursor->at, cursor->at + size};
    cursor->at = ret->end;
    return true;
}

/* A length, and that many bytes. */
static inline bool lull__cursor_delimited(lull__cursor *cursor, lull__cursor *ret)
{
    uint64_t size;
    return lull__cursor_varint(cursor, LULL__VARINT32_BYTES, &size) &&
           lull__cursor_take(cursor, size, ret);
}

/* A value of any wire type but a group's: a varint goes to `number`, anything else to `bytes`. */
static inline bool lull__cursor_value(lull__cursor *cursor, unsigned wire_type, uint64_t *number,
                                      lull__cursor *bytes)
{
    switch (wire_type) {
    case LULL__WIRE_VARINT:
        return lull__cursor_varint(cursor, LULL__VARINT64_BYTES, number);
    case LULL__WIRE_LENGTH:
        return lull__cursor_delimited(cursor, bytes);
    case LULL__WIRE_64BIT:
        return lull__cursor_take(cursor, sizeof(uint64_t), bytes);
    case LULL__WIRE_32BIT:
        return lull__cursor_take(cursor, sizeof(uint32_t), bytes);
    default:
        return false;
    }
}
