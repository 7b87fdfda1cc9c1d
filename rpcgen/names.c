/* Gives everything in the model C names that collide with nothing. */
#include "rpcgen/names.h"

#include <ctype.h>
#include <string.h>

#include "rpcgen/spelling.h"

/* One use of a name. Files that do not see each other may each have one. */
typedef struct Claim {
    const Declaration *owner;
    struct Claim *next;
} Claim;

/* Names that must differ: those at file scope, or the members of one struct. */
typedef struct {
    Table claims;
    List clashes;
} Namespace;

/* The names that one declaration needs: each of `before`, joined to the stem, joined to each of
 * `after`. Both are lists with commas between. */
typedef struct {
    const char *before, *stem, *after;
} Family;

#define CLAIM(names, owner, ...) claim(names, owner, (const Family[]){__VA_ARGS__, {0}})

static void expand(List *list, const Family *family, const char *suffix)
{
    for (char *befores = format("%s", family->before); befores;) {
        const char *before = strsep(&befores, ",");
        for (char *afters = format("%s", family->after); afters;)
            append(list, format("%s%s%s%s", before, family->stem, suffix, strsep(&afters, ",")));
    }
}

static bool all_free(const Namespace *names, const File *file, const List *wanted)
{
    EACH (const char, name, *wanted) {
        if (is_reserved(name))
            return false;
        for (const Claim *other = table_get(&names->claims, name); other; other = other->next)
            if (file->sees[other->owner->file->index])
                return false;
    }
    return true;
}

static void take(Namespace *names, const Declaration *owner, const char *name)
{
    void **slot = table_slot(&names->claims, name);
    for (const Claim *other = *slot; other; other = other->next) {
        Clash *clash = NEW(Clash, 1);
        *clash = (Clash){name, other->owner, owner};
        append(&names->clashes, clash);
    }
    Claim *claim = NEW(Claim, 1);
    *claim = (Claim){owner, *slot};
    *slot = claim;
}

/* Takes the names of all the families, and returns the underscores that their stems needed. */
static const char *claim(Namespace *names, const Declaration *owner, const Family *families)
{
    for (const char *suffix = "";; suffix = format("%s_", suffix)) {
        List wanted = {0};
        for (const Family *family = families; family->stem; family++)
            expand(&wanted, family, suffix);
        if (!all_free(names, owner->file, &wanted))
            continue;
        EACH (const char, name, wanted)
            take(names, owner, name);
        return suffix;
    }
}

static const char *claim_stem(Namespace *names, const Declaration *owner, const char *before,
                              const char *stem, const char *after)
{
    return format("%s%s", stem, CLAIM(names, owner, {before, stem, after}));
}

static const char *claim_one(Namespace *names, const Declaration *owner, const char *name)
{
    return claim_stem(names, owner, "", name, "");
}

/* `outer` has no spellings outside any package. */
static Spellings nest(Spellings outer, const char *name)
{
    Spellings own = {spell_type(name), spell_lower(name), spell_upper(name)};
    if (outer.type)
        return (Spellings){format("%s__%s", outer.type, own.type),
                           format("%s__%s", outer.lower, own.lower),
                           format("%s__%s", outer.upper, own.upper)};
    /* Dropping the underscore of "_1" leaves no identifier. */
    if (!isalpha((unsigned char)own.type[0]))
        own.type = format("X%s", own.type);
    return own;
}

static Spellings spell_package(const char *package)
{
    Spellings spellings = {0};
    for (char *rest = format("%s", package); rest;) {
        const char *part = strsep(&rest, ".");
        if (*part)
            spellings = nest(spellings, part);
    }
    return spellings;
}

static Spellings claim_type(Namespace *names, const Declaration *owner, Spellings outer,
                            const char *lower_endings, const char *upper_ending)
{
    Spellings c = nest(outer, owner->name);
    const char *suffix = CLAIM(names, owner, {"", c.type, ""}, {"", c.lower, lower_endings},
                               {"", c.upper, upper_ending});
    return (Spellings){format("%s%s", c.type, suffix), format("%s%s", c.lower, suffix),
                       format("%s%s", c.upper, suffix)};
}

static void name_enum(Namespace *names, Enum *type, Spellings package)
{
    type->c = claim_type(names, &type->is, type->parent ? type->parent->c : package,
                         "__descriptor,__values,__values_by_name,__ranges", "_IS_INT_SIZE");
    EACH (Value, value, type->values)
        value->constant =
            claim_one(names, &value->is, format("%s__%s", type->c.upper, value->is.name));
}

static void name_oneof(Namespace *names, const Message *message, Oneof *oneof)
{
    Spellings c = nest(message->c, oneof->is.name);
    const char *suffix = CLAIM(names, &oneof->is, {"", c.type, "Case"}, {"", c.upper, "__NOT_SET"});
    oneof->type = format("%s%sCase", c.type, suffix);
    oneof->upper = format("%s%s", c.upper, suffix);
    oneof->not_set = format("%s__NOT_SET", oneof->upper);
    EACH (Field, field, oneof->fields)
        field->case_constant = claim_one(
            names, &field->is, format("%s_%s", oneof->upper, spell_upper(field->is.name)));
}

/* What goes before a field's name in the member that says how much of it there is, or NULL. */
static const char *quantifier_prefix(const Field *field)
{
    if (field->presence == REPEATED)
        return "n_";
    bool pointer = field->type == TYPE(STRING) || field->type == TYPE(MESSAGE);
    return field->presence == OPTIONAL && !field->oneof && !pointer ? "has_" : NULL;
}

/* In the order of declaration, so that a field added at the end renames no other. */
static void name_members(const Message *message)
{
    Namespace *members = NEW(Namespace, 1);
    take(members, &message->is, message->base);
    EACH (Field, field, message->fields) {
        Oneof *oneof = field->oneof;
        if (oneof && !oneof->member)
            oneof->member =
                claim_one(members, &oneof->is, format("%s_case", spell_lower(oneof->is.name)));
        const char *prefix = quantifier_prefix(field);
        field->member = claim_stem(members, &field->is, prefix ? format(",%s", prefix) : "",
                                   spell_member(field->is.name), "");
        if (prefix)
            field->quantifier = format("%s%s", prefix, field->member);
        else if (oneof)
            field->quantifier = oneof->member;
    }
}

static void name_helpers(Namespace *names, const Message *message, Field *field)
{
    const char *lower = message->c.lower, *name = spell_member(field->is.name);
    if (field->proto->default_value)
        field->default_symbol = format(
            "%s__default_value", claim_stem(names, &field->is, "", format("%s__%s", lower, name),
                                            "__default_value,__default_value_data"));

    bool plain_message = field->message && !field->proto->proto3_optional;
    if (field_is_map(field))
        field->helper = claim_stem(names, &field->is, format("%s__find_", lower), name, "");
    else if (field->oneof || (field->presence == OPTIONAL && !plain_message))
        field->helper = claim_stem(
            names, &field->is,
            format("%s__has_,%s__get_,%s__set_,%s__clear_", lower, lower, lower, lower), name, "");
}

/* Only those that this kind of method has, so that Get may stand beside GetSend. */
static const char *stub_endings(const Method *method)
{
    bool unary = !method->request_stream && !method->response_stream;
    return format("_method,_handler%s%s%s", unary ? ",_wait,_async" : ",_start",
                  method->request_stream ? ",_send_request,_recv_request" : "",
                  method->response_stream ? ",_send_response,_recv_response" : ",_reply,_response");
}

static void name_service(Namespace *names, Service *service, const char *prefix)
{
    const char *package = service->is.file->c_package;
    const char *stem = spell_stub(format("%s%s%s", package, *package ? "." : "", service->is.name));
    service->stem = claim_stem(names, &service->is, "",
                               prefix ? format("%s__%s", spell_lower(prefix), stem) : stem,
                               "_service,_handlers,_serve,_methods,_table,__invoke");

    Namespace *members = NEW(Namespace, 1);
    EACH (Method, method, service->methods) {
        const char *name = spell_stub(method->is.name);
        method->member = claim_one(members, &method->is, name);
        method->stem = claim_stem(names, &method->is, "", format("%s_%s", service->stem, name),
                                  stub_endings(method));
    }
}

/* Types come before helpers and stubs, so that they keep protobuf-c's names where they can. */
static void name_file(Namespace *names, File *file, const char *prefix)
{
    file->prefix = prefix;
    Spellings package = spell_package(format("%s.%s", prefix ? prefix : "", file->c_package));
    EACH (Message, message, file->messages)
        message->c =
            claim_type(names, &message->is, message->parent ? message->parent->c : package,
                       "__descriptor,__init,__get_packed_size,__pack,__pack_to_buffer,__unpack,"
                       "__free_unpacked,__init_base,__fields,__fields_by_name,__ranges",
                       "__INIT");
    EACH (Enum, type, file->enums)
        name_enum(names, type, package);
    EACH (Message, message, file->messages) {
        name_members(message);
        EACH (Oneof, oneof, message->oneofs)
            name_oneof(names, message, oneof);
    }
    EACH (Message, message, file->messages)
        EACH (Field, field, message->fields)
            name_helpers(names, message, field);
    EACH (Service, service, file->services)
        name_service(names, service, prefix);
}

List assign_names(const Model *model, const char *prefix)
{
    Namespace *names = NEW(Namespace, 1);
    EACH (File, file, model->files)
        name_file(names, file, file->well_known ? NULL : prefix);
    return names->clashes;
}
