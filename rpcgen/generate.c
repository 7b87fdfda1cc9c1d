/* Chooses the files to generate, checks that they can be, and runs the writers. */
#include "rpcgen/generate.h"

#include <ctype.h>
#include <string.h>

#include "rpcgen/names.h"
#include "rpcgen/writers.h"

Text *add_output(List *outputs, const char *name)
{
    Output *output = NEW(Output, 1);
    output->name = name;
    append(outputs, output);
    return &output->text;
}

/* Whether it is identifiers with dots between, or empty. */
static bool is_package(const char *name)
{
    for (const char *c = name; *c; c++) {
        bool first = c == name || c[-1] == '.';
        if (!isalpha((unsigned char)*c) && *c != '_' &&
            (first || (!isdigit((unsigned char)*c) && *c != '.')))
            return false;
    }
    return true;
}

/* #include has no escapes. */
static bool can_be_included(const char *name)
{
    return !strpbrk(name, "\"\\\n\r") && !strstr(name, "??");
}

static void check_file(Text *errors, const File *file)
{
    if (file->errors.data)
        put(errors, "%s", file->errors.data);
    EACH (const File, other, file->closure) {
        if (!can_be_included(other->is.name))
            put(errors,
                "%s: C cannot include a name with a quote, a backslash, a line break or \"??\" in "
                "it. Rename the file.\n",
                other->is.name);
        if (!is_package(other->c_package))
            put(errors, "%s: c_package is not a package name. Write one like \"my.package\".\n",
                other->is.name);
    }
}

/* A declaration has several C names, and is reported for the first. */
static void report_clashes(Text *errors, const List *clashes)
{
    const Declaration *reported = NULL;
    EACH (const Clash, clash, *clashes) {
        if (clash->second != reported)
            put(errors,
                "%s: \"%s\" and \"%s\" (%s) would both be %s in C. Rename one, or make one of "
                "their files import the other.\n",
                place_of(clash->second), clash->second->full_name, clash->first->full_name,
                place_of(clash->first), clash->name);
        reported = clash->second;
    }
}

static bool is_wanted(const Generation *generation, const File *file, const Settings *settings)
{
    if (file->no_generate || (file->well_known && !settings->well_known_types))
        return false;
    EACH (const File, named, generation->named)
        if (named == file || (settings->include_imports && named->sees[file->index]))
            return true;
    return false;
}

Generation *generate(const ProtobufCBinaryData *files, size_t n_files, const List *names,
                     const Settings *settings)
{
    if (settings->prefix && (!is_package(settings->prefix) || strchr(settings->prefix, '.')))
        die("the prefix \"%s\" is not a C identifier", settings->prefix);
    Generation *generation = NEW(Generation, 1);
    Model *model = &generation->model;
    model_load(model, files, n_files);
    List clashes = assign_names(model, settings->prefix);
    EACH (const char, name, *names) {
        const File *file = table_get(&model->files_by_name, name);
        if (!file)
            die("protoc did not describe \"%s\"", name);
        append(&generation->named, file);
    }

    List wanted = {0};
    EACH (const File, file, model->files) {
        if (is_wanted(generation, file, settings)) {
            append(&wanted, file);
            check_file(&generation->errors, file);
        }
    }
    report_clashes(&generation->errors, &clashes);
    if (generation->errors.data)
        return generation;

    List *outputs = &generation->outputs;
    EACH (const File, file, wanted) {
        write_structs(add_output(outputs, format("%s.pb-c.h", file->stem)), file);
        write_tables(add_output(outputs, format("%s.pb-c.c", file->stem)), file);
        if (file->well_known)
            continue;
        write_stubs(add_output(outputs, format("%s.lull.h", file->stem)), file);
        write_services(add_output(outputs, format("%s.lull.c", file->stem)), file);
    }
    return generation;
}
