/* Writes every file beside its place, and moves them in only once all are written. */
#include "rpcgen/save.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpcgen/generate.h"

/* The folders and drafts that this run made, in that order. */
static List made;

static void remove_what_was_made(void)
{
    while (made.count > 0)
        (void)remove(made.items[--made.count]);
}

static _Noreturn void fail(const char *path)
{
    die("cannot write %s: %s", path, strerror(errno));
}

static void make_folders_of(const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *folder = format("%.*s", (int)(slash - path), path);
        if (mkdir(folder, 0777) == 0)
            append(&made, folder);
        else if (errno != EEXIST)
            fail(folder);
    }
}

static const char *write_draft(const Output *output)
{
    struct stat status;
    if (stat(output->name, &status) == 0 && !S_ISREG(status.st_mode))
        die("cannot write %s: something other than a file has that name", output->name);
    make_folders_of(output->name);
    const char *draft = format("%s.%ld~", output->name, (long)getpid());
    append(&made, draft);
    FILE *stream = fopen(draft, "we");
    if (!stream)
        fail(output->name);
    size_t written = fwrite(output->text.data, 1, output->text.size, stream);
    if (fclose(stream) != 0 || written != output->text.size)
        fail(output->name);
    return draft;
}

void save_all(const List *outputs)
{
    /* This takes milliseconds, and an interruption would leave a mixture of old and new. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (atexit(remove_what_was_made) != 0)
        die("out of memory");

    List drafts = {0};
    EACH (const Output, output, *outputs)
        append(&drafts, write_draft(output));
    EACH (const Output, output, *outputs)
        if (rename(drafts.items[output_at], output->name) < 0)
            fail(output->name);
    made.count = 0;
}
