/* A server's entry in a folder: a file, renewed by touching it. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "discovery/dir.h"
#include "server/registration.h"

/* How long after its expiry the file of a crashed server is deleted by the next to register. */
#define REAP_AFTER LULL__SEC(60)

static int open_folder(const char *path)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static int make_folder(const char *path)
{
    char partial[PATH_MAX];
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(partial, sizeof partial, "%.*s", (int)(end - path), path);
        if (mkdir(partial, 0777) < 0 && errno != EEXIST)
            return -errno;
    }
    return open_folder(path);
}

static int reap(void *arg, int folder, const lull__dir_file *file)
{
    (void)arg;
    if (file->left < -REAP_AFTER)
        unlinkat(folder, file->name, 0);
    return 0;
}

static int hold(void *state, lull__registry *registry, const lull__entry *entry)
{
    const char *path = registry->url.service;
    (void)state;
    int folder = open_folder(path);
    if (folder == -ENOENT)
        folder = make_folder(path);
    if (folder < 0)
        return lull__registry_fail_errno(registry, folder, "the folder");
    bool renewed = utimensat(folder, entry->id, NULL, AT_SYMLINK_NOFOLLOW) == 0;
    int r = renewed ? 0 : lull__dir_write(folder, entry);
    close(folder);
    if (r < 0)
        return lull__registry_fail_errno(registry, r, "the entry's file");
    if (!renewed)
        lull__dir_scan(path, reap, NULL);
    return !renewed;
}

static int remove_file(void *state, lull__registry *registry, const lull__entry *entry)
{
    (void)state;
    int folder = open_folder(registry->url.service);
    int r = folder;
    if (folder >= 0) {
        r = unlinkat(folder, entry->id, 0) < 0 ? -errno : 0;
        close(folder);
    }
    return r < 0 && r != -ENOENT ? lull__registry_fail_errno(registry, r, "the entry's file") : 0;
}

const lull__registrar lull__dir_registrar = {.hold = hold, .remove = remove_file};
