/* The entries of dir://. */
#include "discovery/dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"

int lull__dir_write(int folder, const lull__entry *entry)
{
    char hidden[sizeof entry->id + 1];
    snprintf(hidden, sizeof hidden, ".%s", entry->id);
    int fd = openat(folder, hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -errno;
    int r = dprintf(fd, "address=%s\nttl=%d\n", entry->address.text, entry->ttl_seconds);
    r = r < 0 ? -errno : 0;
    if (close(fd) < 0 && r == 0)
        r = -errno;
    if (r == 0 && renameat(folder, hidden, folder, entry->id) < 0)
        r = -errno;
    if (r < 0)
        unlinkat(folder, hidden, 0);
    return r;
}

static lull__time time_left(const struct stat *status, int ttl_seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* A file's time can be anything; clamped, it cannot overflow. */
    time_t touched = LULL__MIN(status->st_mtim.tv_sec, now.tv_sec + LULL__MAX_TTL_SECONDS);
    touched = LULL__MAX(touched, 0);
    return LULL__SEC(touched - now.tv_sec + ttl_seconds) + status->st_mtim.tv_nsec - now.tv_nsec;
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static void parse(lull__dir_file *file, char *text, const struct stat *status)
{
    const char *address = NULL;
    int ttl_seconds = 0;
    while (text) {
        char *value = strsep(&text, "\n");
        const char *name = trim(strsep(&value, "="));
        if (value && strcmp(name, "address") == 0)
            address = trim(value);
        if (value && strcmp(name, "ttl") == 0)
            ttl_seconds = lull__ttl_parse(trim(value));
    }
    if (!address)
        file->fault = "it has no address= line";
    else if (ttl_seconds < 0)
        file->fault = "its ttl is not whole seconds, from 1 to 86400";
    else
        file->address = address;
    if (file->address && ttl_seconds > 0)
        file->left = time_left(status, ttl_seconds);
}

static int visit_file(int folder, const char *name, lull__dir_visit_fn *visit, void *arg)
{
    lull__dir_file file = {.name = name, .left = LULL__NEVER};
    lull__small_file content;
    struct stat status;
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 && errno == ENOENT)
        return 0;
    /* Our own shortage says nothing of the entry, which must not drop out because of it. */
    if (fd < 0 && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
        return -errno;
    if (fd < 0)
        file.fault = errno == EACCES ? "this user may not read it" : "it cannot be opened";
    else if (lull__small_file_read(&content, fd) < 0 || fstat(fd, &status) < 0)
        file.fault = "it is not a text file of under 4096 bytes";
    else
        parse(&file, content.text, &status);
    if (fd >= 0)
        close(fd);
    return visit(arg, folder, &file);
}

int lull__dir_scan(const char *path, lull__dir_visit_fn *visit, void *arg)
{
    DIR *folder = opendir(path);
    if (!folder)
        return -errno;
    int r = 0;
    while (r >= 0) {
        errno = 0;
        const struct dirent *item = readdir(folder);
        if (!item) {
            r = -errno;
            break;
        }
        if (item->d_name[0] != '.' && item->d_type != DT_DIR)
            r = visit_file(dirfd(folder), item->d_name, visit, arg);
    }
    closedir(folder);
    return r;
}
