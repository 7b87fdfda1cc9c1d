/* A field's type and values, as C. */
#include "rpcgen/field.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The longest string literal that C11 obliges a compiler to take. */
enum { MAX_LITERAL_BYTES = 4095 };

static const struct {
    const char *code, *type, *literal_suffix;
    size_t width;
} types[] = {
    [TYPE(DOUBLE)] = {"DOUBLE", "double", "", 8},
    [TYPE(FLOAT)] = {"FLOAT", "float", "f", 4},
    [TYPE(INT64)] = {"INT64", "int64_t", "ll", 8},
    [TYPE(UINT64)] = {"UINT64", "uint64_t", "ull", 8},
    [TYPE(INT32)] = {"INT32", "int32_t", "", 4},
    [TYPE(FIXED64)] = {"FIXED64", "uint64_t", "ull", 8},
    [TYPE(FIXED32)] = {"FIXED32", "uint32_t", "u", 4},
    [TYPE(BOOL)] = {"BOOL", "protobuf_c_boolean", "", 4},
    [TYPE(STRING)] = {"STRING", "char *", "", 8},
    [TYPE(MESSAGE)] = {"MESSAGE", NULL, "", 8},
    [TYPE(BYTES)] = {"BYTES", "ProtobufCBinaryData", "", 16},
    [TYPE(UINT32)] = {"UINT32", "uint32_t", "u", 4},
    [TYPE(ENUM)] = {"ENUM", NULL, "", 4},
    [TYPE(SFIXED32)] = {"SFIXED32", "int32_t", "", 4},
    [TYPE(SFIXED64)] = {"SFIXED64", "int64_t", "ll", 8},
    [TYPE(SINT32)] = {"SINT32", "int32_t", "", 4},
    [TYPE(SINT64)] = {"SINT64", "int64_t", "ll", 8},
};

const char *field_type(const Field *field)
{
    if (field->message)
        return format("%s *", field->message->c.type);
    if (field->enumeration)
        return field->enumeration->c.type;
    if (field->type == TYPE(STRING) && field->is.file->const_strings)
        return "const char *";
    return types[field->type].type;
}

const char *field_type_code(const Field *field)
{
    return types[field->type].code;
}

size_t field_width(const Field *field)
{
    return types[field->type].width;
}

/* Initialisers expand in the user's code, where a deprecated name would draw a warning. */
static const char *enum_number(const Enum *type, int32_t number)
{
    EACH (const Value, value, type->values)
        if (value->number == number && !value->is.deprecated)
            return value->constant;
    return format("(enum %s)%d", type->c.type, number);
}

const char *field_zero(const Field *field)
{
    if (field->enumeration)
        return enum_number(field->enumeration, 0);
    if (field->type == TYPE(BYTES))
        return "{0, NULL}";
    return field->type == TYPE(STRING) || field->message ? "NULL" : "0";
}

static const char *enum_default(const Field *field)
{
    const Value *chosen = field->enumeration->values.items[0];
    EACH (const Value, value, field->enumeration->values)
        if (field->proto->default_value && equal(value->is.name, field->proto->default_value))
            chosen = value;
    return enum_number(field->enumeration, chosen->number);
}

bool field_default_needs_math(const Field *field)
{
    const char *text = field->proto->default_value;
    return text && (field->type == TYPE(FLOAT) || field->type == TYPE(DOUBLE)) &&
           (strstr(text, "inf") || strstr(text, "nan"));
}

static const char *number_default(const Field *field, const char *text)
{
    if (field_default_needs_math(field))
        return format("(%s)%s%s", field_type(field), *text == '-' ? "-" : "",
                      strstr(text, "inf") ? "INFINITY" : "NAN");
    if (equal(text, "-9223372036854775808"))
        return "INT64_MIN";
    bool real = field->type == TYPE(FLOAT) || field->type == TYPE(DOUBLE);
    return format("%s%s%s", text, real && !strpbrk(text, ".eE") ? ".0" : "",
                  types[field->type].literal_suffix);
}

const char *field_default(const Field *field)
{
    const char *text = field->proto->default_value;
    if (field->enumeration)
        return enum_default(field);
    if (!text && field->type == TYPE(STRING) && field->presence == IMPLICIT)
        return "(char *)protobuf_c_empty_string";
    if (!text)
        return field_zero(field);
    if (field->type == TYPE(STRING))
        return field->default_symbol;
    if (field->type == TYPE(BOOL))
        return equal(text, "true") ? "1" : "0";
    if (field->type != TYPE(BYTES))
        return number_default(field, text);
    size_t size = 0;
    field_default_array(field, &size);
    return format("{%zu, %s_data}", size, field->default_symbol);
}

/* protoc writes a default of bytes with C's escapes: \n, \r, \t, three octal digits, or the
 * character itself. */
static Text unescape(const char *text)
{
    Text bytes = {0};
    for (const char *c = text; *c; c++) {
        char byte = *c;
        if (byte == '\\' && strspn(c + 1, "01234567") >= 3) {
            byte = (char)strtol(format("%.3s", c + 1), NULL, 8);
            c += 3;
        } else if (byte == '\\' && c[1]) {
            c++;
            byte = (char)(*c == 'n' ? '\n' : *c == 'r' ? '\r' : *c == 't' ? '\t' : *c);
        }
        put_bytes(&bytes, &byte, 1);
    }
    return bytes;
}

const char *field_default_array(const Field *field, size_t *ret_size)
{
    Text bytes = {0}, out = {0};
    if (field->proto->type == TYPE(BYTES))
        bytes = unescape(field->proto->default_value);
    else
        put(&bytes, "%s", field->proto->default_value);
    *ret_size = bytes.size;

    bool literal = bytes.size <= MAX_LITERAL_BYTES;
    const char *cast = field->type == TYPE(BYTES) ? "" : "(char)";
    put(&out, literal ? "\"" : "{");
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (!literal)
            put(&out, "%s%u,%s", cast, byte, i % 8 == 7 ? "\n    " : " ");
        else if (strchr("\"\\?", byte) && byte)
            put(&out, "\\%c", byte);
        else
            put(&out, isprint(byte) ? "%c" : "\\%03o", byte);
    }
    put(&out, literal ? "\"" : "0}");
    return out.data;
}
