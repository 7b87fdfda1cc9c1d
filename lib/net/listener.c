/* A listening socket on a loop. */
#include "net/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "net/socket.h"
#include "net/steering.h"

enum { MAX_ACCEPTS_PER_WAKE = 64 };

/* The pause after an error that turning the connection away does not cure. */
#define ACCEPT_RETRY LULL__MS(50)

struct lull__listener {
    int fd;
    int spare_fd; /* given up for a moment to turn a connection away */
    lull__address address;
    lull_executor *loop;
    lull__watch *watch;
    lull__alarm retry;
    lull__accept_fn *accepted;
    void *arg;
    lull__steering steering;
};

int lull__listener_new(lull__listener **ret, int fd)
{
    lull__address address;
    int r = lull__socket_local_address(fd, &address);
    if (r < 0)
        return r;
    lull__listener *listener = malloc(sizeof *listener);
    if (!listener)
        return -ENOMEM;
    *listener = (lull__listener){.fd = fd, .address = address, .spare_fd = eventfd(0, EFD_CLOEXEC)};
    if (listener->spare_fd < 0) {
        r = -errno;
        free(listener);
        return r;
    }
    *ret = listener;
    return 0;
}

int lull__listener_fd(const lull__listener *listener)
{
    return listener->fd;
}

const lull__address *lull__listener_address(const lull__listener *listener)
{
    return &listener->address;
}

int lull__listener_listen(lull__listener *listener)
{
    int r = lull__socket_listen(listener->fd);
    if (r >= 0)
        lull__steering_init(&listener->steering, listener->fd);
    return r;
}

/* Out of descriptors, a prompt refusal lets the client go elsewhere, where silence would not. */
static int turn_away(lull__listener *listener, int error)
{
    lull__address peer;
    close(listener->spare_fd);
    int fd = lull__socket_accept(listener->fd, &peer);
    if (fd >= 0)
        lull__socket_close(fd);
    listener->spare_fd = eventfd(0, EFD_CLOEXEC);
    if (fd >= 0)
        listener->accepted(listener->arg, error, &peer);
    return fd < 0 ? fd : 0;
}

static int accept_one(lull__listener *listener)
{
    if (listener->spare_fd < 0) /* another thread took its place */
        listener->spare_fd = eventfd(0, EFD_CLOEXEC);
    lull__address peer;
    int fd = lull__socket_accept(listener->fd, &peer);
    if ((fd == -EMFILE || fd == -ENFILE) && listener->spare_fd >= 0)
        return turn_away(listener, fd);
    if (fd >= 0)
        listener->accepted(listener->arg, fd, &peer);
    return fd < 0 ? fd : 0;
}

static int accept_up_to(lull__listener *listener, int most)
{
    int r = 0;
    for (int i = 0; i < most && r == 0; i++)
        r = accept_one(listener);
    return r == -EAGAIN ? 0 : r;
}

static void retry_later(lull__listener *listener)
{
    lull__watch_set(listener->watch, 0);
    lull__alarm_set(&listener->retry, lull__loop_now(listener->loop) + ACCEPT_RETRY);
}

static void on_retry(lull__alarm *alarm)
{
    lull__listener *listener = LULL__CONTAINER(alarm, lull__listener, retry);
    if (lull__watch_set(listener->watch, LULL__READABLE) < 0)
        retry_later(listener);
}

static void on_readable(void *arg, unsigned events)
{
    (void)events;
    lull__listener *listener = arg;
    lull__steering_note_arrival(&listener->steering, lull__loop_now(listener->loop));
    if (accept_up_to(listener, MAX_ACCEPTS_PER_WAKE) < 0)
        retry_later(listener);
}

int lull__listener_start(lull__listener *listener, lull_executor *loop, lull__accept_fn *accepted,
                         void *arg)
{
    lull__watch *watch = NULL;
    int r = lull__watch_new(&watch, loop, listener->fd, on_readable, listener);
    if (r >= 0)
        r = lull__watch_set(watch, LULL__READABLE);
    if (r < 0) {
        lull__watch_free(watch);
        return r;
    }
    listener->watch = watch;
    listener->loop = loop;
    listener->accepted = accepted;
    listener->arg = arg;
    lull__alarm_init(&listener->retry, loop, on_retry);
    return 0;
}

void lull__listener_steer_away(lull__listener *listener)
{
    lull__steering_leave(&listener->steering);
}

void lull__listener_sweep(lull__listener *listener)
{
    if (listener->steering.state == LULL__PORT_LEAVING)
        lull__steering_leave(&listener->steering);
    /* The bound is a full queue, so that a flood cannot hold the loop here. */
    if (listener->watch)
        accept_up_to(listener, LULL__LISTEN_BACKLOG + 1);
}

void lull__listener_free(lull__listener *listener)
{
    if (!listener)
        return;
    /* First, since a connection that comes between the sweep and the close is reset. */
    lull__watch_free(listener->watch);
    lull__socket_close(listener->fd);
    if (listener->loop)
        lull__alarm_set(&listener->retry, LULL__NEVER);
    if (listener->spare_fd >= 0)
        close(listener->spare_fd);
    free(listener);
}
