/* Making protobuf-c send the fields that it would leave out although they are set. */
#include "wire/retouch.h"

#include "wire/inspect.h"

static void *duplicate(const void *original, size_t size, size_t extra, lull__arena *arena)
{
    void *copy = lull__arena_alloc(arena, size + extra);
    if (copy && size)
        memcpy(copy, original, size);
    return copy;
}

static bool send_as_unknown(ProtobufCMessage *copy, const lull__field *field, lull__arena *arena)
{
    /* The end of this is -0.0 in either width, and its start the length of an empty value. */
    static const uint8_t bytes[] = {0, 0, 0, 0, 0, 0, 0, 0x80};
    ProtobufCMessageUnknownField added = {field->id, lull__field_wire_type(field), 1,
                                          (uint8_t *)bytes};
    if (added.wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) {
        added.len = lull__field_is_wide(field) ? sizeof(double) : sizeof(float);
        added.data += sizeof bytes - added.len;
    }
    copy->unknown_fields =
        duplicate(copy->unknown_fields, copy->n_unknown_fields * sizeof added, sizeof added, arena);
    if (copy->unknown_fields)
        copy->unknown_fields[copy->n_unknown_fields++] = added;
    return copy->unknown_fields;
}

static bool retouch_submessages(ProtobufCMessage *copy, const lull__field *field,
                                lull__arena *arena)
{
    size_t count;
    void **values = lull__field_values(copy, field, &count);
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        values = duplicate(values, count * sizeof *values, 0, arena);
        *(void **)lull__field_member(copy, field) = values;
    }
    for (size_t i = 0; values && i < count && values[i]; i++) {
        values[i] = lull__retouch(values[i], arena);
        if (!values[i])
            return false;
    }
    return values;
}

ProtobufCMessage *lull__retouch(const ProtobufCMessage *message, lull__arena *arena)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    ProtobufCMessage *copy = duplicate(message, type->sizeof_message, 0, arena);
    bool done = copy;
    for (unsigned i = 0; done && i < type->n_fields; i++) {
        const lull__field *field = &type->fields[i];
        if (lull__inspect_is_dropped(copy, field))
            done = send_as_unknown(copy, field, arena);
        else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
            done = retouch_submessages(copy, field, arena);
    }
    return done ? copy : NULL;
}
