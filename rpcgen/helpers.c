/* Writes the functions of a message: protobuf-c's usual ones, and helpers for optional fields,
 * oneofs and maps. */
#include "rpcgen/field.h"
#include "rpcgen/source.h"
#include "rpcgen/writers.h"

/* `body` is NULL for a prototype. */
static void put_function(Text *out, const char *head, const char *parameters, const char *body)
{
    put(out, "%s", body ? "\n" : "");
    put_signature(out, head, parameters);
    if (body)
        put(out, "\n{\n    %s\n}\n", body);
    else
        put(out, ";\n");
}

void write_functions(Text *out, const Message *message, bool define)
{
    const char *type = message->c.type, *lower = message->c.lower, *base = message->base;
    const struct {
        const char *head, *parameters, *body;
    } functions[] = {
        {format("void %s__init", lower), format("%s *message", type),
         format("static const %s initial = %s__INIT;\n    *message = initial;", type,
                message->c.upper)},
        {format("size_t %s__get_packed_size", lower), format("const %s *message", type),
         format("return protobuf_c_message_get_packed_size(&message->%s);", base)},
        {format("size_t %s__pack", lower), format("const %s *message, uint8_t *out", type),
         format("return protobuf_c_message_pack(&message->%s, out);", base)},
        {format("size_t %s__pack_to_buffer", lower),
         format("const %s *message, ProtobufCBuffer *buffer", type),
         format("return protobuf_c_message_pack_to_buffer(&message->%s, buffer);", base)},
        {format("%s *%s__unpack", type, lower),
         "ProtobufCAllocator *allocator, size_t size, const uint8_t *data",
         format("return (%s *)protobuf_c_message_unpack(\n"
                "        &%s__descriptor, allocator, size, data);",
                type, lower)},
        {format("void %s__free_unpacked", lower),
         format("%s *message, ProtobufCAllocator *allocator", type),
         "protobuf_c_message_free_unpacked((ProtobufCMessage *)message, allocator);"},
    };
    size_t count = message->map_entry ? 1 : sizeof(functions) / sizeof(functions[0]);
    for (size_t i = 0; i < count; i++)
        put_function(out, functions[i].head, functions[i].parameters,
                     define ? functions[i].body : NULL);
}

static void put_helper(Text *out, const Message *message, const Field *field, const char *result,
                       const char *verb, const char *parameters, const char *body)
{
    const char *name = format("%s__%s_%s", message->c.lower, verb, field->helper);
    put_function(out,
                 format("static inline%s %s", deprecation(&field->is), declarator(result, name)),
                 parameters, body);
}

/* The type in which a helper takes or gives a value. */
static const char *lent_type(const Field *field)
{
    if (field->type == TYPE(STRING))
        return "const char *";
    return field->message ? format("const %s", field_type(field)) : field_type(field);
}

static const char *presence_test(const Field *field)
{
    if (field->oneof)
        return format("message->%s == %s", field->quantifier, field->case_constant);
    if (field->quantifier)
        return format("message->%s", field->quantifier);
    if (field->default_symbol)
        return format("message->%s && message->%s != %s", field->member, field->member,
                      field->default_symbol);
    return format("message->%s != NULL", field->member);
}

static const char *getter_body(const Field *field)
{
    bool empty = field->type == TYPE(STRING) && !field->default_symbol;
    return format("%s = %s;\n    return %s ? message->%s : absent;",
                  declarator(lent_type(field), "absent"), empty ? "\"\"" : field_default(field),
                  presence_test(field), field->member);
}

static const char *setter_body(const Field *field)
{
    Text body = {0};
    if (field->quantifier)
        put(&body, "message->%s = %s;\n    ", field->quantifier,
            field->oneof ? field->case_constant : "1");
    /* Through an integer, so that -Wcast-qual has nothing to say. Encoding only reads it. */
    bool pointer = field->type == TYPE(STRING) || field->message;
    put(&body, "message->%s = %svalue;", field->member,
        pointer ? format("(%s)(uintptr_t)", field_type(field)) : "");
    return body.data;
}

static const char *clearer_body(const Field *field)
{
    if (field->oneof)
        return format("if (%s)\n        message->%s = %s;", presence_test(field), field->quantifier,
                      field->oneof->not_set);
    return format("%s = %s;\n    message->%s = absent;%s", declarator(field_type(field), "absent"),
                  field_default(field), field->member,
                  field->quantifier ? format("\n    message->%s = 0;", field->quantifier) : "");
}

static void put_accessors(Text *out, const Message *message, const Field *field)
{
    const char *self = format("%s *message", message->c.type);
    const char *const_self = format("const %s", self);
    put_helper(out, message, field, "bool", "has", const_self,
               format("return %s;", presence_test(field)));
    put_helper(out, message, field, lent_type(field), "get", const_self, getter_body(field));
    put_helper(out, message, field, "void", "set",
               format("%s, %s", self, declarator(lent_type(field), "value")), setter_body(field));
    put_helper(out, message, field, "void", "clear", self, clearer_body(field));
}

/* It searches from the end, as the last entry with a key is the one that counts. */
static void put_finder(Text *out, const Message *message, const Field *field)
{
    const Field *key = field->message->fields.items[0];
    const char *test = "entry->key == key";
    if (key->type == TYPE(STRING))
        test = "strcmp(entry->key ? entry->key : \"\", key) == 0";
    if (key->type == TYPE(BOOL))
        test = "!entry->key == !key";
    put_helper(out, message, field, lent_type(field), "find",
               format("const %s *message, %s", message->c.type, declarator(lent_type(key), "key")),
               format("for (size_t i = message->%s; i > 0; i--) {\n"
                      "        %sentry = message->%s[i - 1];\n"
                      "        if (%s)\n"
                      "            return entry;\n"
                      "    }\n"
                      "    return NULL;",
                      field->quantifier, lent_type(field), field->member, test));
}

void write_helpers(Text *out, const Message *message)
{
    EACH (const Field, field, message->fields) {
        if (field_is_map(field))
            put_finder(out, message, field);
        else if (field->helper)
            put_accessors(out, message, field);
    }
}
