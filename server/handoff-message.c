/* The datagrams of a listener handoff. */
#include "server/handoff-message.h"

#include <endian.h>
#include <errno.h>
#include <stdalign.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"

typedef struct {
    char magic[4];
    uint8_t version, kind;
    uint16_t count;
    uint64_t inodes[LULL__HANDOFF_MAX_SOCKETS];
} datagram;

#define MAGIC "lull"
#define HEADER_BYTES offsetof(datagram, inodes)
#define CREDENTIALS_SPACE CMSG_SPACE(sizeof(struct ucred))

typedef struct {
    alignas(struct cmsghdr) char bytes[CREDENTIALS_SPACE +
                                       CMSG_SPACE(LULL__HANDOFF_MAX_SOCKETS * sizeof(int))];
} control_buffer;

int lull__handoff_socket(const lull__address *address)
{
    static const lull__address unnamed = {.storage.ss_family = AF_UNIX,
                                          .size = sizeof(sa_family_t)};
    address = address ? address : &unnamed;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    /* The file that bind() makes takes the socket's mode. */
    if (fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &address->any, address->size) == 0)
        return fd;
    int r = -errno;
    close(fd);
    return r;
}

static uint64_t inode_of(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 ? file.st_ino : 0;
}

int lull__handoff_send(int fd, const lull__address *to, lull__handoff_kind kind,
                       const lull__socket_set *sockets)
{
    size_t count = sockets ? sockets->count : 0;
    datagram out = {.version = LULL__HANDOFF_VERSION, .kind = (uint8_t)kind};
    memcpy(out.magic, MAGIC, sizeof out.magic);
    out.count = htobe16((uint16_t)count);
    struct iovec part = {&out, HEADER_BYTES};
    for (size_t i = 0; kind == LULL__HANDOFF_STARTED && i < count; i++) {
        out.inodes[i] = htobe64(inode_of(sockets->fds[i]));
        part.iov_len += sizeof out.inodes[i];
    }

    control_buffer control = {0};
    struct msghdr message = {.msg_name = to ? (void *)&to->any : NULL,
                             .msg_namelen = to ? to->size : 0,
                             .msg_iov = &part,
                             .msg_iovlen = 1};
    if (kind == LULL__HANDOFF_OFFER && count > 0) {
        message.msg_control = control.bytes;
        message.msg_controllen = CMSG_SPACE(count * sizeof(int));
        struct cmsghdr *rights = (struct cmsghdr *)control.bytes;
        rights->cmsg_len = CMSG_LEN(count * sizeof(int));
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(rights), sockets->fds, count * sizeof(int));
    }
    return sendmsg(fd, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

static void read_control(struct msghdr *in, lull__handoff_message *message,
                         lull__socket_set *sockets)
{
    for (struct cmsghdr *item = CMSG_FIRSTHDR(in); item; item = CMSG_NXTHDR(in, item)) {
        if (item->cmsg_type == SCM_CREDENTIALS) {
            struct ucred sender;
            memcpy(&sender, CMSG_DATA(item), sizeof sender);
            message->same_user = sender.uid == getuid();
        } else if (item->cmsg_type == SCM_RIGHTS && sockets) {
            sockets->count = (item->cmsg_len - CMSG_LEN(0)) / sizeof(int);
            memcpy(sockets->fds, CMSG_DATA(item), sockets->count * sizeof(int));
        }
    }
}

int lull__handoff_receive(int fd, lull__handoff_message *message, lull__socket_set *sockets)
{
    *message = (lull__handoff_message){0};
    datagram in = {0};
    control_buffer control;
    struct msghdr header = {.msg_name = &message->sender.any,
                            .msg_namelen = sizeof message->sender.storage,
                            .msg_iov = &(struct iovec){&in, sizeof in},
                            .msg_iovlen = 1,
                            .msg_control = control.bytes,
                            .msg_controllen = sockets ? sizeof control : CREDENTIALS_SPACE};
    ssize_t size = recvmsg(fd, &header, MSG_CMSG_CLOEXEC);
    if (size < 0)
        return -errno;
    message->sender.size = header.msg_namelen;
    read_control(&header, message, sockets);
    if ((size_t)size < HEADER_BYTES || memcmp(in.magic, MAGIC, sizeof in.magic) != 0)
        return -EPROTO;

    message->version = in.version;
    message->kind = in.kind;
    message->inode_count = LULL__MIN(be16toh(in.count), ((size_t)size - HEADER_BYTES) / 8);
    for (size_t i = 0; i < message->inode_count; i++)
        message->inodes[i] = be64toh(in.inodes[i]);
    return sockets && (header.msg_flags & MSG_CTRUNC) ? -EMFILE : 0;
}

bool lull__handoff_names(const lull__handoff_message *message, int fd)
{
    uint64_t inode = inode_of(fd);
    for (size_t i = 0; i < message->inode_count; i++)
        if (message->inodes[i] == inode)
            return true;
    return false;
}
