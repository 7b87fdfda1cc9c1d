/* The folders in which imports are sought. protoc compares paths as text; here a file is inside a
 * root however either of them is spelled. */
#include "rpcgen/roots.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static void add(List *roots, const char *folder)
{
    EACH (const char, root, *roots)
        if (same_file(root, folder))
            return;
    append(roots, folder);
}

void roots_add(List *roots, const char *folders)
{
    if (access(folders, F_OK) == 0) {
        add(roots, folders);
        return;
    }
    for (char *rest = format("%s", folders); rest;) {
        const char *folder = strsep(&rest, ":");
        if (*folder)
            add(roots, folder);
    }
}

void roots_add_folder_of(List *roots, const char *path)
{
    add(roots, format("%s", dirname(format("%s", path))));
}

const char *roots_find(const List *roots, const char *name)
{
    EACH (const char, root, *roots) {
        const char *path = format("%s%s%s", root, root[strlen(root) - 1] == '/' ? "" : "/", name);
        if (access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

/* The end of `path` that is left after the folder that is `root`, or NULL. */
static const char *name_under(const char *root, const char *path)
{
    char *name = format("%s", basename(format("%s", path)));
    for (char *folder = format("%s", path);;) {
        folder = format("%s", dirname(folder));
        if (same_file(folder, root))
            return name;
        const char *part = basename(format("%s", folder));
        if (equal(folder, ".") || equal(part, "/") || equal(part, ".."))
            return NULL;
        if (!equal(part, "."))
            name = format("%s/%s", part, name);
    }
}

const char *roots_name_of(const List *roots, const char *path, bool in_own_folder)
{
    struct stat status;
    char real[PATH_MAX];
    if (stat(path, &status) < 0 || !realpath(path, real)) {
        int error = errno;
        const char *name = path;
        while (starts_with(name, "./"))
            name += strlen("./");
        if (*name != '/' && !strstr(name, "../") && roots_find(roots, name))
            return name;
        die("cannot read %s: %s", path, strerror(error));
    }
    if (S_ISDIR(status.st_mode))
        die("%s is a folder: name the .proto files in it", path);

    List own = {0};
    roots_add_folder_of(&own, path);
    EACH (const char, root, *(in_own_folder ? &own : roots)) {
        const char *name = name_under(root, path);
        if (!name)
            name = name_under(root, real);
        if (!name)
            continue;
        const char *first = roots_find(roots, name);
        if (first && !same_file(first, path))
            die("%s and %s would both be imported as \"%s\": give -I a folder that holds both",
                first, path, name);
        return name;
    }
    die("%s is in none of the -I folders: add -I %s", path, dirname(format("%s", path)));
}
