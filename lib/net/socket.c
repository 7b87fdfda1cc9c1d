/* Every system call on a gRPC socket. */
#include "net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/macros.h"

static int checked(int result)
{
    return result < 0 ? -errno : result;
}

static int set_option(int fd, int level, int name, int value)
{
    return checked(setsockopt(fd, level, name, &value, sizeof value));
}

static int get_option(int fd, int name)
{
    int value = 0;
    socklen_t size = sizeof value;
    return getsockopt(fd, SOL_SOCKET, name, &value, &size) < 0 ? -errno : value;
}

static void disable_nagle(int fd, const lull__address *address)
{
    if (address->any.sa_family != AF_UNIX)
        set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

static int open_stream(const lull__address *address)
{
    return checked(socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/* The probe is of the wrong type on purpose. That tells a socket that is bound, even if it does not
 * listen yet (EPROTOTYPE), from a dead one's file, and makes no connection. */
static bool remove_dead_socket_file(const lull__address *address)
{
    const char *path = ((const struct sockaddr_un *)&address->storage)->sun_path;
    struct stat file;
    if (lstat(path, &file) < 0 || !S_ISSOCK(file.st_mode))
        return false;
    int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool dead = checked(connect(probe, &address->any, address->size)) == -ECONNREFUSED;
    close(probe);
    return dead && unlink(path) == 0;
}

static int bind_unix(int fd, const lull__address *address)
{
    int r = checked(bind(fd, &address->any, address->size));
    if (r == -EADDRINUSE && remove_dead_socket_file(address))
        r = checked(bind(fd, &address->any, address->size));
    return r;
}

static int bind_tcp(int fd, const lull__address *address, bool reuse_port)
{
    int r = set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (r >= 0 && reuse_port)
        r = set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
    if (r >= 0 && address->any.sa_family == AF_INET6)
        r = set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    return r < 0 ? r : checked(bind(fd, &address->any, address->size));
}

int lull__socket_bind(const lull__address *address, bool reuse_port)
{
    int fd = open_stream(address);
    if (fd < 0)
        return fd;
    int r = address->any.sa_family == AF_UNIX ? bind_unix(fd, address)
                                              : bind_tcp(fd, address, reuse_port);
    if (r < 0)
        close(fd);
    return r < 0 ? r : fd;
}

int lull__socket_adopt(int fd)
{
    int type = get_option(fd, SO_TYPE);
    if (type != SOCK_STREAM)
        return type < 0 ? type : -ENOTSOCK;
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1); /* a Unix socket has none */
    int r = checked(ioctl(fd, FIONBIO, &(int){1}));
    return r < 0 ? r : checked(fcntl(fd, F_SETFD, FD_CLOEXEC));
}

int lull__socket_listen(int fd)
{
    return checked(listen(fd, LULL__LISTEN_BACKLOG));
}

int lull__socket_accept(int fd, lull__address *peer)
{
    int accepted = 0;
    do {
        peer->size = sizeof peer->storage;
        accepted = checked(accept4(fd, &peer->any, &peer->size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    } while (accepted == -ECONNABORTED || accepted == -EPROTO || accepted == -EINTR);
    if (accepted >= 0)
        disable_nagle(accepted, peer);
    return accepted;
}

int lull__socket_connect(const lull__address *address)
{
    int fd = open_stream(address);
    if (fd < 0)
        return fd;
    disable_nagle(fd, address);
    int r = checked(connect(fd, &address->any, address->size));
    if (r >= 0 || r == -EINPROGRESS)
        return fd;
    close(fd);
    return r == -EAGAIN ? -ECONNREFUSED : r; /* a Unix listener's queue is full */
}

int lull__socket_error(int fd)
{
    int error = get_option(fd, SO_ERROR);
    return error < 0 ? error : -error;
}

int lull__socket_local_address(int fd, lull__address *ret)
{
    lull__address address = {.size = sizeof address.storage};
    if (getsockname(fd, &address.any, &address.size) < 0)
        return -errno;
    *ret = address;
    return 0;
}

ssize_t lull__socket_read(int fd, void *buffer, size_t size)
{
    ssize_t got = recv(fd, buffer, size, 0);
    return got < 0 ? -errno : got;
}

ssize_t lull__socket_write(int fd, const struct iovec *parts, size_t count)
{
    struct msghdr message = {.msg_iov = (struct iovec *)parts,
                             .msg_iovlen = LULL__MIN(count, IOV_MAX)};
    ssize_t sent = count == 1 ? send(fd, parts->iov_base, parts->iov_len, MSG_NOSIGNAL)
                              : sendmsg(fd, &message, MSG_NOSIGNAL);
    return sent < 0 ? -errno : sent;
}

int lull__socket_shutdown_write(int fd)
{
    return checked(shutdown(fd, SHUT_WR));
}

void lull__socket_set_low_water(int fd, size_t size)
{
    set_option(fd, SOL_SOCKET, SO_RCVLOWAT, (int)size);
}

void lull__socket_shutdown_read(int fd)
{
    shutdown(fd, SHUT_RD);
}

size_t lull__socket_unacknowledged(int fd)
{
    int bytes = 0;
    return ioctl(fd, SIOCOUTQ, &bytes) < 0 ? INT_MAX : (size_t)bytes;
}

int lull__socket_steer(int fd, int member)
{
    if (member < 0) {
        int r = set_option(fd, SOL_SOCKET, SO_DETACH_REUSEPORT_BPF, 0);
        return r == -ENOENT ? 0 : r;
    }
    struct sock_filter code = BPF_STMT(BPF_RET | BPF_K, (uint32_t)member);
    struct sock_fprog program = {0};
    program.len = 1;
    program.filter = &code;
    return checked(setsockopt(fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program));
}

void lull__socket_close(int fd)
{
    if (fd >= 0)
        close(fd);
}
