/* Facts about a field of a protobuf-c message. */
#pragma once

#include <lull/message.h>

#include "wire/utf8.h"

/* Levels below the outermost message. The default of protobuf in C++ and Java. */
enum { LULL__MAX_MESSAGE_DEPTH = 100 };

typedef ProtobufCFieldDescriptor lull__field;

/* NULL if `type` has no such field. Most messages number their fields from 1 with no gap. */
static inline const lull__field *lull__field_find(const ProtobufCMessageDescriptor *type,
                                                  uint32_t number)
{
    uint32_t index = number - 1;
    if (__builtin_expect(index < type->n_fields && type->fields[index].id == number, 1))
        return &type->fields[index];
    return protobuf_c_message_descriptor_get_field(type, number);
}

/* The wire type of one value. */
static inline unsigned lull__field_wire_type(const lull__field *field)
{
    static const uint8_t wire_types[PROTOBUF_C_TYPE_MESSAGE + 1] = {
        [PROTOBUF_C_TYPE_SFIXED32] = PROTOBUF_C_WIRE_TYPE_32BIT,
        [PROTOBUF_C_TYPE_FIXED32] = PROTOBUF_C_WIRE_TYPE_32BIT,
        [PROTOBUF_C_TYPE_FLOAT] = PROTOBUF_C_WIRE_TYPE_32BIT,
        [PROTOBUF_C_TYPE_SFIXED64] = PROTOBUF_C_WIRE_TYPE_64BIT,
        [PROTOBUF_C_TYPE_FIXED64] = PROTOBUF_C_WIRE_TYPE_64BIT,
        [PROTOBUF_C_TYPE_DOUBLE] = PROTOBUF_C_WIRE_TYPE_64BIT,
        [PROTOBUF_C_TYPE_STRING] = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
        [PROTOBUF_C_TYPE_BYTES] = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
        [PROTOBUF_C_TYPE_MESSAGE] = PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
    };
    return wire_types[field->type];
}

/* Whether it has 64 bits, for a field that is a number. The others have 32. */
static inline bool lull__field_is_wide(const lull__field *field)
{
    return (1U << PROTOBUF_C_TYPE_INT64 | 1U << PROTOBUF_C_TYPE_SINT64 |
            1U << PROTOBUF_C_TYPE_UINT64 | 1U << PROTOBUF_C_TYPE_SFIXED64 |
            1U << PROTOBUF_C_TYPE_FIXED64 | 1U << PROTOBUF_C_TYPE_DOUBLE) >>
               field->type &
           1;
}

/* Whether a varint is a value that the field can hold: false only for a closed enum. */
static inline bool lull__field_admits(const lull__field *field, uint64_t value)
{
    return !(field->flags & LULL_FIELD_CLOSED_ENUM) ||
           protobuf_c_enum_descriptor_get_value(field->descriptor, (int)(uint32_t)value);
}

/* Whether a string field can hold `text`. A C string cannot hold a NUL. */
static inline bool lull__field_admits_string(const lull__field *field, const uint8_t *text,
                                             size_t size)
{
    if (__builtin_expect(lull__utf8_is_short_and_plain(text, size), 1))
        return true;
    return field->flags & LULL_FIELD_UTF8 ? lull__utf8_is_text(text, size)
                                          : !memchr(text, '\0', size);
}

/* The member that holds the field's value, or points to its array. */
static inline void *lull__field_member(const ProtobufCMessage *message, const lull__field *field)
{
    return (char *)message + field->offset;
}

/* The member that holds the field's `n_`, `has_` or `_case`. */
static inline void *lull__field_quantifier(const ProtobufCMessage *message,
                                           const lull__field *field)
{
    return (char *)message + field->quantifier_offset;
}

/* For a member of a oneof: whether it is the one that is set. */
static inline bool lull__field_is_chosen(const ProtobufCMessage *message, const lull__field *field)
{
    return *(const uint32_t *)lull__field_quantifier(message, field) == field->id;
}

/* The field's values as an array: none for a member of a oneof that is not chosen, and one, set or
 * not, for any other field that is not repeated. */
static inline void *lull__field_values(const ProtobufCMessage *message, const lull__field *field,
                                       size_t *count)
{
    void *member = lull__field_member(message, field);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        *count = *(const size_t *)lull__field_quantifier(message, field);
        return *(void **)member;
    }
    *count = !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) || lull__field_is_chosen(message, field);
    return member;
}
