#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "tests/unit/net/link.h"

static void assert_flags(int fd)
{
    int no_delay = 0;
    ck_assert(fcntl(fd, F_GETFL) & O_NONBLOCK);
    ck_assert(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &no_delay, &(socklen_t){sizeof no_delay});
    ck_assert(no_delay);
}

TEST(every_socket_has_the_same_flags)
{
    int client = -1;
    int server = -1;
    connect_pair(&client, &server);
    assert_flags(client);
    assert_flags(server);
    int foreign = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(lull__socket_adopt(foreign), 0);
    assert_flags(foreign);
}

TEST(only_a_stream_socket_is_adopted)
{
    ck_assert_int_eq(lull__socket_adopt(-1), -EBADF);
    ck_assert_int_eq(lull__socket_adopt(open("/dev/null", O_RDONLY)), -ENOTSOCK);
    ck_assert_int_eq(lull__socket_adopt(socket(AF_INET, SOCK_DGRAM, 0)), -ENOTSOCK);
}

TEST(writing_to_a_closed_connection_raises_no_signal)
{
    int client = -1;
    int server = -1;
    connect_pair(&client, &server);
    char byte = 0;
    struct iovec parts[] = {{&byte, 1}, {&byte, 1}};
    ck_assert_int_eq(lull__socket_shutdown_write(client), 0);
    ck_assert_int_eq(lull__socket_write(client, parts, 1), -EPIPE);
    ck_assert_int_eq(lull__socket_write(client, parts, 2), -EPIPE);
}

TEST(bytes_that_the_peer_has_no_room_for_are_unacknowledged)
{
    int client = -1;
    int server = -1;
    connect_pair(&client, &server);
    ck_assert_uint_eq(lull__socket_unacknowledged(client), 0);
    static char bytes[1 << 20];
    while (lull__socket_write(client, &(struct iovec){bytes, sizeof bytes}, 1) > 0)
        continue;
    ck_assert_uint_gt(lull__socket_unacknowledged(client), 0);
}

TEST(a_refused_connection_says_so)
{
    lull__address address = address_of("127.0.0.1:0");
    ck_assert_int_eq(lull__socket_local_address(lull__socket_bind(&address, false), &address), 0);
    int fd = lull__socket_connect(&address);
    await(fd, POLLOUT);
    ck_assert_int_eq(lull__socket_error(fd), -ECONNREFUSED);
}

TEST(only_the_file_of_a_dead_unix_socket_is_replaced)
{
    enter_scratch_folder();
    lull__address address = address_of("unix:socket");
    int first = lull__socket_bind(&address, false);
    ck_assert_int_eq(lull__socket_bind(&address, false), -EADDRINUSE);
    ck_assert_int_eq(lull__socket_listen(first), 0);
    ck_assert_int_eq(lull__socket_bind(&address, true), -EADDRINUSE);
    lull__address peer;
    ck_assert_int_eq(lull__socket_accept(first, &peer), -EAGAIN);
    lull__socket_close(first);
    ck_assert_int_ge(lull__socket_bind(&address, false), 0);

    close(creat("file", 0600));
    address = address_of("unix:file");
    ck_assert_int_eq(lull__socket_bind(&address, false), -EADDRINUSE);
}
