/* The simulated network does what Linux does in the cases that lose calls. */
#include <errno.h>

#include "net/socket.h"
#include "tests/sim/network.h"
#include "tests/sim/world.h"
#include "tests/support/unit.h"

enum { SEND_BUFFER = 300, RECEIVE_BUFFER = 100 };

static int listener, near, far;
static char bytes[1000];

static void settle(void)
{
    world_run_until(LULL__NEVER);
}

static void dial(void)
{
    lull__address address = {.any.sa_family = AF_INET};
    lull__address_set_port(&address, 1);
    network_begin(&(network_plan){LULL__MS(1), 0, SEND_BUFFER, RECEIVE_BUFFER, 50, false, 0});
    listener = lull__socket_bind(&address, false);
    lull__socket_listen(listener);
    far = lull__socket_connect(&address);
    settle();
}

static void connect_ends(void)
{
    dial();
    near = lull__socket_accept(listener, &(lull__address){0});
}

static ssize_t write_bytes(int fd, size_t size)
{
    ssize_t taken = lull__socket_write(fd, &(struct iovec){bytes, size}, 1);
    settle();
    return taken;
}

static size_t read_all(int fd, ssize_t ending)
{
    size_t total = 0;
    ssize_t size = 0;
    for (; (size = lull__socket_read(fd, bytes, sizeof bytes)) > 0; settle())
        total += (size_t)size;
    ck_assert_int_eq(size, ending);
    return total;
}

TEST(both_buffers_fill_up)
{
    connect_ends();
    ck_assert_int_eq(write_bytes(near, 1000), SEND_BUFFER);
    ck_assert_uint_eq(lull__socket_unacknowledged(near), SEND_BUFFER - RECEIVE_BUFFER);
    ck_assert_int_eq(write_bytes(near, 1000), RECEIVE_BUFFER);
    ck_assert_int_eq(write_bytes(near, 1000), -EAGAIN);
    ck_assert_uint_eq(read_all(far, -EAGAIN), SEND_BUFFER + RECEIVE_BUFFER);
}
END_TEST

TEST(a_closed_socket_goes_on_sending)
{
    connect_ends();
    write_bytes(near, SEND_BUFFER);
    lull__socket_close(near);
    ck_assert_uint_eq(read_all(far, 0), SEND_BUFFER);
}
END_TEST

/* The input comes before the close, or after it. */
TEST_EACH(input_that_a_closed_socket_has_not_read_destroys_its_output, 2)
{
    connect_ends();
    write_bytes(near, SEND_BUFFER);
    if (_i)
        write_bytes(far, 1);
    lull__socket_close(near);
    if (!_i)
        write_bytes(far, 1);
    settle();
    ck_assert_uint_eq(read_all(far, -ECONNRESET), RECEIVE_BUFFER);
    ck_assert_int_eq(write_bytes(far, 1), -EPIPE);
}
END_TEST

TEST(closing_a_listener_resets_its_queue)
{
    dial();
    ck_assert_int_eq(write_bytes(far, 10), 10);
    lull__socket_close(listener);
    settle();
    ck_assert_uint_eq(read_all(far, -ECONNRESET), 0);
    ck_assert_uint_eq(network.reset_in_accept_queue, 1);
}
END_TEST
