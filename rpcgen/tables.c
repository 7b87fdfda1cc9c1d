/* Writes X.pb-c.c: the descriptors from which protobuf-c's runtime encodes and decodes. They hold
 * the names of the .proto file, whatever the C names have become. */
#include <stdlib.h>
#include <string.h>

#include "rpcgen/field.h"
#include "rpcgen/source.h"
#include "rpcgen/spelling.h"
#include "rpcgen/writers.h"

/* A field or an enum's value. The runtime searches them by number and by name. */
typedef struct {
    const void *item;
    const char *name;
    int32_t number;
    size_t index; /* at first in the .proto file, then in the table by number */
} Row;

static int compare_numbers(const void *left, const void *right)
{
    const Row *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const Row *)left)->name, ((const Row *)right)->name);
}

static bool is_alias(const Row *rows, size_t i)
{
    return i > 0 && rows[i].number == rows[i - 1].number;
}

/* Returns how many different numbers there are. */
static size_t sort_by_number(Row *rows, size_t count)
{
    size_t distinct = 0;
    qsort(rows, count, sizeof(*rows), compare_numbers);
    for (size_t i = 0; i < count; i++) {
        distinct += !is_alias(rows, i);
        rows[i].index = distinct - 1;
    }
    return distinct;
}

/* Writes where each run of consecutive numbers starts, and returns how many runs there are. */
static size_t put_ranges(Text *out, const char *lower, const Row *rows, size_t count)
{
    size_t runs = 0;
    put(out, "static const ProtobufCIntRange %s__ranges[] = {\n", lower);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && (int64_t)rows[i].number - rows[i - 1].number <= 1)
            continue;
        put(out, "    {%d, %zu},\n", rows[i].number, rows[i].index);
        runs++;
    }
    put(out, "    {0, %zu},\n};\n", rows[count - 1].index + 1);
    return runs;
}

static void put_descriptor_start(Text *out, const char *kind, const char *magic,
                                 const Declaration *declaration, const char *short_name,
                                 Spellings c)
{
    put(out, "const ProtobufC%sDescriptor %s__descriptor = {\n", kind, c.lower);
    put(out, "    .magic = PROTOBUF_C__%s_DESCRIPTOR_MAGIC,\n", magic);
    put(out, "    .name = \"%s\",\n    .short_name = \"%s\",\n", declaration->full_name,
        short_name);
    put(out, "    .c_name = \"%s\",\n    .package_name = \"%s\",\n", c.type,
        declaration->file->package);
}

static void put_enum(Text *out, const Enum *type)
{
    const char *lower = type->c.lower;
    size_t count = type->values.count;
    Row *rows = NEW(Row, count);
    EACH (const Value, value, type->values)
        rows[value_at] = (Row){value, value->is.name, value->number, value_at};
    size_t distinct = sort_by_number(rows, count);

    put(out, "\nstatic const ProtobufCEnumValue %s__values[] = {\n", lower);
    for (size_t i = 0; i < count; i++)
        if (!is_alias(rows, i))
            put(out, "    {\"%s\", \"%s\", %d},\n", rows[i].name,
                ((const Value *)rows[i].item)->constant, rows[i].number);
    put(out, "};\n");
    size_t runs = put_ranges(out, lower, rows, count);

    qsort(rows, count, sizeof(*rows), compare_names);
    put(out, "static const ProtobufCEnumValueIndex %s__values_by_name[] = {\n", lower);
    for (size_t i = 0; i < count; i++)
        put(out, "    {\"%s\", %zu},\n", rows[i].name, rows[i].index);
    put(out, "};\n");

    put_descriptor_start(out, "Enum", "ENUM", &type->is, type->is.name, type->c);
    put(out, "    .n_values = %zu,\n    .values = %s__values,\n", distinct, lower);
    put(out, "    .n_value_names = %zu,\n    .values_by_name = %s__values_by_name,\n", count,
        lower);
    put(out, "    .n_value_ranges = %zu,\n    .value_ranges = %s__ranges,\n};\n", runs, lower);
}

/* The runtime does not send a string that is the descriptor's default. A member of a oneof must be
 * sent whatever its value, so it has none. */
static const char *default_address(const Field *field)
{
    if (field->oneof)
        return NULL;
    if (field->default_symbol)
        return format("%s%s", field->type == TYPE(STRING) ? "" : "&", field->default_symbol);
    bool implicit_string = field->type == TYPE(STRING) && field->presence == IMPLICIT;
    return implicit_string ? "protobuf_c_empty_string" : NULL;
}

static void put_default(Text *out, const Field *field)
{
    size_t size = 0;
    if (field->type == TYPE(STRING)) {
        put(out, "char %s[] = %s;\n", field->default_symbol, field_default_array(field, &size));
        return;
    }
    if (field->type == TYPE(BYTES))
        put(out, "uint8_t %s_data[] = %s;\n", field->default_symbol,
            field_default_array(field, &size));
    if (!field->oneof)
        put(out, "static const %s %s = %s;\n", field_type(field), field->default_symbol,
            field_default(field));
}

static void put_flags(Text *out, const Field *field)
{
    const struct {
        bool set;
        const char *name;
    } flags[] = {
        {field->packed, "PROTOBUF_C_FIELD_FLAG_PACKED"},
        {field->is.deprecated, "PROTOBUF_C_FIELD_FLAG_DEPRECATED"},
        {field->oneof != NULL, "PROTOBUF_C_FIELD_FLAG_ONEOF"},
        {field->utf8, "LULL_FIELD_UTF8"},
        {field_is_map(field), "LULL_FIELD_MAP"},
        {field->enumeration && field->enumeration->closed, "LULL_FIELD_CLOSED_ENUM"},
    };
    bool any = false;
    for (size_t i = 0; i < sizeof(flags) / sizeof(flags[0]); i++) {
        if (flags[i].set)
            put(out, "%s%s", any ? " | " : "        .flags = ", flags[i].name);
        any |= flags[i].set;
    }
    put(out, "%s", any ? ",\n" : "");
}

static void put_field(Text *out, const Message *message, const Field *field)
{
    static const char *const labels[] = {[IMPLICIT] = "NONE",
                                         [OPTIONAL] = "OPTIONAL",
                                         [REQUIRED] = "REQUIRED",
                                         [REPEATED] = "REPEATED"};
    put(out, "    {\n        .name = \"%s\",\n        .id = %d,\n", field->is.name,
        field->proto->number);
    put(out, "        .label = PROTOBUF_C_LABEL_%s,\n        .type = PROTOBUF_C_TYPE_%s,\n",
        labels[field->presence], field_type_code(field));
    if (field->quantifier)
        put(out, "        .quantifier_offset = offsetof(%s, %s),\n", message->c.type,
            field->quantifier);
    put(out, "        .offset = offsetof(%s, %s),\n", message->c.type, field->member);
    if (field->message || field->enumeration)
        put(out, "        .descriptor = &%s__descriptor,\n",
            field->message ? field->message->c.lower : field->enumeration->c.lower);
    const char *address = default_address(field);
    if (address)
        put(out, "        .default_value = %s,\n", address);
    put_flags(out, field);
    put(out, "    },\n");
}

/* Returns the number of ranges. */
static size_t put_fields(Text *out, const Message *message)
{
    const char *lower = message->c.lower;
    size_t count = message->fields.count;
    Row *rows = NEW(Row, count);
    EACH (const Field, field, message->fields) {
        rows[field_at] = (Row){field, field->is.name, field->proto->number, field_at};
        if (field->default_symbol)
            put_default(out, field);
    }
    sort_by_number(rows, count);

    put(out, "static const ProtobufCFieldDescriptor %s__fields[] = {\n", lower);
    for (size_t i = 0; i < count; i++)
        put_field(out, message, rows[i].item);
    put(out, "};\n");
    size_t runs = put_ranges(out, lower, rows, count);

    qsort(rows, count, sizeof(*rows), compare_names);
    put(out, "static const unsigned %s__fields_by_name[] = {\n", lower);
    for (size_t i = 0; i < count; i++)
        put(out, "    %zu, /* %s */\n", rows[i].index, rows[i].name);
    put(out, "};\n");
    return runs;
}

static void put_message(Text *out, const Message *message)
{
    const char *lower = message->c.lower;
    write_functions(out, message, true);
    /* The runtime calls it through a pointer of this very type. */
    put(out, "\nstatic void %s__init_base(ProtobufCMessage *message)\n", lower);
    put(out, "{\n    %s__init((%s *)message);\n}\n\n", lower, message->c.type);

    size_t runs = message->fields.count > 0 ? put_fields(out, message) : 0;
    put_descriptor_start(out, "Message", "MESSAGE", &message->is, spell_type(message->is.name),
                         message->c);
    put(out, "    .sizeof_message = sizeof(%s),\n", message->c.type);
    if (runs > 0) {
        put(out, "    .n_fields = %zu,\n    .fields = %s__fields,\n", message->fields.count, lower);
        put(out, "    .fields_sorted_by_name = %s__fields_by_name,\n", lower);
        put(out, "    .n_field_ranges = %zu,\n    .field_ranges = %s__ranges,\n", runs, lower);
    }
    put(out, "    .message_init = %s__init_base,\n};\n", lower);
}

void write_tables(Text *out, const File *file)
{
    put_source_start(out, file, ".pb-c.h");
    EACH (const Enum, type, file->enums)
        put_enum(out, type);
    EACH (const Message, message, file->messages)
        put_message(out, message);
}
