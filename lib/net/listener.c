/* A listening socket on a loop. */
#include "net/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "net/socket.h"

enum { MAX_ACCEPTS_PER_WAKE = 64, MAX_STEERED_MEMBERS = 64 };

/* The pause after an error that turning the connection away does not cure. */
#define ACCEPT_RETRY LULL__MS(50)
/* Handshakes under way when the steering changed still end here, and say nothing about it. */
#define STEERING_SETTLE LULL__MS(50)
/* A process that has left still steers the group, until a member undoes that. */
#define STEERING_UNDO_INTERVAL LULL__SEC(30)

typedef enum { ALONE, SHARING, STEERING } port_state;

struct lull__listener {
    int fd;
    int spare_fd; /* given up for a moment to turn a connection away */
    lull__address address;
    lull_executor *loop;
    lull__watch *watch;
    lull__alarm retry;
    lull__accept_fn *accepted;
    void *arg;
    port_state port;
    unsigned guess;
    lull__time next_steering;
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

/* The kernel tells us neither our place in the group nor its size, and hashes when the member named
 * is past the end. So we guess, and guess again if connections still come: 1 0 2, 1 0 3, and so on.
 * One of the first two is right unless the other is leaving as well, or has yet to start. */
static int guessed_member(unsigned guess)
{
    return (int)(guess % 3 < 2 ? 1 - guess % 3 : 2 + guess / 3 % (MAX_STEERED_MEMBERS - 2));
}

static int steer(lull__listener *listener)
{
    bool away = listener->port == STEERING;
    listener->next_steering = lull__now() + (away ? STEERING_SETTLE : STEERING_UNDO_INTERVAL);
    return lull__socket_steer(listener->fd, away ? guessed_member(listener->guess) : -1);
}

int lull__listener_listen(lull__listener *listener)
{
    int r = lull__socket_listen(listener->fd);
    if (r >= 0 && steer(listener) >= 0)
        listener->port = SHARING;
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
    if (listener->port != ALONE && lull__loop_now(listener->loop) >= listener->next_steering) {
        listener->guess += listener->port == STEERING;
        steer(listener);
    }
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
    if (listener->port != SHARING)
        return;
    listener->port = STEERING;
    steer(listener);
}

void lull__listener_sweep(lull__listener *listener)
{
    /* Another member may have undone our steering. It has to hold through the close, and after. */
    if (listener->port == STEERING)
        steer(listener);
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
