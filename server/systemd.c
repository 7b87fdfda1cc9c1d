/* systemd's socket activation and notification: sd_listen_fds(3) and sd_notify(3). */
#include "server/systemd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "net/socket.h"

enum { FIRST_FD = 3, MAX_PASSED_SOCKETS = 4096 };

static long read_variable(const char *name)
{
    const char *text = secure_getenv(name);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : 0;
    return text && !*end ? number : 0;
}

/* "ListenStream=80" is [::]:80, which also serves a program that asks for 0.0.0.0:80. */
static bool serves(const lull__address *passed, const lull__address *wanted)
{
    return lull__address_equal(passed, wanted) ||
           (lull__address_is_wildcard(passed) && lull__address_is_wildcard(wanted) &&
            lull__address_port(passed) == lull__address_port(wanted));
}

int lull__systemd_take(const lull__address *address)
{
    long count = read_variable("LISTEN_PID") == getpid() ? read_variable("LISTEN_FDS") : 0;
    for (int i = 0; i < count && i < MAX_PASSED_SOCKETS; i++) {
        /* What came through exec lacks close-on-exec, and adopting sets it. So the flag tells which
         * are taken, even once a number is reused, and the environment can stay as it is. */
        int fd = FIRST_FD + i;
        lull__address passed;
        if (fcntl(fd, F_GETFD) == 0 && lull__socket_local_address(fd, &passed) >= 0 &&
            serves(&passed, address) && lull__socket_adopt(fd) >= 0)
            return fd;
    }
    return -ENOENT;
}

static int send_state(const char *path, const char *state)
{
    char text[2 * sizeof(lull__address_text)];
    bool abstract = path[0] == '@';
    snprintf(text, sizeof text, "%s:%s", abstract ? "unix-abstract" : "unix", path + abstract);
    lull__address address;
    lull__reason reason;
    int r = lull__address_parse(&address, text, -1, &reason);
    if (r < 0)
        return r;

    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    if (sendto(fd, state, strlen(state), MSG_NOSIGNAL, &address.any, address.size) < 0)
        r = -errno;
    close(fd);
    return r;
}

void lull__systemd_notify(const char *state)
{
    const char *path = secure_getenv("NOTIFY_SOCKET");
    int r = path && *path ? send_state(path, state) : 0;
    if (r < 0)
        lull__log_failure(r, "cannot notify systemd at %s", path);
}
