/* The datagrams of a listener handoff. docs/deploying.md gives their format, which every later
 * release must still read. */
#pragma once

#include <stdint.h>

#include "net/address.h"

#define LULL__HANDOFF_VERSION 1
#define LULL__HANDOFF_MAX_SOCKETS 253 /* the most that Linux passes in one message */

typedef struct {
    size_t count;
    int fds[LULL__HANDOFF_MAX_SOCKETS];
} lull__socket_set;

typedef enum {
    LULL__HANDOFF_ASK = 'A',
    LULL__HANDOFF_OFFER = 'O',
    LULL__HANDOFF_DENY = 'D',
    LULL__HANDOFF_STARTED = 'S'
} lull__handoff_kind;

typedef struct {
    int version, kind;
    bool same_user;
    lull__address sender;
    size_t inode_count;
    uint64_t inodes[LULL__HANDOFF_MAX_SOCKETS];
} lull__handoff_message;

/* A socket for the functions below, bound to `address`, or with NULL to a name of the kernel's. */
int lull__handoff_socket(const lull__address *address);

/* An offer passes `sockets`, and STARTED names them. A NULL `to` is the connected peer. */
int lull__handoff_send(int fd, const lull__address *to, lull__handoff_kind kind,
                       const lull__socket_set *sockets);

/* Passed sockets go to `sockets`, where they are the caller's even on failure, or with NULL are
 * dropped. -EPROTO if it is not a handoff message. */
int lull__handoff_receive(int fd, lull__handoff_message *message, lull__socket_set *sockets);

/* Whether a STARTED message names the socket `fd`. */
bool lull__handoff_names(const lull__handoff_message *message, int fd);
