/* Builds the model from protoc's descriptors. */
#include "rpcgen/model.h"

#include <string.h>

#include "rpcgen/views.pb-c.h"

#define LABEL(name) GOOGLE__PROTOBUF__FIELD_DESCRIPTOR_PROTO__LABEL__LABEL_##name
#define VIEW(type, options) view(&view__##type##__descriptor, (const ProtobufCMessage *)(options))
#define DEPRECATED(proto) ((proto)->options && (proto)->options->deprecated)

/* The values of google.protobuf.FeatureSet. */
enum { PRESENCE_EXPLICIT = 1, PRESENCE_IMPLICIT, PRESENCE_REQUIRED };
enum { ENUM_OPEN = 1, ENUM_CLOSED };
enum { ENCODING_PACKED = 1, ENCODING_EXPANDED };
enum { UTF8_VERIFY = 2, UTF8_NONE };
enum { MESSAGE_LENGTH_PREFIXED = 1, MESSAGE_DELIMITED };

/* The field numbers in descriptor.proto that lead to a declaration's place in the source. */
enum { FILE_MESSAGES = 4, FILE_ENUMS = 5, FILE_SERVICES = 6, FILE_SYNTAX = 12, FILE_EDITION = 14 };
enum { MESSAGE_FIELDS = 2, MESSAGE_MESSAGES = 3, MESSAGE_ENUMS = 4, MESSAGE_ONEOFS = 8 };
enum { ENUM_VALUES = 2, SERVICE_METHODS = 2 };

typedef struct {
    int32_t presence, enum_type, encoding, utf8, message_encoding;
} Features;

/* A declaration that holds others. */
typedef struct {
    Model *model;
    File *file;
    Message *message;
    const Table *locations;
    const char *full_name, *path;
    Features features;
    bool editions;
} Scope;

static void *unpack(const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes)
{
    void *message = protobuf_c_message_unpack(type, &lasting_allocator, bytes.len, bytes.data);
    if (!message)
        die("protoc gave a malformed %s", type->short_name);
    return message;
}

/* Reads `options`, which may be NULL, as another type. */
static void *view(const ProtobufCMessageDescriptor *type, const ProtobufCMessage *options)
{
    return unpack(type, options ? pack(options) : (ProtobufCBinaryData){0});
}

static int32_t either(int32_t own, int32_t inherited)
{
    return own ? own : inherited;
}

static Features inherit(Features outer, const View__Features *own)
{
    if (!own)
        return outer;
    return (Features){
        either(own->field_presence, outer.presence),
        either(own->enum_type, outer.enum_type),
        either(own->repeated_field_encoding, outer.encoding),
        either(own->utf8_validation, outer.utf8),
        either(own->message_encoding, outer.message_encoding),
    };
}

/* Fills in the declaration that is item `index` of the list `list`, and gives its scope. */
static Scope declare(Declaration *declaration, const Scope *outer, int list, size_t index,
                     const char *name, bool deprecated)
{
    Scope scope = *outer;
    scope.full_name = format("%s%s%s", outer->full_name, *outer->full_name ? "." : "", name);
    scope.path = format("%s/%d/%zu", outer->path, list, index);
    *declaration = (Declaration){outer->file, name, scope.full_name,
                                 table_get(outer->locations, scope.path), deprecated};
    return scope;
}

const char *place_of(const Declaration *declaration)
{
    const Google__Protobuf__SourceCodeInfo__Location *location = declaration->location;
    if (!location || location->n_span < 2)
        return declaration->file->is.name;
    return format("%s:%d:%d", declaration->file->is.name, location->span[0] + 1,
                  location->span[1] + 1);
}

bool field_is_map(const Field *field)
{
    return field->message && field->message->map_entry;
}

static void load_enum(const Scope *outer, int list, size_t index,
                      const Google__Protobuf__EnumDescriptorProto *proto)
{
    Enum *type = NEW(Enum, 1);
    Scope scope = declare(&type->is, outer, list, index, proto->name, DEPRECATED(proto));
    const View__EnumOptions *options = VIEW(enum_options, proto->options);
    type->parent = outer->message;
    type->closed = inherit(scope.features, options->features).enum_type == ENUM_CLOSED;
    for (size_t i = 0; i < proto->n_value; i++) {
        Value *value = NEW(Value, 1);
        declare(&value->is, &scope, ENUM_VALUES, i, proto->value[i]->name,
                DEPRECATED(proto->value[i]));
        value->number = proto->value[i]->number;
        append(&type->values, value);
    }
    append(&scope.file->enums, type);
    *table_slot(&scope.model->enums, type->is.full_name) = type;
}

static Presence presence_of(const Scope *scope, const Field *field, Features features)
{
    if (field->proto->label == LABEL(REPEATED))
        return REPEATED;
    if (scope->editions && scope->message->map_entry)
        return IMPLICIT;
    if (field->proto->label == LABEL(REQUIRED) || features.presence == PRESENCE_REQUIRED)
        return REQUIRED;
    if (field->proto->proto3_optional || features.presence == PRESENCE_EXPLICIT)
        return OPTIONAL;
    return IMPLICIT;
}

static void refuse(const Field *field, const char *what, const char *remedy)
{
    put(&field->is.file->errors, "%s: \"%s\" is %s, which protobuf-c cannot encode. %s\n",
        place_of(&field->is), field->is.full_name, what, remedy);
}

static void load_field(const Scope *scope, size_t index,
                       const Google__Protobuf__FieldDescriptorProto *proto)
{
    Field *field = NEW(Field, 1);
    declare(&field->is, scope, MESSAGE_FIELDS, index, proto->name, DEPRECATED(proto));
    const View__FieldOptions *options = VIEW(field_options, proto->options);
    Features features = inherit(scope->features, options->features);
    field->proto = proto;
    field->type = proto->type;
    if (proto->type == TYPE(STRING) && options->protobuf_c && options->protobuf_c->string_as_bytes)
        field->type = TYPE(BYTES);
    field->presence = presence_of(scope, field, features);
    field->utf8 = field->type == TYPE(STRING) && features.utf8 == UTF8_VERIFY;

    bool packable = field->presence == REPEATED && field->type != TYPE(STRING) &&
                    field->type != TYPE(BYTES) && field->type != TYPE(MESSAGE);
    bool declared = proto->options && proto->options->has_packed;
    field->packed =
        packable && (declared ? proto->options->packed : features.encoding == ENCODING_PACKED);

    if (proto->has_oneof_index && !proto->proto3_optional) {
        if ((size_t)proto->oneof_index >= scope->message->oneofs.count)
            die("protoc gave \"%s\" a oneof that does not exist", field->is.full_name);
        field->oneof = scope->message->oneofs.items[proto->oneof_index];
        append(&field->oneof->fields, field);
    }
    append(&scope->message->fields, field);

    if (field->type == TYPE(GROUP))
        refuse(field, "a group", "Declare a message and a field of that type instead.");
    if (field->type != TYPE(MESSAGE) || features.message_encoding != MESSAGE_DELIMITED)
        return;
    /* Maps are never delimited. Their entries are nested types, which are loaded by now. */
    const Message *type = table_get(&scope->model->messages, proto->type_name + 1);
    if (!scope->message->map_entry && !(type && type->map_entry))
        refuse(field, "delimited like a group",
               "Set features.message_encoding = LENGTH_PREFIXED on it.");
}

/* protoc gives each proto3 optional field a oneof of its own, after the real ones. */
static size_t count_real_oneofs(const Google__Protobuf__DescriptorProto *proto)
{
    size_t count = proto->n_oneof_decl;
    for (size_t i = 0; i < proto->n_field; i++)
        if (proto->field[i]->proto3_optional && count > 0)
            count--;
    return count;
}

static void load_message(const Scope *outer, int list, size_t index,
                         const Google__Protobuf__DescriptorProto *proto)
{
    Message *message = NEW(Message, 1);
    Scope scope = declare(&message->is, outer, list, index, proto->name, DEPRECATED(proto));
    const View__MessageOptions *options = VIEW(message_options, proto->options);
    scope.features = inherit(scope.features, options->features);
    scope.message = message;
    message->parent = outer->message;
    message->map_entry = proto->options && proto->options->map_entry;
    message->base = "base";
    if (options->protobuf_c && options->protobuf_c->base_field_name)
        message->base = options->protobuf_c->base_field_name;
    append(&scope.file->messages, message);
    *table_slot(&scope.model->messages, message->is.full_name) = message;

    for (size_t i = 0; i < proto->n_enum_type; i++)
        load_enum(&scope, MESSAGE_ENUMS, i, proto->enum_type[i]);
    for (size_t i = 0; i < proto->n_nested_type; i++)
        load_message(&scope, MESSAGE_MESSAGES, i, proto->nested_type[i]);
    for (size_t i = 0, count = count_real_oneofs(proto); i < count; i++) {
        Oneof *oneof = NEW(Oneof, 1);
        declare(&oneof->is, &scope, MESSAGE_ONEOFS, i, proto->oneof_decl[i]->name, false);
        append(&message->oneofs, oneof);
    }
    for (size_t i = 0; i < proto->n_field; i++)
        load_field(&scope, i, proto->field[i]);
}

static void *find_type(const Table *table, const char *dotted_name)
{
    void *type = table_get(table, dotted_name + 1);
    if (!type)
        die("protoc did not describe \"%s\"", dotted_name);
    return type;
}

static void link_fields(const Model *model, const Message *message)
{
    EACH (Field, field, message->fields) {
        if (field->type == TYPE(MESSAGE))
            field->message = find_type(&model->messages, field->proto->type_name);
        if (field->type == TYPE(ENUM))
            field->enumeration = find_type(&model->enums, field->proto->type_name);
    }
}

static void load_service(const Scope *outer, size_t index,
                         const Google__Protobuf__ServiceDescriptorProto *proto)
{
    Service *service = NEW(Service, 1);
    Scope scope =
        declare(&service->is, outer, FILE_SERVICES, index, proto->name, DEPRECATED(proto));
    for (size_t i = 0; i < proto->n_method; i++) {
        const Google__Protobuf__MethodDescriptorProto *rpc = proto->method[i];
        Method *method = NEW(Method, 1);
        declare(&method->is, &scope, SERVICE_METHODS, i, rpc->name,
                DEPRECATED(rpc) || service->is.deprecated);
        method->request = find_type(&scope.model->messages, rpc->input_type);
        method->response = find_type(&scope.model->messages, rpc->output_type);
        method->request_stream = rpc->client_streaming;
        method->response_stream = rpc->server_streaming;
        append(&service->methods, method);
    }
    append(&scope.file->services, service);
}

/* Files each declaration's location under its path, such as "/4/0/2/1". */
static Table *index_locations(const Google__Protobuf__SourceCodeInfo *source)
{
    Table *table = NEW(Table, 1);
    for (size_t i = 0; source && i < source->n_location; i++) {
        const Google__Protobuf__SourceCodeInfo__Location *location = source->location[i];
        if (location->n_path == 0 || (location->n_path > 1 && location->n_path % 2 == 1))
            continue;
        Text path = {0};
        for (size_t step = 0; step < location->n_path; step++)
            put(&path, "/%d", location->path[step]);
        *table_slot(table, path.data) = (void *)location;
    }
    return table;
}

static void see(File *file, File *other)
{
    if (!file->sees[other->index])
        append(&file->closure, other);
    file->sees[other->index] = true;
}

static void load_imports(const Model *model, File *file,
                         const Google__Protobuf__FileDescriptorProto *proto)
{
    for (size_t i = 0; i < proto->n_dependency; i++) {
        File *import = table_get(&model->files_by_name, proto->dependency[i]);
        if (!import)
            die("protoc did not describe \"%s\"", proto->dependency[i]);
        EACH (File, other, import->closure)
            see(file, other);
        for (size_t j = 0; j < proto->n_public_dependency; j++)
            if ((size_t)proto->public_dependency[j] == i)
                append(&file->public_imports, import);
    }
    see(file, file);
}

static bool is_well_known(const char *name)
{
    static const char *const stems[] = {"any",       "api",        "descriptor",     "duration",
                                        "empty",     "field_mask", "source_context", "struct",
                                        "timestamp", "type",       "wrappers"};
    for (size_t i = 0; i < sizeof(stems) / sizeof(stems[0]); i++)
        if (equal(name, format("google/protobuf/%s.proto", stems[i])))
            return true;
    return false;
}

static Features features_of_syntax(const char *syntax)
{
    if (equal(syntax, "proto2"))
        return (Features){PRESENCE_EXPLICIT, ENUM_CLOSED, ENCODING_EXPANDED, UTF8_NONE,
                          MESSAGE_LENGTH_PREFIXED};
    return (Features){equal(syntax, "proto3") ? PRESENCE_IMPLICIT : PRESENCE_EXPLICIT, ENUM_OPEN,
                      ENCODING_PACKED, UTF8_VERIFY, MESSAGE_LENGTH_PREFIXED};
}

/* Fills in what the file says of itself, and gives the scope of its declarations. */
static Scope declare_file(Model *model, File *file,
                          const Google__Protobuf__FileDescriptorProto *proto)
{
    const View__FileOptions *options = VIEW(file_options, proto->options);
    const char *syntax = proto->syntax && *proto->syntax ? proto->syntax : "proto2";
    bool editions = equal(syntax, "editions");
    const Table *locations = index_locations(proto->source_code_info);
    const void *start = table_get(locations, format("/%d", FILE_EDITION));
    if (!start)
        start = table_get(locations, format("/%d", FILE_SYNTAX));

    file->is = (Declaration){file, proto->name, proto->name, start, DEPRECATED(proto)};
    const char *dot = strrchr(proto->name, '.');
    bool has_suffix = dot && strcasecmp(dot, ".proto") == 0;
    file->stem = has_suffix ? format("%.*s", (int)(dot - proto->name), proto->name) : proto->name;
    file->package = file->c_package = proto->package ? proto->package : "";
    file->well_known = is_well_known(proto->name);
    if (options->protobuf_c) {
        file->no_generate = options->protobuf_c->no_generate;
        file->const_strings = options->protobuf_c->const_strings;
        if (options->protobuf_c->c_package)
            file->c_package = options->protobuf_c->c_package;
    }
    Features features = inherit(features_of_syntax(syntax), options->features);
    return (Scope){model, file, NULL, locations, file->package, "", features, editions};
}

static void load_file(Model *model, ProtobufCBinaryData bytes, size_t n_files)
{
    const Google__Protobuf__FileDescriptorProto *proto =
        unpack(&google__protobuf__file_descriptor_proto__descriptor, bytes);
    File *file = NEW(File, 1);
    file->index = model->files.count;
    file->sees = NEW(bool, n_files);
    Scope scope = declare_file(model, file, proto);
    load_imports(model, file, proto);
    append(&model->files, file);
    *table_slot(&model->files_by_name, proto->name) = file;

    View__File *whole = unpack(&view__file__descriptor, bytes);
    whole->has_source_code_info = false;
    file->descriptor = pack(&whole->base);
    if (whole->edition > EDITION_2024)
        put(&file->errors, "%s: This edition is too new for lull. Use edition 2023 or 2024.\n",
            place_of(&file->is));

    for (size_t i = 0; i < proto->n_enum_type; i++)
        load_enum(&scope, FILE_ENUMS, i, proto->enum_type[i]);
    for (size_t i = 0; i < proto->n_message_type; i++)
        load_message(&scope, FILE_MESSAGES, i, proto->message_type[i]);
    EACH (Message, message, file->messages)
        link_fields(model, message);
    for (size_t i = 0; i < proto->n_service; i++)
        load_service(&scope, i, proto->service[i]);
}

void model_load(Model *model, const ProtobufCBinaryData *files, size_t n_files)
{
    for (size_t i = 0; i < n_files; i++)
        load_file(model, files[i], n_files);
}
