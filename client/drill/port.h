/* TCP ports on loopback, and who listens on them. */
#ifndef LULL_DRILL_PORT_H
#define LULL_DRILL_PORT_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/types.h>

#define MAX_LISTENERS 1024

/* Listening sockets, by inode. */
typedef struct {
    size_t count;
    ino_t inodes[MAX_LISTENERS];
} listeners;

struct sockaddr_in port_address(int port);

/* A port that is free now, or a negative errno. */
int port_pick(void);

/* Asks the kernel, because a connect() cannot tell who shares a port. */
void port_listeners(int port, listeners *ret);

bool listeners_have(const listeners *set, ino_t inode);

#endif
