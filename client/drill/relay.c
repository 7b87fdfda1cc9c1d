/* A TCP relay. HTTP/2's flow control bounds what it buffers. */
#include "relay.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common.h"
#include "port.h"

typedef struct end {
    struct bufferevent *socket;
    struct end *other;
    struct route *route;
    bool read_all;  /* its peer has sent EOF */
    bool wrote_all; /* we have sent EOF to its peer */
} end;

typedef struct route {
    end client, server;
    LIST_ENTRY(route) link;
} route;

struct relay {
    struct evconnlistener *listener;
    int target;
    int error;
    LIST_HEAD(, route) routes;
};

static void route_free(route *r)
{
    LIST_REMOVE(r, link);
    if (r->client.socket)
        bufferevent_free(r->client.socket);
    if (r->server.socket)
        bufferevent_free(r->server.socket);
    free(r);
}

/* What came before the reset goes out before it, as it would through a router. */
static void reset(end *e)
{
    static const struct linger at_once = {.l_onoff = 1};
    struct evbuffer *output = bufferevent_get_output(e->socket);
    int fd = bufferevent_getfd(e->socket);

    evbuffer_unfreeze(output, 1);
    evbuffer_write(output, fd);
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    route_free(e->route);
}

static void on_readable(struct bufferevent *socket, void *arg)
{
    end *e = arg;

    if (bufferevent_write_buffer(e->other->socket, bufferevent_get_input(socket)) < 0)
        reset(e->other);
}

static void on_flushed(struct bufferevent *socket, void *arg)
{
    end *e = arg;

    if (!e->other->read_all || evbuffer_get_length(bufferevent_get_output(socket)) > 0)
        return;
    shutdown(bufferevent_getfd(socket), SHUT_WR);
    e->wrote_all = true;
    if (e->other->wrote_all)
        route_free(e->route);
}

static void on_event(struct bufferevent *socket, short what, void *arg)
{
    end *e = arg;

    (void)socket;
    if (what & BEV_EVENT_ERROR) {
        reset(e->other);
    } else if (what & BEV_EVENT_EOF) {
        e->read_all = true;
        on_flushed(e->other->socket, e->other);
    }
}

/* Takes `fd`, even on failure. */
static int end_open(end *e, end *other, route *r, struct event_base *base, int fd)
{
    static const int on = 1;

    if (fd < 0)
        return -errno;
    *e = (end){bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE), other, r, false, false};
    if (!e->socket) {
        close(fd);
        return -ENOMEM;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    bufferevent_setcb(e->socket, on_readable, on_flushed, on_event, e);
    return bufferevent_enable(e->socket, EV_READ) < 0 ? -ENOMEM : 0;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer,
                      int peer_size, void *arg)
{
    struct event_base *base = evconnlistener_get_base(listener);
    relay *owner = arg;
    struct sockaddr_in target = port_address(owner->target);
    route *r = calloc(1, sizeof *r);

    (void)peer;
    (void)peer_size;
    if (!r) {
        owner->error = -ENOMEM;
        close(fd);
        return;
    }
    LIST_INSERT_HEAD(&owner->routes, r, link);

    int error = end_open(&r->client, &r->server, r, base, fd);
    if (error == 0)
        error = end_open(&r->server, &r->client, r, base,
                         socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (error < 0) {
        owner->error = error;
        route_free(r);
    } else if (bufferevent_socket_connect(r->server.socket, (struct sockaddr *)&target,
                                          sizeof target) < 0) {
        reset(&r->client);
    }
}

static void on_accept_error(struct evconnlistener *listener, void *arg)
{
    relay *r = arg;

    r->error = -errno;
    evconnlistener_disable(listener);
}

int relay_new(relay **ret, struct event_base *base)
{
    struct sockaddr_in address = port_address(0);
    socklen_t size = sizeof address;
    relay *r = calloc(1, sizeof *r);

    if (r)
        r->listener = evconnlistener_new_bind(base, on_accept, r,
                                              LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
                                              SOMAXCONN, (struct sockaddr *)&address, (int)size);
    if (!r || !r->listener ||
        getsockname(evconnlistener_get_fd(r->listener), (struct sockaddr *)&address, &size) < 0) {
        int error = fail_errno(-errno, "cannot start the relay");

        relay_free(r);
        return error;
    }
    evconnlistener_set_error_cb(r->listener, on_accept_error);
    *ret = r;
    return ntohs(address.sin_port);
}

void relay_route(relay *r, int port)
{
    r->target = port;
}

int relay_error(const relay *r)
{
    return r->error;
}

void relay_free(relay *r)
{
    if (!r)
        return;
    for (route *each = LIST_FIRST(&r->routes), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        route_free(each);
    }
    if (r->listener)
        evconnlistener_free(r->listener);
    free(r);
}
