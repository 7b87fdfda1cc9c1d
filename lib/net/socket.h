/* Every system call on a gRPC socket, so that a simulation can link its own network.
 * Sockets are non-blocking and close-on-exec, have TCP_NODELAY, and never raise SIGPIPE. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "net/address.h"

/* A bound socket that does not listen yet. A Unix socket file that nobody holds is replaced. */
int lull__socket_bind(const lull__address *address, bool reuse_port);

/* Checks that a descriptor from elsewhere is a stream socket, and gives it the flags above. */
int lull__socket_adopt(int fd);

/* The kernel lowers this to net.core.somaxconn. */
#define LULL__LISTEN_BACKLOG 65535
int lull__socket_listen(int fd);

/* -EAGAIN only when the queue is empty. */
int lull__socket_accept(int fd, lull__address *peer);

/* Starts to connect. Once the socket is writable, lull__socket_error() gives the result. */
int lull__socket_connect(const lull__address *address);
int lull__socket_error(int fd);

int lull__socket_local_address(int fd, lull__address *ret);

ssize_t lull__socket_read(int fd, void *buffer, size_t size);
ssize_t lull__socket_write(int fd, const struct iovec *parts, size_t count);
int lull__socket_shutdown_write(int fd);

/* The socket counts as readable only with `size` bytes, or at the end of input. A read still takes
 * whatever is there. */
void lull__socket_set_low_water(int fd, size_t size);

/* Makes the socket readable for good, so that its owner comes back for the end of input. */
void lull__socket_shutdown_read(int fd);

/* Written bytes that the peer's kernel has not taken yet; never too few. */
size_t lull__socket_unacknowledged(int fd);

/* Sends new connections of an SO_REUSEPORT group to its `member`th socket, or with -1, to all.
 * Fails for a socket that is in no group. */
int lull__socket_steer(int fd, int member);

void lull__socket_close(int fd);
