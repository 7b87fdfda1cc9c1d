/* A server's listening sockets, taken from its predecessor and offered to its successor.
 *
 * The old server keeps no state about a successor and needs no descriptor to answer one. So one
 * that is slow or dies changes nothing, and a server out of descriptors can still be replaced. */
#include "server/handoff.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/random.h"
#include "net/socket.h"

#define ANSWER_TIMEOUT LULL__SEC(10)
enum { RESEND_MS = 100, MAX_PATH_BYTES = 100 };

struct lull__handoff {
    lull__address path;
    lull__address side_path; /* next to `path`; where `own_fd` is bound until it takes over */
    bool side_path_exists;
    int predecessor_fd; /* connected to the predecessor, until it knows that we have started */
    int own_fd;
    lull__socket_set inherited;

    lull__watch *watch;
    lull__alarm resend;
    const lull__handoff_callbacks *callbacks;
    void *arg;
};

static char *file_of(lull__address *address)
{
    return ((struct sockaddr_un *)&address->storage)->sun_path;
}

static void set_file(lull__address *address, const char *path, const char *suffix)
{
    *address = (lull__address){.storage.ss_family = AF_UNIX, .size = sizeof(struct sockaddr_un)};
    snprintf(file_of(address), sizeof((struct sockaddr_un *)0)->sun_path, "%.*s%s", MAX_PATH_BYTES,
             path, suffix);
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static void close_inherited(lull__handoff *handoff)
{
    while (handoff->inherited.count > 0)
        close_fd(&handoff->inherited.fds[--handoff->inherited.count]);
}

/* ---- The successor's part ---- */

static int read_offer(lull__handoff *handoff)
{
    lull__handoff_message answer;
    int r = lull__handoff_receive(handoff->predecessor_fd, &answer, &handoff->inherited);
    if (r < 0)
        return r;
    if (!answer.same_user || answer.kind == LULL__HANDOFF_DENY)
        return -EACCES;
    return answer.kind == LULL__HANDOFF_OFFER && answer.version == LULL__HANDOFF_VERSION ? 0
                                                                                         : -EPROTO;
}

static int ask(lull__handoff *handoff)
{
    int fd = handoff->predecessor_fd;
    int r = connect(fd, &handoff->path.any, handoff->path.size) < 0 ? -errno : 0;
    if (r >= 0)
        r = lull__handoff_send(fd, NULL, LULL__HANDOFF_ASK, NULL);
    if (r == -ENOENT || r == -ECONNREFUSED)
        return 0;
    if (r < 0 && r != -EAGAIN)
        return r;
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, RESEND_MS);
    return read_offer(handoff);
}

/* Asks again and again, since the server may exit or be replaced with our question unread. */
static int fetch_sockets(lull__handoff *handoff)
{
    struct stat file;
    if (lstat(file_of(&handoff->path), &file) == 0 && !S_ISSOCK(file.st_mode))
        return -ENOTSOCK;
    handoff->predecessor_fd = lull__handoff_socket(NULL);
    if (handoff->predecessor_fd < 0)
        return handoff->predecessor_fd;
    for (lull__time end = lull__now() + ANSWER_TIMEOUT; lull__now() < end;) {
        int r = ask(handoff);
        if (r != -EAGAIN && r != -ECONNRESET)
            return r;
    }
    return -ETIMEDOUT;
}

int lull__handoff_new(lull__handoff **ret, const char *path)
{
    if (strlen(path) > MAX_PATH_BYTES)
        return lull__log_errno(-ENAMETOOLONG, "cannot use %s for the handoff", path);
    lull__handoff *handoff = malloc(sizeof *handoff);
    if (!handoff)
        return -ENOMEM;
    *handoff = (lull__handoff){.predecessor_fd = -1, .own_fd = -1};
    char suffix[8];
    snprintf(suffix, sizeof suffix, ".%06x", (unsigned)lull__random_below(1 << 24) & 0xffffff);
    set_file(&handoff->path, path, "");
    set_file(&handoff->side_path, path, suffix);

    int r = fetch_sockets(handoff);
    if (r < 0) {
        lull__handoff_free(handoff);
        return lull__log_errno(r, "cannot take over from the server at %s%s", path,
                               r == -EACCES ? ", which must be the same user's" : "");
    }
    *ret = handoff;
    return (int)handoff->inherited.count;
}

int lull__handoff_take(lull__handoff *handoff, const lull__address *address)
{
    lull__socket_set *set = &handoff->inherited;
    for (size_t i = 0; i < set->count; i++) {
        int fd = set->fds[i];
        lull__address bound;
        if (lull__socket_local_address(fd, &bound) >= 0 && lull__address_equal(&bound, address) &&
            lull__socket_adopt(fd) >= 0) {
            set->fds[i] = set->fds[--set->count];
            return fd;
        }
    }
    return -ENOENT;
}

static int send_sockets(lull__handoff *handoff, int fd, const lull__address *to,
                        lull__handoff_kind kind)
{
    lull__socket_set sockets = {0};
    handoff->callbacks->list_sockets(handoff->arg, &sockets);
    return lull__handoff_send(fd, to, kind, &sockets);
}

static void tell_predecessor(lull__alarm *alarm)
{
    lull__handoff *handoff = LULL__CONTAINER(alarm, lull__handoff, resend);
    int r = send_sockets(handoff, handoff->predecessor_fd, NULL, LULL__HANDOFF_STARTED);
    if (r == -EAGAIN || r == -ENOBUFS || r == -ENOMEM)
        lull__alarm_set(alarm, lull__loop_now(alarm->loop) + LULL__MS(RESEND_MS));
    else
        close_fd(&handoff->predecessor_fd);
}

static int move_file(lull__handoff *handoff, unsigned how)
{
    return renameat2(AT_FDCWD, file_of(&handoff->side_path), AT_FDCWD, file_of(&handoff->path), how)
               ? -errno
               : 0;
}

static void remove_side_path(lull__handoff *handoff)
{
    if (handoff->side_path_exists)
        unlink(file_of(&handoff->side_path));
    handoff->side_path_exists = false;
}

/* The exchange leaves the socket that we displaced at the side path. However many servers start at
 * once, each displaces exactly one, and only the last stays. */
void lull__handoff_take_over(lull__handoff *handoff)
{
    close_inherited(handoff);
    int r = move_file(handoff, RENAME_NOREPLACE);
    if (r == -EEXIST)
        r = move_file(handoff, RENAME_EXCHANGE);
    if (r < 0)
        lull__log_failure(r, "cannot take over the handoff path %s", file_of(&handoff->path));
    if (r >= 0 &&
        connect(handoff->predecessor_fd, &handoff->side_path.any, handoff->side_path.size) == 0)
        tell_predecessor(&handoff->resend);
    else
        close_fd(&handoff->predecessor_fd);
    remove_side_path(handoff);
}

/* ---- The predecessor's part ---- */

static void stop_answering(lull__handoff *handoff)
{
    lull__watch_free(handoff->watch);
    handoff->watch = NULL;
    close_fd(&handoff->own_fd);
}

static void on_message(void *arg, unsigned events)
{
    (void)events;
    lull__handoff *handoff = arg;
    lull__handoff_message message;
    if (lull__handoff_receive(handoff->own_fd, &message, NULL) < 0)
        return;
    if (!message.same_user) {
        lull__log(LULL_LOG_WARNING, "refused a handoff to another user");
        lull__handoff_send(handoff->own_fd, &message.sender, LULL__HANDOFF_DENY, NULL);
    } else if (message.kind == LULL__HANDOFF_ASK) {
        int r = send_sockets(handoff, handoff->own_fd, &message.sender, LULL__HANDOFF_OFFER);
        if (r < 0 && r != -ECONNREFUSED && r != -EPERM) /* unless it has stopped asking us */
            lull__log_failure(r, "cannot offer the listeners to a successor");
    } else if (message.kind == LULL__HANDOFF_STARTED) {
        stop_answering(handoff);
        handoff->callbacks->replaced(handoff->arg, &message);
    }
}

int lull__handoff_start(lull__handoff *handoff, lull_executor *loop,
                        const lull__handoff_callbacks *callbacks, void *arg)
{
    handoff->callbacks = callbacks;
    handoff->arg = arg;
    lull__alarm_init(&handoff->resend, loop, tell_predecessor);
    int r = handoff->own_fd = lull__handoff_socket(&handoff->side_path);
    handoff->side_path_exists = r >= 0;
    if (r >= 0)
        r = lull__watch_new(&handoff->watch, loop, handoff->own_fd, on_message, handoff);
    if (r >= 0)
        r = lull__watch_set(handoff->watch, LULL__READABLE);
    if (r < 0) {
        lull__handoff_stop(handoff);
        lull__log_failure(r, "cannot use %s for the handoff", file_of(&handoff->path));
    }
    return r;
}

void lull__handoff_stop(lull__handoff *handoff)
{
    if (handoff->resend.loop)
        lull__alarm_set(&handoff->resend, LULL__NEVER);
    stop_answering(handoff);
    remove_side_path(handoff);
}

void lull__handoff_free(lull__handoff *handoff)
{
    if (!handoff)
        return;
    close_inherited(handoff);
    close_fd(&handoff->predecessor_fd);
    free(handoff);
}
