/* TCP ports on loopback, and who listens on them. */
#include "port.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common.h"

/* Below the ephemeral range, so that no client's socket takes a port between two restarts. */
#define FIRST_PORT 21000
#define PORT_COUNT 11000

#define STATE_LISTEN "0A"

struct sockaddr_in port_address(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int port_pick(void)
{
    uint32_t start = arc4random_uniform(PORT_COUNT);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int r = fd < 0 ? -errno : -EADDRINUSE;

    for (uint32_t i = 0; r == -EADDRINUSE && i < PORT_COUNT; i++) {
        int port = FIRST_PORT + (int)((start + i) % PORT_COUNT);
        struct sockaddr_in address = port_address(port);

        r = bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -errno : port;
    }
    if (fd >= 0)
        close(fd);
    return r < 0 ? fail_errno(r, "cannot find a free port") : r;
}

static void read_table(const char *path, int port, listeners *found)
{
    FILE *table = fopen(path, "re");
    char line[256], local_port[5], state[3], inode[21];

    while (table && found->count < MAX_LISTENERS && fgets(line, sizeof line, table)) {
        if (sscanf(line, "%*d: %*[^:]:%4s %*s %2s %*s %*s %*s %*s %*s %20s", local_port, state,
                   inode) != 3)
            continue;
        if (strcmp(state, STATE_LISTEN) != 0)
            break; /* listeners come first */
        if (strtol(local_port, NULL, 16) == port)
            found->inodes[found->count++] = (ino_t)strtoumax(inode, NULL, 10);
    }
    if (table)
        (void)fclose(table);
}

void port_listeners(int port, listeners *ret)
{
    ret->count = 0;
    read_table("/proc/net/tcp", port, ret);
    read_table("/proc/net/tcp6", port, ret);
}

bool listeners_have(const listeners *set, ino_t inode)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->inodes[i] == inode)
            return true;
    return false;
}
