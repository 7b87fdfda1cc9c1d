/* The datagrams of a listener handoff, through a pair of sockets. */
#include <errno.h>
#include <string.h>

#include "server/handoff-message.h"
#include "tests/fuzz/fuzz.h"

enum { HEADER_BYTES = 8, INODE_BYTES = 8, LARGEST_DATAGRAM = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int pair[2];
    if (!pair[1])
        REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0);
    if (size > LARGEST_DATAGRAM)
        return 0;
    REQUIRE(send(pair[0], data, size, 0) == (ssize_t)size);

    lull__handoff_message message;
    lull__socket_set sockets = {0};
    int r = lull__handoff_receive(pair[1], &message, &sockets);
    REQUIRE(r == (size >= HEADER_BYTES && memcmp(data, "lull", 4) == 0 ? 0 : -EPROTO));
    REQUIRE(sockets.count == 0 && !message.same_user);
    REQUIRE(message.inode_count <= LULL__HANDOFF_MAX_SOCKETS);
    REQUIRE(r < 0 || HEADER_BYTES + INODE_BYTES * message.inode_count <= size);
    return 0;
}
