/* The system calls of net/socket.c, on the simulated network. Every address is 127.0.0.1. */
#include "net/socket.h"

#include <arpa/inet.h>
#include <errno.h>

#include "tests/sim/network.h"
#include "tests/sim/world.h"

enum { FIRST_CLIENT_PORT = 30000 };

static int hand_out(endpoint *held)
{
    held->is_held = true;
    return FIRST_DESCRIPTOR + held->number;
}

static lull__address address_of(const endpoint *end)
{
    lull__address address = {.size = sizeof(struct sockaddr_in)};
    struct sockaddr_in *in = (struct sockaddr_in *)&address.storage;
    in->sin_family = AF_INET;
    in->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    lull__address_set_port(&address, end->is_client ? FIRST_CLIENT_PORT + end->number : end->port);
    return address;
}

static int take_error(endpoint *end)
{
    int error = end->error;
    end->error = 0;
    return -error;
}

int lull__socket_bind(const lull__address *address, bool reuse_port)
{
    (void)reuse_port;
    return hand_out(network_new_endpoint(SOCKET_BOUND, lull__address_port(address)));
}

int lull__socket_adopt(int fd)
{
    network_endpoint(fd);
    return 0;
}

int lull__socket_listen(int fd)
{
    network_endpoint(fd)->state = SOCKET_LISTENING;
    return 0;
}

int lull__socket_accept(int fd, lull__address *peer)
{
    endpoint *accepted = network_first_queued(network_endpoint(fd));
    if (!accepted)
        return -EAGAIN;
    trace("socket %d is accepted", accepted->number);
    *peer = address_of(accepted->peer);
    return hand_out(accepted);
}

int lull__socket_connect(const lull__address *address)
{
    endpoint *client = network_new_endpoint(SOCKET_CONNECTING, lull__address_port(address));
    network_connect(client);
    return hand_out(client);
}

int lull__socket_error(int fd)
{
    return take_error(network_endpoint(fd));
}

int lull__socket_local_address(int fd, lull__address *ret)
{
    *ret = address_of(network_endpoint(fd));
    return 0;
}

ssize_t lull__socket_read(int fd, void *buffer, size_t size)
{
    endpoint *to = network_endpoint(fd);
    if (to->arrived > to->read)
        return (ssize_t)network_read(to, buffer, size);
    if (to->has_got_fin || to->is_shut_for_reading)
        return 0;
    return to->state == SOCKET_RESET ? take_error(to) : -EAGAIN;
}

ssize_t lull__socket_write(int fd, const struct iovec *parts, size_t count)
{
    endpoint *from = network_endpoint(fd);
    if (from->state == SOCKET_RESET || from->is_shut_for_writing)
        return from->error ? take_error(from) : -EPIPE;
    size_t total = 0;
    for (size_t i = 0; i < count && from->state == SOCKET_CONNECTED; i++) {
        total += network_write(from, parts[i].iov_base, parts[i].iov_len);
        if (from->was_short)
            break;
    }
    return total ? (ssize_t)total : -EAGAIN;
}

int lull__socket_shutdown_write(int fd)
{
    endpoint *from = network_endpoint(fd);
    if (from->state != SOCKET_CONNECTED)
        return -ENOTCONN;
    trace("socket %d is shut for writing", from->number);
    network_shut(from);
    return 0;
}

/* Linux caps the mark at half of the largest receive buffer. */
void lull__socket_set_low_water(int fd, size_t size)
{
    network_endpoint(fd)->low_water = LULL__MIN(size, network.plan.receive_buffer / 2);
}

void lull__socket_shutdown_read(int fd)
{
    network_endpoint(fd)->is_shut_for_reading = true;
}

/* SIOCOUTQ is the distance between two sequence numbers, which a reset leaves as they are. */
size_t lull__socket_unacknowledged(int fd)
{
    const endpoint *from = network_endpoint(fd);
    return (size_t)(from->written - from->acknowledged);
}

int lull__socket_steer(int fd, int member)
{
    (void)fd, (void)member;
    return -EINVAL;
}

void lull__socket_close(int fd)
{
    if (fd >= 0)
        network_close(network_endpoint(fd));
}
