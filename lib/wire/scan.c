/* The quick look at a message. Every call pays for it, so it explains nothing and gives up at the
 * first thing that an ordinary encoder would not have written. */
#include "wire/scan.h"

#include "base/macros.h"
#include "wire/field.h"
#include "wire/utf8.h"

#define SMALLEST_BLOB LULL__KIB(4)

static bool scan_message(const ProtobufCMessageDescriptor *type, const uint8_t *at,
                         const uint8_t *end, lull__survey *survey, unsigned depth);

/* protobuf-c takes a bool for true on the strength of bits past the 64th. */
static inline bool scan_varint(const lull__field *field, lull__cursor *bytes)
{
    uint64_t value;
    if (!lull__cursor_varint(bytes, LULL__VARINT64_BYTES, &value))
        return false;
    if (field->type == PROTOBUF_C_TYPE_BOOL)
        return bytes->at[-1] <= 1;
    return lull__field_wire_type(field) == LULL__WIRE_VARINT && lull__field_admits(field, value);
}

/* protobuf-c checks the form of packed values itself. */
__attribute__((noinline)) static bool scan_packed(const lull__field *field, lull__cursor values)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return false;
    if (field->type == PROTOBUF_C_TYPE_BOOL || field->flags & LULL_FIELD_CLOSED_ENUM)
        while (values.at < values.end)
            if (!scan_varint(field, &values))
                return false;
    return true;
}

/* Whether a submessage that is not repeated may have occurred before. `seen` has a bit for each
 * field number modulo 64. Fields in rising order are new whatever the bits say. */
static inline bool may_recur(uint32_t number, uint64_t *seen, uint32_t *highest)
{
    uint64_t bit = (uint64_t)1 << number % 64;
    bool recurs = number <= *highest && *seen & bit;
    *seen |= bit;
    *highest = LULL__MAX(*highest, number);
    return recurs;
}

static inline bool scan_delimited(const lull__field *field, lull__cursor value,
                                  lull__survey *survey, unsigned depth)
{
    size_t size = lull__cursor_left(value);
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return lull__field_admits_string(field, value.at, size);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        if (field->flags & LULL_FIELD_MAP)
            survey->has_maps = true;
        return depth < LULL__MAX_MESSAGE_DEPTH &&
               scan_message(field->descriptor, value.at, value.end, survey, depth + 1);
    }
    if (field->type != PROTOBUF_C_TYPE_BYTES)
        return scan_packed(field, value);
    if (size >= SMALLEST_BLOB)
        survey->blob_bytes += size;
    return true;
}

/* Returns where the value ends, or NULL. `field` is NULL if it is unknown. */
static inline const uint8_t *skip(const lull__field *field, unsigned wire_type, lull__cursor bytes)
{
    lull__cursor value;
    uint64_t number;
    if (field && lull__field_wire_type(field) != wire_type)
        return NULL;
    return lull__cursor_value(&bytes, wire_type, &number, &value) ? bytes.at : NULL;
}

static bool scan_message(const ProtobufCMessageDescriptor *type, const uint8_t *at,
                         const uint8_t *end, lull__survey *survey, unsigned depth)
{
    lull__cursor bytes = {at, end};
    uint64_t seen = 0;
    uint32_t highest = 0;
    while (bytes.at < bytes.end) {
        uint32_t number;
        unsigned wire_type;
        if (!lull__cursor_tag(&bytes, &number, &wire_type))
            return false;
        const lull__field *field = lull__field_find(type, number);

        if (field && wire_type == LULL__WIRE_LENGTH) {
            lull__cursor value;
            if (!lull__cursor_delimited(&bytes, &value))
                return false;
            if (field->type == PROTOBUF_C_TYPE_MESSAGE &&
                field->label != PROTOBUF_C_LABEL_REPEATED && may_recur(number, &seen, &highest))
                return false;
            if (!scan_delimited(field, value, survey, depth))
                return false;
        } else if (field && wire_type == LULL__WIRE_VARINT) {
            if (!scan_varint(field, &bytes))
                return false;
        } else {
            bytes.at = skip(field, wire_type, bytes);
            if (!bytes.at)
                return false;
        }
    }
    return true;
}

bool lull__scan(const ProtobufCMessageDescriptor *type, lull__cursor bytes, lull__survey *survey)
{
    return scan_message(type, bytes.at, bytes.end, survey, 0);
}
