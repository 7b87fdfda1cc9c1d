/* Following a folder: inotify for speed, and a scan each second for expiry and other hosts' writes.
 */
#include <errno.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/macros.h"
#include "client/follower.h"
#include "discovery/dir.h"

#define SCAN_INTERVAL LULL__SEC(1)
#define MIN_SCAN_INTERVAL LULL__MS(20)
#define CHANGES (IN_CLOSE_WRITE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF)

typedef struct {
    bool has_inotify;
    int inotify;
    lull__time scanned_at; /* 0 unless the last scan succeeded */
} watcher;

static int take_file(void *roster, int folder, const lull__dir_file *file)
{
    (void)folder;
    return file->left > 0 ? lull__roster_put(roster, file->name, file->address, file->fault) : 0;
}

/* Each time, because the path may by now name another folder. */
static void watch_folder(watcher *self, const char *path)
{
    char events[4096];
    if (!self->has_inotify)
        self->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    self->has_inotify = self->inotify >= 0;
    if (!self->has_inotify)
        return;
    inotify_add_watch(self->inotify, path, CHANGES);
    while (read(self->inotify, events, sizeof events) > 0)
        continue;
}

static int update(void *state, lull__registry *registry, lull__roster *roster)
{
    watcher *self = state;
    if (self->scanned_at) {
        lull__errand_sleep(&registry->errand, self->scanned_at + MIN_SCAN_INTERVAL);
        lull__errand_wait(&registry->errand, self->inotify, self->scanned_at + SCAN_INTERVAL);
    }
    if (registry->errand.stopping)
        return -ECANCELED;
    watch_folder(self, registry->url.service);
    lull__roster_doubt(roster);
    int r = lull__dir_scan(registry->url.service, take_file, roster);
    self->scanned_at = r < 0 ? 0 : lull__now();
    if (r < 0)
        return lull__registry_fail_errno(registry, r, "the folder");
    lull__roster_sweep(roster);
    return 0;
}

static void close_watcher(void *state)
{
    const watcher *self = state;
    if (self->has_inotify)
        close(self->inotify);
}

const lull__follower lull__dir_follower = {sizeof(watcher), update, close_watcher};
