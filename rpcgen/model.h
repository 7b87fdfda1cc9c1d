/* The .proto files as the generator sees them: types joined up, and syntax, edition and options
 * reduced to what they mean in C. model.c fills in the meaning, and names.c the C names. */
#pragma once

#include "google/protobuf/descriptor.pb-c.h"
#include "rpcgen/memory.h"

#define TYPE(name) GOOGLE__PROTOBUF__FIELD_DESCRIPTOR_PROTO__TYPE__TYPE_##name

/* As descriptor.proto numbers them. */
enum { EDITION_PROTO2 = 998, EDITION_2024 = 1001 };

typedef struct File File;
typedef struct Message Message;

/* What every declaration has. */
typedef struct {
    File *file;
    const char *name, *full_name;
    const Google__Protobuf__SourceCodeInfo__Location *location; /* may be NULL */
    bool deprecated;
} Declaration;

/* A name in protobuf-c's three spellings: Pkg__FooBar, pkg__foo_bar and PKG__FOO_BAR. */
typedef struct {
    const char *type, *lower, *upper;
} Spellings;

typedef struct {
    Declaration is;
    int32_t number;
    const char *constant;
} Value;

typedef struct {
    Declaration is;
    Message *parent;
    List values;
    bool closed;
    Spellings c;
} Enum;

typedef struct {
    Declaration is;
    List fields;
    const char *member, *type, *not_set, *upper;
} Oneof;

typedef enum { IMPLICIT, OPTIONAL, REQUIRED, REPEATED } Presence;

typedef struct {
    Declaration is;
    const Google__Protobuf__FieldDescriptorProto *proto;
    Google__Protobuf__FieldDescriptorProto__Type type;
    Presence presence;
    bool packed, utf8;
    Oneof *oneof;
    Message *message; /* its type, if it is of that kind */
    Enum *enumeration;

    const char *member;
    const char *quantifier;     /* has_x, n_x, the oneof's case, or NULL */
    const char *case_constant;  /* in a oneof */
    const char *default_symbol; /* if it declares a default */
    const char *helper;         /* what follows pkg__message__set_ and its like, or NULL */
} Field;

struct Message {
    Declaration is;
    Message *parent;
    List fields, oneofs;
    bool map_entry;
    const char *base; /* the name of its ProtobufCMessage member */
    Spellings c;
};

typedef struct {
    Declaration is;
    Message *request, *response;
    bool request_stream, response_stream;
    const char *member, *stem;
} Method;

typedef struct {
    Declaration is;
    List methods;
    const char *stem;
} Service;

struct File {
    Declaration is;
    size_t index;
    const char *stem; /* its name without ".proto" */
    const char *package, *c_package;
    const char *prefix;             /* of its C names, or NULL */
    ProtobufCBinaryData descriptor; /* as protoc wrote it, without source information */
    List public_imports;
    List closure;                   /* all that it imports, however indirectly, and then itself */
    bool *sees;                     /* whether the file of each index is in the closure */
    List messages, enums, services; /* nested ones too, each after its parent */
    bool well_known, const_strings, no_generate;
    Text errors; /* why it cannot be generated */
};

typedef struct {
    List files; /* each after its imports */
    Table files_by_name, messages, enums;
} Model;

/* Reads FileDescriptorProtos, each of which comes after those that it imports. */
void model_load(Model *model, const ProtobufCBinaryData *files, size_t n_files);

/* "file.proto:line:column", or as much of it as is known. */
const char *place_of(const Declaration *declaration);

bool field_is_map(const Field *field);
