/* The look at a user's message before protobuf-c packs it. The same walk bounds the size, which
 * saves protobuf-c's own walk for that. */
#include "wire/inspect.h"

#include <errno.h>

#include "wire/cursor.h"
#include "wire/fault.h"

/* No field is less than a sixteenth of its bound, so a message past this is 2 GiB or more. */
#define HOPELESS_BOUND ((uint64_t)16 << 31)

static int inspect_message(const ProtobufCMessage *message, lull__inspection *self, unsigned depth);

static int invalid(lull__inspection *self, const char *what)
{
    return lull__fault(self->reason, -EBADMSG, what);
}

static int too_large(lull__inspection *self)
{
    return lull__fault(self->reason, -EMSGSIZE, "takes the message to 2 GiB or more");
}

static inline int inspect_string(const lull__field *field, const char *text, lull__inspection *self)
{
    size_t size = strlen(text);
    self->bound += LULL__FIELD_BOUND + size;
    return lull__field_admits_string(field, (const uint8_t *)text, size)
               ? 0
               : lull__fault_string(self->reason, (const uint8_t *)text, size);
}

static inline int inspect_bytes(const uint8_t *data, size_t size, lull__inspection *self)
{
    if (size > INT32_MAX)
        return too_large(self);
    self->bound += LULL__FIELD_BOUND + size;
    return data || size == 0 ? 0 : invalid(self, "has a length but no data");
}

static inline int inspect_submessage(const lull__field *field, const ProtobufCMessage *message,
                                     lull__inspection *self, unsigned depth)
{
    _Static_assert(LULL__MAX_MESSAGE_DEPTH == 100, "the text gives the limit");
    if (message->descriptor != field->descriptor)
        return invalid(self, "was not set up with the __INIT of its type");
    if (depth == LULL__MAX_MESSAGE_DEPTH)
        return invalid(self, "is nested more than 100 deep, or is part of a cycle");
    self->submessages++;
    self->bound += LULL__FIELD_BOUND;
    if (self->bound > HOPELESS_BOUND)
        return too_large(self);
    return inspect_message(message, self, depth + 1);
}

static inline int inspect_pointer(const lull__field *field, const void *value,
                                  lull__inspection *self, unsigned depth)
{
    return field->type == PROTOBUF_C_TYPE_STRING ? inspect_string(field, value, self)
                                                 : inspect_submessage(field, value, self, depth);
}

static inline bool holds_pointer(const lull__field *field)
{
    return field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE;
}

__attribute__((noinline)) static int inspect_array(const lull__field *field, const void *array,
                                                   size_t count, lull__inspection *self,
                                                   unsigned depth)
{
    int r = 0;
    size_t index = SIZE_MAX;
    if (!array) {
        r = invalid(self, "has a count but no array");
    } else if (count > INT32_MAX) {
        r = too_large(self);
    } else if (holds_pointer(field)) {
        const void *const *values = array;
        while (r == 0 && ++index < count)
            r = values[index] ? inspect_pointer(field, values[index], self, depth)
                              : invalid(self, "is NULL");
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *values = array;
        while (r == 0 && ++index < count)
            r = inspect_bytes(values[index].data, values[index].len, self);
    } else {
        unsigned wire_type = lull__field_wire_type(field), each = LULL__VARINT64_BYTES;
        if (wire_type != LULL__WIRE_VARINT)
            each = wire_type == LULL__WIRE_64BIT ? sizeof(uint64_t) : sizeof(uint32_t);
        if (!(field->flags & PROTOBUF_C_FIELD_FLAG_PACKED))
            each += LULL__VARINT32_BYTES;
        self->bound += LULL__FIELD_BOUND + (uint64_t)count * each;
    }
    return r < 0 ? lull__fault_within(self->reason, r, field, index) : 0;
}

static inline uint64_t bits_of(const lull__field *field, const void *member)
{
    uint64_t wide;
    uint32_t narrow;
    if (lull__field_is_wide(field)) {
        memcpy(&wide, member, sizeof wide);
        return wide;
    }
    memcpy(&narrow, member, sizeof narrow);
    return narrow;
}

static inline bool is_negative_zero(const lull__field *field, uint64_t bits)
{
    return (field->type == PROTOBUF_C_TYPE_DOUBLE && bits == (uint64_t)1 << 63) ||
           (field->type == PROTOBUF_C_TYPE_FLOAT && bits == (uint64_t)1 << 31);
}

bool lull__inspect_is_dropped(const ProtobufCMessage *message, const lull__field *field)
{
    const void *const *member = lull__field_member(message, field);
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return lull__field_is_chosen(message, field) && holds_pointer(field) && !*member;
    return field->label == PROTOBUF_C_LABEL_NONE && field->type < PROTOBUF_C_TYPE_STRING &&
           is_negative_zero(field, bits_of(field, member));
}

/* For a field that is not repeated, and is chosen if it is in a oneof. */
static inline int inspect_single(const ProtobufCMessage *message, const lull__field *field,
                                 lull__inspection *self, unsigned depth)
{
    const void *member = lull__field_member(message, field);
    bool chosen = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
    if (holds_pointer(field)) {
        const void *value = *(const void *const *)member;
        if (value)
            return value == field->default_value && field->label != PROTOBUF_C_LABEL_REQUIRED
                       ? 0
                       : inspect_pointer(field, value, self, depth);
        if (chosen) {
            self->needs_retouch = true;
            self->bound += LULL__FIELD_BOUND;
        }
        return field->label == PROTOBUF_C_LABEL_REQUIRED ? invalid(self, "is required") : 0;
    }

    if (!chosen && field->label == PROTOBUF_C_LABEL_OPTIONAL &&
        !*(const protobuf_c_boolean *)lull__field_quantifier(message, field))
        return 0;
    bool implicit = !chosen && field->label == PROTOBUF_C_LABEL_NONE;
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
        const ProtobufCBinaryData *value = member;
        return implicit && value->len == 0 ? 0 : inspect_bytes(value->data, value->len, self);
    }
    if (implicit) {
        uint64_t bits = bits_of(field, member);
        if (bits == 0)
            return 0;
        if (is_negative_zero(field, bits))
            self->needs_retouch = true;
    }
    self->bound += LULL__FIELD_BOUND;
    return 0;
}

__attribute__((noinline)) static int inspect_unknown(const ProtobufCMessage *message,
                                                     lull__inspection *self)
{
    if (!message->unknown_fields)
        return invalid(self, "has a count of unknown fields but no array");
    int r = 0;
    for (unsigned i = 0; r == 0 && i < message->n_unknown_fields; i++)
        r = inspect_bytes(message->unknown_fields[i].data, message->unknown_fields[i].len, self);
    return r;
}

static int inspect_message(const ProtobufCMessage *message, lull__inspection *self, unsigned depth)
{
    const lull__field *field = message->descriptor->fields;
    for (unsigned left = message->descriptor->n_fields; left > 0; left--, field++) {
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            size_t count;
            const void *array = lull__field_values(message, field, &count);
            int r = count ? inspect_array(field, array, count, self, depth) : 0;
            if (r < 0)
                return r;
        } else if (!(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) ||
                   lull__field_is_chosen(message, field)) {
            int r = inspect_single(message, field, self, depth);
            if (r < 0)
                return lull__fault_within(self->reason, r, field, 0);
        }
    }
    return message->n_unknown_fields ? inspect_unknown(message, self) : 0;
}

int lull__inspect(const ProtobufCMessage *message, lull__inspection *inspection)
{
    return inspect_message(message, inspection, 0);
}
