/* A server's listeners, each with its TLS settings. */
#include <stdlib.h>
#include <string.h>

#include "server/server.h"

enum { MAX_ADDRESSES_PER_NAME = 8 };

static lull__door **end_of_doors(lull_server *server)
{
    lull__door **place = &server->doors;
    while (*place)
        place = &(*place)->next;
    return place;
}

/* Owns `fd` on success, and returns its port. */
static int add_door(lull_server *server, int fd, lull_tls *tls)
{
    lull__door *door = calloc(1, sizeof *door);
    int r = door ? lull__listener_new(&door->listener, fd) : -ENOMEM;
    if (r < 0) {
        free(door);
        return r;
    }
    const lull__address *address = lull__listener_address(door->listener);
    door->server = server;
    door->tls = lull__tls_ref(tls);
    door->name = lull__address_format(address);
    *end_of_doors(server) = door;
    return lull__address_port(address);
}

static void free_doors(lull__door **place)
{
    while (*place) {
        lull__door *door = *place;
        *place = door->next;
        lull__listener_free(door->listener);
        lull_tls_unref(door->tls);
        free(door);
    }
}

static int check(lull_server *server, const lull_tls *tls)
{
    if (tls && !lull__tls_is_server(tls))
        return lull__log_errno(-EINVAL, "a listener needs settings from lull_tls_new_server()");
    return lull__server_check_new(server);
}

/* All of a name's addresses get one port. One of a family that this host lacks is passed over. */
static int bind_all(lull_server *server, lull__address *addresses, int count, lull_tls *tls)
{
    int port = -EADDRNOTAVAIL;
    for (int i = 0; i < count; i++) {
        if (port > 0)
            lull__address_set_port(&addresses[i], port);
        int fd = lull__deploy_bind(server->deploy, &addresses[i]);
        if (fd == -EADDRNOTAVAIL || fd == -EAFNOSUPPORT)
            continue;
        port = fd < 0 ? fd : add_door(server, fd, tls);
        if (port < 0 && fd >= 0)
            lull__socket_close(fd);
        if (port < 0)
            break;
    }
    return port;
}

int lull_server_listen(lull_server *server, const char *address, lull_tls *tls)
{
    int r = address ? check(server, tls) : -EINVAL;
    if (r < 0)
        return r;
    lull__address addresses[MAX_ADDRESSES_PER_NAME];
    lull__reason reason;
    r = lull__address_resolve(addresses, LULL__COUNT(addresses), address, &reason);
    if (r < 0) {
        lull__log(LULL_LOG_ERROR, "cannot listen: %s", reason.text);
        return r;
    }
    lull__door **added = end_of_doors(server);
    r = bind_all(server, addresses, r, tls);
    if (r >= 0)
        return r;
    free_doors(added);
    return lull__log_errno(r, "cannot listen on %s", address);
}

int lull_server_listen_fd(lull_server *server, int fd, lull_tls *tls)
{
    int r = check(server, tls);
    if (r < 0)
        return r;
    r = lull__socket_adopt(fd);
    if (r >= 0)
        r = add_door(server, fd, tls);
    return r < 0 ? lull__log_errno(r, "cannot listen on descriptor %d", fd) : r;
}

int lull__server_listener_fd(lull_server *server, size_t nth)
{
    const lull__door *door = server->doors;
    while (door && nth--)
        door = door->next;
    return door && door->listener ? lull__listener_fd(door->listener) : -ENOENT;
}

int lull__doors_listen(lull_server *server)
{
    if (!server->doors) {
        lull__log(LULL_LOG_ERROR, "the server has no address: call lull_server_listen()");
        return -EDESTADDRREQ;
    }
    for (const lull__door *door = server->doors; door; door = door->next) {
        int r = lull__listener_listen(door->listener);
        if (r < 0)
            return lull__log_errno(r, "cannot listen on %s", door->name.text);
    }
    return 0;
}

static void on_accepted(void *arg, int fd, const lull__address *peer)
{
    const lull__door *door = arg;
    lull_server *server = door->server;
    int r = fd < 0 ? fd : lull__shards_admit(server, fd, peer, door->tls);
    if (r >= 0)
        return;
    uint64_t count = ++server->connections_refused;
    if (lull__log_is_due(count))
        lull__log(LULL_LOG_WARNING, "refused a connection on %s (%ju so far): %s", door->name.text,
                  (uintmax_t)count, r == -EUSERS ? "max_connections are open" : strerror(-r));
}

int lull__doors_open(lull_server *server)
{
    for (lull__door *door = server->doors; door; door = door->next) {
        int r = lull__listener_start(door->listener, server->control, on_accepted, door);
        if (r < 0)
            return lull__log_errno(r, "cannot listen on %s", door->name.text);
    }
    return 0;
}

void lull__doors_announce(const lull_server *server)
{
    for (const lull__door *door = server->doors; door; door = door->next)
        lull__log(LULL_LOG_INFO, "listening on %s%s", door->name.text,
                  door->tls ? " with TLS" : "");
}

void lull__doors_steer_away(lull_server *server)
{
    for (const lull__door *door = server->doors; door; door = door->next)
        if (door->listener)
            lull__listener_steer_away(door->listener);
}

void lull__doors_close(lull_server *server, bool sweep)
{
    for (lull__door *door = server->doors; door; door = door->next) {
        if (door->listener && sweep)
            lull__listener_sweep(door->listener);
        lull__listener_free(door->listener);
        door->listener = NULL;
    }
}

void lull__doors_free(lull_server *server)
{
    free_doors(&server->doors);
}
