/* lull-rpcgen: from .proto files to C in one command. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rpcgen/generate.h"
#include "rpcgen/protoc.h"
#include "rpcgen/roots.h"
#include "rpcgen/save.h"
#include "rpcgen/writers.h"

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: lull-rpcgen [OPTION]... FILE.proto...\n"
    "Writes FILE.pb-c.{c,h} (messages) and FILE.lull.{c,h} (server and client stubs).\n"
    "\n"
    "  -I, --proto-path DIR    seek imports in DIR; may be repeated (default: each file's folder)\n"
    "  -o, --output DIR        write into DIR, which is made if need be (default: .)\n"
    "      --include-imports   also generate what the files import, but not the well-known types\n"
    "      --depfile FILE      write to FILE a make rule that names every .proto file read\n"
    "      --skeleton          also write server.c, with empty handlers, unless it exists\n"
    "      --list-inputs       write nothing, and print the path of each .proto file read\n"
    "      --list-outputs      write nothing, and print the path of each file to be written\n"
    "      --prefix NAME       start every C name with NAME\n"
    "      --protoc PATH       the protoc to run (default: $PROTOC, or else protoc)\n"
    "      --well-known-types  generate those too, although liblull has them\n"
    "  -h, --help              show this text\n"
    "      --version           show the version\n";

typedef struct {
    Settings settings;
    List roots;
    const char *folder, *depfile, *protoc;
    bool skeleton, list_inputs, list_outputs;
} Command;

static _Noreturn void refuse_usage(void)
{
    fputs("Try 'lull-rpcgen --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static void apply_option(Command *command, int option)
{
    switch (option) {
    case 'I':
        roots_add(&command->roots, optarg);
        break;
    case 'o':
        command->folder = optarg;
        break;
    case 'i':
        command->settings.include_imports = true;
        break;
    case 'd':
        command->depfile = optarg;
        break;
    case 's':
        command->skeleton = true;
        break;
    case 'l':
        command->list_inputs = true;
        break;
    case 'L':
        command->list_outputs = true;
        break;
    case 'x':
        command->settings.prefix = optarg;
        break;
    case 'p':
        command->protoc = optarg;
        break;
    case 'w':
        command->settings.well_known_types = true;
        break;
    case 'h':
        exit(fputs(usage, stdout) < 0);
    case 'v':
        exit(puts("lull-rpcgen " PACKAGE_VERSION) < 0);
    default:
        refuse_usage();
    }
}

static void parse_options(Command *command, int argc, char **argv)
{
    static const struct option options[] = {
        {"proto-path", required_argument, NULL, 'I'}, {"proto_path", required_argument, NULL, 'I'},
        {"output", required_argument, NULL, 'o'},     {"include-imports", no_argument, NULL, 'i'},
        {"depfile", required_argument, NULL, 'd'},    {"skeleton", no_argument, NULL, 's'},
        {"list-inputs", no_argument, NULL, 'l'},      {"list-outputs", no_argument, NULL, 'L'},
        {"prefix", required_argument, NULL, 'x'},     {"protoc", required_argument, NULL, 'p'},
        {"well-known-types", no_argument, NULL, 'w'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},          {0},
    };
    for (int option; (option = getopt_long(argc, argv, "I:o:h", options, NULL)) != -1;) {
        if (optarg && !*optarg) {
            fputs("lull-rpcgen: an option has an empty value\n", stderr);
            refuse_usage();
        }
        apply_option(command, option);
    }
    if (optind == argc) {
        fputs("lull-rpcgen: name at least one .proto file\n", stderr);
        refuse_usage();
    }
}

static const char *in_folder(const char *folder, const char *name)
{
    if (equal(folder, "."))
        return name;
    return format("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}

static const char *make_word(const char *path)
{
    Text word = {0};
    for (const char *c = path; *c; c++)
        put(&word, "%s%c", *c == '$' ? "$" : strchr(" #:", *c) ? "\\" : "", *c);
    return word.data;
}

/* protoc's own files are in no root, and are left out as a compiler leaves out system headers. */
static List find_inputs(const Model *model, const List *roots)
{
    List inputs = {0};
    EACH (const File, file, model->files) {
        const char *path = roots_find(roots, file->is.name);
        if (path)
            append(&inputs, path);
    }
    return inputs;
}

/* Each input also gets an empty rule, so that make goes on when an import has been removed. */
static Text write_rule(const List *outputs, const List *inputs)
{
    Text rule = {0};
    EACH (const Output, output, *outputs)
        put(&rule, "%s%s", output_at > 0 ? " \\\n" : "", make_word(output->name));
    put(&rule, ":");
    EACH (const char, input, *inputs)
        put(&rule, " \\\n  %s", make_word(input));
    put(&rule, "\n\n");
    EACH (const char, input, *inputs)
        put(&rule, "%s:\n", make_word(input));
    return rule;
}

static int print_lists(const Command *command, const List *inputs, const List *outputs)
{
    if (command->list_inputs)
        EACH (const char, input, *inputs)
            puts(input);
    if (command->list_outputs)
        EACH (const Output, output, *outputs)
            puts(output->name);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* It is the user's to edit, so it is never written over. */
static void add_skeleton(Generation *generation, const char *folder)
{
    const char *path = in_folder(folder, "server.c");
    if (access(path, F_OK) == 0)
        fprintf(stderr, "lull-rpcgen: %s is left as it is; remove it to get a new one\n", path);
    else
        write_skeleton(add_output(&generation->outputs, path), &generation->named);
}

static List name_files(List *roots, char **paths)
{
    bool own_folders = roots->count == 0;
    if (own_folders)
        for (char **path = paths; *path; path++)
            roots_add_folder_of(roots, *path);
    List names = {0};
    Table *seen = NEW(Table, 1);
    for (char **path = paths; *path; path++) {
        const char *name = roots_name_of(roots, *path, own_folders);
        check_line_ends(roots_find(roots, name));
        if (!table_get(seen, name))
            append(&names, name);
        *table_slot(seen, name) = *path;
    }
    return names;
}

int main(int argc, char **argv)
{
    const char *protoc = getenv("PROTOC");
    Command command = {.folder = ".", .protoc = protoc && *protoc ? protoc : "protoc"};
    parse_options(&command, argc, argv);
    List names = name_files(&command.roots, argv + optind);

    const char *warnings = NULL;
    const View__FileSet *set = protoc_parse(command.protoc, &command.roots, &names, &warnings);
    Generation *generation = generate(set->file, set->n_file, &names, &command.settings);
    if (generation->errors.data) {
        print_errors(&command.roots, generation->errors.data);
        return EXIT_FAILURE;
    }

    EACH (Output, output, generation->outputs)
        output->name = in_folder(command.folder, output->name);
    List inputs = find_inputs(&generation->model, &command.roots);
    EACH (const char, input, inputs)
        check_line_ends(input);
    Text rule = write_rule(&generation->outputs, &inputs);
    if (command.skeleton)
        add_skeleton(generation, command.folder);
    if (command.list_inputs || command.list_outputs)
        return print_lists(&command, &inputs, &generation->outputs);
    print_errors(&command.roots, warnings);
    if (command.depfile)
        *add_output(&generation->outputs, command.depfile) = rule;
    save_all(&generation->outputs);
    return EXIT_SUCCESS;
}
