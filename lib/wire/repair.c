/* Putting right a message that protobuf-c has unpacked. */
#include "wire/repair.h"

#include <errno.h>

#include "wire/cursor.h"
#include "wire/fault.h"
#include "wire/map.h"
#include "wire/rewrite.h"

static void unwrap(ProtobufCMessageUnknownField *unknown)
{
    lull__cursor wrapper = {unknown->data, unknown->data + unknown->len}, wrapped;
    unsigned wire_type;
    if (unknown->tag != LULL__WRAPPER_FIELD || !lull__cursor_delimited(&wrapper, &wrapped) ||
        !lull__cursor_tag(&wrapped, &unknown->tag, &wire_type))
        return;
    /* protobuf-c packs any wire type as it is, and a group's data runs through its end tag. */
    unknown->wire_type = (ProtobufCWireType)wire_type;
    unknown->data = (uint8_t *)wrapped.at;
    unknown->len = lull__cursor_left(wrapped);
}

static void point_in_place(const lull__field *field, ProtobufCBinaryData *values, size_t count)
{
    const ProtobufCBinaryData *unset = field->default_value;
    for (size_t i = 0; i < count; i++)
        if (values[i].len == sizeof *values && (!unset || values[i].data != unset->data))
            memcpy(&values[i], values[i].data, sizeof *values);
}

/* An entry without its key or value means the default, which protobuf-c may show as NULL. */
static int complete(ProtobufCMessage *entry, const lull__field *field, const lull__repairs *repairs)
{
    void **member = lull__field_member(entry, field);
    if (field->type == PROTOBUF_C_TYPE_STRING) {
        if (!*member)
            *member = (void *)protobuf_c_empty_string;
    } else if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
        if (field->label == PROTOBUF_C_LABEL_OPTIONAL)
            *(protobuf_c_boolean *)lull__field_quantifier(entry, field) = true;
    } else if (!*member) {
        *member = protobuf_c_message_unpack(field->descriptor, repairs->allocator, 0, NULL);
        if (!*member)
            return lull__fault_within(
                repairs->reason, lull__fault(repairs->reason, -EBADMSG, "is required"), field, 0);
    }
    return 0;
}

static int repair_entry(ProtobufCMessage *entry, const lull__repairs *repairs)
{
    /* As in protobuf. A replaced value that a closed enum lacks would win if it were sent on. */
    entry->n_unknown_fields = 0;
    const lull__field *fields = entry->descriptor->fields;
    int r = complete(entry, &fields[0], repairs);
    return r < 0 ? r : complete(entry, &fields[1], repairs);
}

static int repair_submessages(ProtobufCMessage *message, const lull__field *field,
                              const lull__repairs *repairs)
{
    size_t count;
    ProtobufCMessage **values = lull__field_values(message, field, &count);
    bool is_map = field->flags & LULL_FIELD_MAP;
    for (size_t i = 0; i < count && values[i]; i++) {
        int r = lull__repair(values[i], repairs);
        if (is_map && r == 0)
            r = repair_entry(values[i], repairs);
        if (r < 0)
            return lull__fault_within(repairs->reason, r, field, i);
    }
    return is_map ? lull__map_keep_last(values, lull__field_quantifier(message, field)) : 0;
}

int lull__repair(ProtobufCMessage *message, const lull__repairs *repairs)
{
    for (unsigned i = 0; repairs->rewritten && i < message->n_unknown_fields; i++)
        unwrap(&message->unknown_fields[i]);

    const lull__field *field = message->descriptor->fields;
    for (unsigned left = message->descriptor->n_fields; left > 0; left--, field++) {
        if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
            int r = repair_submessages(message, field, repairs);
            if (r < 0)
                return r;
        } else if (field->type == PROTOBUF_C_TYPE_BYTES && repairs->in_place) {
            size_t count;
            ProtobufCBinaryData *values = lull__field_values(message, field, &count);
            point_in_place(field, values, count);
        }
    }
    return 0;
}
