/* Runs protoc, and explains its failures. */
#include "rpcgen/protoc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rpcgen/roots.h"

static const char newer_protoc[] = "This needs a newer protoc: name one with --protoc PATH.";

/* The first whose sign is in protoc's complaint applies. */
static const struct {
    const char *sign, *remedy;
} remedies[] = {
    {"google/protobuf/descriptor.proto: File not found",
     "protoc lacks its own .proto files: install them (Debian: libprotobuf-dev)."},
    {"File not found", "Add -I with the folder from which that import's path starts."},
    {"is already defined in file",
     "Rename one. If both are one file, give -I the folder from which its imports start."},
    {"Invalid control characters", "Remove them. If the file is UTF-16, save it as UTF-8."},
    {"Option \"debug_redact\" unknown", newer_protoc},
    {"Option \"retention\" unknown", newer_protoc},
    {"Option \"targets\" unknown", newer_protoc},
    {"Option \"features", newer_protoc},
    {"is later than the maximum", newer_protoc},
    {"0xEF but not UTF-8 BOM", "Save the file as UTF-8."},
    {":1:1: Interpreting non ascii", "Save the file as UTF-8."},
    {"Interpreting non ascii", "Outside comments and strings, use only ASCII, spaces included."},
    {"", "Correct the file at the first place named above."},
};

void print_errors(const List *roots, const char *lines)
{
    for (char *rest = format("%s", lines); rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        size_t size = strcspn(line, ":");
        const char *path = size ? roots_find(roots, format("%.*s", (int)size, line)) : NULL;
        fprintf(stderr, "%s%s\n", path ? path : "", path ? line + size : line);
    }
}

/* Up to its first NUL, and "" if it cannot be read: protoc reports that. */
static char *read_file(const char *path)
{
    FILE *stream = path ? fopen(path, "re") : NULL;
    if (!stream)
        return allocate(1);
    Text source = {0};
    put_stream(&source, stream);
    fclose(stream);
    return source.data;
}

void check_line_ends(const char *path)
{
    const char *source = read_file(path);
    const char *comment = strstr(source, "//"), *end = strchr(source, '\n');
    const char *next_line = comment ? strchr(comment, '\r') : NULL;
    if (next_line && next_line[strspn(next_line, "\r\n")] && (!end || !end[1]))
        die("%s: Lines end in CR alone, so protoc would take all after the first // for a comment. "
            "Save the file with LF or CRLF line ends.",
            path);
}

/* The line of source that `complaint` is about, or "". */
static const char *source_at(const List *roots, const char *complaint)
{
    size_t size = strcspn(complaint, ":");
    if (size == 0 || !complaint[size])
        return "";
    char *rest = read_file(roots_find(roots, format("%.*s", (int)size, complaint)));
    const char *line = "";
    for (long left = strtol(complaint + size + 1, NULL, 10); left > 0 && rest; left--)
        line = strsep(&rest, "\n");
    return line;
}

static _Noreturn void explain(const List *roots, const char *protoc, const char *said)
{
    if (!*said)
        die("%s failed and said nothing: name a working protoc with --protoc PATH", protoc);
    /* An old protoc takes an edition for a mistake, and then every field for another. */
    for (char *rest = format("%s", said); rest;) {
        const char *line = strsep(&rest, "\n");
        if (strstr(line, "Expected top-level") && strstr(source_at(roots, line), "edition")) {
            print_errors(roots, line);
            die("%s knows no editions. %s", protoc, newer_protoc);
        }
    }
    print_errors(roots, said);
    size_t i = 0;
    while (!strstr(said, remedies[i].sign))
        i++;
    die("%s", remedies[i].remedy);
}

/* Absolute, so that protoc takes no file's name for a path under it. protoc takes a colon for the
 * end of a folder, so a folder with one goes by a descriptor. */
static const char *root_for_protoc(const char *root)
{
    char real[PATH_MAX];
    if (!realpath(root, real))
        return root;
    if (!strpbrk(real, ":="))
        return format("%s", real);
    int fd = open(root, O_RDONLY | O_DIRECTORY); /* for protoc to inherit */
    return fd < 0 ? root : format("/dev/fd/%d", fd);
}

static char **command_line(const char *protoc, const List *roots, const List *names,
                           const char *output)
{
    List words = {0}, plain_roots = {0};
    append(&words, protoc);
    append(&words, "--include_imports");
    append(&words, "--include_source_info");
    append(&words, format("--descriptor_set_out=%s", output));
    EACH (const char, root, *roots) {
        append(&plain_roots, root_for_protoc(root));
        append(&words, format("--proto_path=%s", (const char *)plain_roots.items[root_at]));
    }
    EACH (const char, name, *names)
        append(&words, *name == '-' || *name == '@' ? roots_find(&plain_roots, name) : name);
    char **argv = NEW(char *, words.count + 1);
    EACH (char, word, words)
        argv[word_at] = word;
    return argv;
}

/* Returns 0 or an errno. `said` gets its standard error. */
static int run(char **argv, Text *said, int *ret_status)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    int error = posix_spawn_file_actions_init(&actions);
    if (error == 0) {
        error = posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
        if (error == 0)
            error = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    close(ends[1]);
    FILE *stream = fdopen(ends[0], "r");
    if (!stream)
        return errno;
    put_stream(said, stream);
    fclose(stream);
    if (error == 0 && waitpid(child, ret_status, 0) < 0)
        return errno;
    return error;
}

const View__FileSet *protoc_parse(const char *protoc, const List *roots, const List *names,
                                  const char **ret_warnings)
{
    const char *folder = getenv("TMPDIR");
    char *path = format("%s/lull-rpcgen.XXXXXX", folder && *folder ? folder : P_tmpdir);
    int fd = mkostemp(path, O_CLOEXEC);
    FILE *output = fd < 0 ? NULL : fdopen(fd, "r");
    if (!output)
        die("cannot create %s: %s. Set TMPDIR to a folder that you can write to", path,
            strerror(errno));

    Text said = {0}, bytes = {0};
    int status = 0;
    int error = run(command_line(protoc, roots, names, path), &said, &status);
    unlink(path);
    if (error != 0)
        die("cannot run %s: %s. Install protoc (Debian: protobuf-compiler), or name it with "
            "--protoc PATH",
            protoc, strerror(error));
    if (status != 0)
        explain(roots, protoc, said.data);
    *ret_warnings = said.data;

    put_stream(&bytes, output);
    fclose(output);
    const View__FileSet *set =
        view__file_set__unpack(&lasting_allocator, bytes.size, (const uint8_t *)bytes.data);
    if (!set || set->n_file == 0)
        die("%s wrote no descriptors: name a working protoc with --protoc PATH", protoc);
    return set;
}
