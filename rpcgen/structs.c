/* Writes X.pb-c.h: the enums and structs of a file, as protobuf-c's runtime lays them out. */
#include "rpcgen/field.h"
#include "rpcgen/source.h"
#include "rpcgen/writers.h"

/* Only the imports whose types are used, so that those of custom options need not be generated. */
static void put_includes(Text *out, const File *file)
{
    bool math = false, maps = false;
    List included = {0};
    Text lines = {0};
    append(&included, file);
    EACH (const File, import, file->public_imports)
        if (!import->no_generate)
            put_include(&lines, &included, import);
    EACH (const Message, message, file->messages) {
        maps |= message->map_entry;
        EACH (const Field, field, message->fields) {
            math |= field_default_needs_math(field);
            if (field->message)
                put_include(&lines, &included, field->message->is.file);
            if (field->enumeration)
                put_include(&lines, &included, field->enumeration->is.file);
        }
    }
    put(out, "%s%s", math ? "#include <math.h>\n" : "", maps ? "#include <string.h>\n" : "");
    if (lines.data)
        put(out, "\n%s", lines.data);
}

/* The last constant makes the type as wide as the runtime expects, and able to hold any number. */
static void put_enum_end(Text *out, const char *upper, const char *type, const char *attribute)
{
    put(out, "    PROTOBUF_C__FORCE_ENUM_TO_BE_INT_SIZE(%s)\n} %s%s;\n", upper, type, attribute);
}

static void put_enum(Text *out, const Enum *type)
{
    put(out, "\n");
    put_comments(out, "", &type->is);
    put(out, "typedef enum %s {\n", type->c.type);
    EACH (const Value, value, type->values) {
        put_comments(out, "    ", &value->is);
        put(out, "    %s%s = %d%s\n", value->constant, deprecation(&value->is), value->number,
            value_at + 1 < type->values.count ? "," : "");
    }
    put_enum_end(out, type->c.upper, type->c.type, deprecation(&type->is));
    put(out, "extern const ProtobufCEnumDescriptor %s__descriptor;\n", type->c.lower);
}

static void put_cases(Text *out, const Oneof *oneof)
{
    put(out, "\ntypedef enum {\n    %s = 0", oneof->not_set);
    EACH (const Field, field, oneof->fields)
        put(out, ",\n    %s = %d", field->case_constant, field->proto->number);
    put(out, "\n");
    put_enum_end(out, format("%s__CASE", oneof->upper), oneof->type, "");
}

static void put_member(Text *out, const char *indent, const Field *field)
{
    const char *attribute = deprecation(&field->is);
    bool repeated = field->presence == REPEATED;
    put_comments(out, indent, &field->is);
    if (field->quantifier && !field->oneof)
        put(out, "%s%s %s%s;\n", indent, repeated ? "size_t" : "protobuf_c_boolean",
            field->quantifier, attribute);
    put(out, "%s%s%s;\n", indent,
        declarator(field_type(field), format("%s%s", repeated ? "*" : "", field->member)),
        attribute);
}

/* It comes first in the union, as only the first member is initialised. */
static const Field *widest_field(const Oneof *oneof)
{
    const Field *widest = oneof->fields.items[0];
    EACH (const Field, field, oneof->fields)
        if (field_width(field) > field_width(widest))
            widest = field;
    return widest;
}

static void put_union(Text *out, const Oneof *oneof)
{
    const Field *widest = widest_field(oneof);
    put_comments(out, "    ", &oneof->is);
    put(out, "    %s %s;\n    union {\n", oneof->type, oneof->member);
    put_member(out, "        ", widest);
    EACH (const Field, field, oneof->fields)
        if (field != widest)
            put_member(out, "        ", field);
    put(out, "    };\n");
}

static void put_initialiser(Text *out, const Message *message)
{
    static const char next[] = ", \\\n     ";
    put(out, "#define %s__INIT \\\n    {PROTOBUF_C_MESSAGE_INIT(&%s__descriptor)", message->c.upper,
        message->c.lower);
    EACH (const Field, field, message->fields)
        if (!field->oneof)
            put(out, "%s%s%s", next, field->quantifier ? "0, " : "",
                field->presence == REPEATED ? "NULL" : field_default(field));
    EACH (const Oneof, oneof, message->oneofs)
        put(out, "%s%s, {%s}", next, oneof->not_set, field_zero(widest_field(oneof)));
    put(out, "}\n");
}

static void put_struct(Text *out, const Message *message)
{
    EACH (const Oneof, oneof, message->oneofs)
        put_cases(out, oneof);
    put(out, "\n");
    put_comments(out, "", &message->is);
    put(out, "struct %s {\n    ProtobufCMessage %s;\n", message->c.type, message->base);
    EACH (const Field, field, message->fields)
        if (!field->oneof)
            put_member(out, "    ", field);
    EACH (const Oneof, oneof, message->oneofs)
        put_union(out, oneof);
    put(out, "};\nextern const ProtobufCMessageDescriptor %s__descriptor;\n", message->c.lower);
    EACH (const Field, field, message->fields) {
        if (field->default_symbol && field->type == TYPE(STRING))
            put(out, "extern char %s[];\n", field->default_symbol);
        if (field->default_symbol && field->type == TYPE(BYTES))
            put(out, "extern uint8_t %s_data[];\n", field->default_symbol);
    }
    put_initialiser(out, message);
}

void write_structs(Text *out, const File *file)
{
    put_header_start(out, file, "MESSAGES", "lull/message.h");
    put_includes(out, file);
    put_declarations_start(out, file);
    EACH (const Message, message, file->messages)
        put(out, "%stypedef struct %s %s%s;\n", message_at == 0 ? "\n" : "", message->c.type,
            message->c.type, deprecation(&message->is));
    EACH (const Enum, type, file->enums)
        put_enum(out, type);
    EACH (const Message, message, file->messages)
        put_struct(out, message);
    EACH (const Message, message, file->messages) {
        put(out, "\n/* ---- %s ---- */\n\n", message->is.full_name);
        write_functions(out, message, false);
        write_helpers(out, message);
    }
    put_header_end(out, file);
}
