/* Reads structs by protobuf-c's documented rules, and shares no code with the codec. */
#include "tests/wire/dump.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

void dump_bytes(FILE *out, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    fputc('"', out);
    for (size_t i = 0; i < size; i++) {
        fputc("0123456789abcdef"[at[i] >> 4], out);
        fputc("0123456789abcdef"[at[i] & 15], out);
    }
    fputc('"', out);
}

static void dump_real(FILE *out, double value)
{
    if (isnan(value))
        fputs("\"nan\"", out);
    else
        dump_bytes(out, &value, sizeof value);
}

static size_t size_of(ProtobufCType type)
{
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    default:
        return sizeof(uint32_t);
    }
}

static void dump_value(FILE *out, ProtobufCType type, const void *value)
{
    const ProtobufCBinaryData *bytes = value;
    const char *const *text = value;
    switch (type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
        fprintf(out, "%" PRId64, *(const int64_t *)value);
        break;
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
        fprintf(out, "%" PRIu64, *(const uint64_t *)value);
        break;
    case PROTOBUF_C_TYPE_UINT32:
    case PROTOBUF_C_TYPE_FIXED32:
        fprintf(out, "%" PRIu32, *(const uint32_t *)value);
        break;
    case PROTOBUF_C_TYPE_FLOAT:
        dump_real(out, *(const float *)value);
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        dump_real(out, *(const double *)value);
        break;
    case PROTOBUF_C_TYPE_STRING:
        dump_bytes(out, *text, strlen(*text));
        break;
    case PROTOBUF_C_TYPE_BYTES:
        dump_bytes(out, bytes->data, bytes->len);
        break;
    case PROTOBUF_C_TYPE_MESSAGE:
        dump_message(out, *(const ProtobufCMessage *const *)value);
        break;
    default:
        fprintf(out, "%" PRId32, *(const int32_t *)value);
    }
}

static bool is_set(const ProtobufCFieldDescriptor *field, const void *value, const void *quantifier)
{
    static const uint64_t zero;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *(const uint32_t *)quantifier == field->id;
    if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const char *pointer = *(const char *const *)value;
        if (field->type == PROTOBUF_C_TYPE_STRING && field->label == PROTOBUF_C_LABEL_NONE)
            return *pointer;
        return pointer && pointer != field->default_value;
    }
    if (field->label != PROTOBUF_C_LABEL_NONE)
        return field->label == PROTOBUF_C_LABEL_REQUIRED || *(const protobuf_c_boolean *)quantifier;
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return ((const ProtobufCBinaryData *)value)->len > 0;
    return memcmp(value, &zero, size_of(field->type)) != 0;
}

void dump_message(FILE *out, const ProtobufCMessage *message)
{
    const char *separator = "";
    fputc('{', out);
    for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        const void *values = (const char *)message + field->offset;
        const void *quantifier = (const char *)message + field->quantifier_offset;
        bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
        size_t count = repeated ? *(const size_t *)quantifier : is_set(field, values, quantifier);
        if (count == 0)
            continue;
        const char *array = repeated ? *(const char *const *)values : values;
        fprintf(out, "%s\"%" PRIu32 "\":", separator, field->id);
        for (size_t j = 0; j < count; j++) {
            fputc(j ? ',' : '[', out);
            dump_value(out, field->type, array + j * size_of(field->type));
        }
        fputc(']', out);
        separator = ",";
    }
    fputc('}', out);
}
