/* The admin port: metrics, readiness and liveness over plain HTTP, one request per connection. */
#include "server/admin.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "net/socket.h"
#include "net/steering.h"
#include "server/deploy.h"
#include "server/metrics.h"

enum { MAX_CONNECTIONS = 64, MAX_REQUEST_BYTES = 16384 };
#define REQUEST_TIMEOUT LULL__SEC(10)
#define LAST_REQUESTS_TIMEOUT LULL__SEC(1)
#define BUSY_TICK LULL__MS(10)
#define IDLE_TICK LULL__MS(500)

/* evhttp limits neither the number of connections nor their age, and does not say when one ends. So
 * we hold a reference to the stream of each, and look at them on a tick. */
typedef struct {
    struct bufferevent *stream; /* NULL in a free slot */
    lull__time opened;
} connection;

struct lull__admin {
    lull_server *server;
    int fd;
    bool handed_over;
    lull__steering steering;
    struct evhttp *http;
    struct evconnlistener *acceptor; /* belongs to `http` */
    lull__alarm tick;
    connection connections[MAX_CONNECTIONS];
    atomic_uint open_connections;
};

/* ---- Requests ---- */

static int say(struct evbuffer *body, int status, const char *line)
{
    return evbuffer_add_printf(body, "%s\n", line) < 0 ? HTTP_INTERNAL : status;
}

static int say_readiness(const lull__admin *admin, struct evbuffer *body)
{
    /* A probe that came just before the handoff asks about the port, which the successor serves. */
    if (admin->handed_over || lull__server_is_healthy(admin->server))
        return say(body, HTTP_OK, "ready");
    lull_phase phase = lull_server_phase(admin->server);
    return say(body, HTTP_SERVUNAVAIL, phase > LULL_PHASE_SERVING ? "draining" : "not serving");
}

static void on_request(struct evhttp_request *request, void *arg)
{
    lull__admin *admin = arg;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    path = path ? path : "";
    bool metrics = strcmp(path, "/metrics") == 0;

    int status = 0;
    if (metrics)
        status = lull__metrics_write(admin->server, body) < 0 ? HTTP_INTERNAL : HTTP_OK;
    else if (strcmp(path, "/readyz") == 0)
        status = say_readiness(admin, body);
    else if (strcmp(path, "/livez") == 0)
        status = say(body, HTTP_OK, "alive");
    else
        status = say(body, HTTP_NOTFOUND, "the paths are /metrics, /readyz and /livez");

    if (status == HTTP_INTERNAL || evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(body, evbuffer_get_length(body));
    evhttp_add_header(headers, "Content-Type", metrics ? LULL__METRICS_CONTENT_TYPE : "text/plain");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply(request, status, NULL, NULL);
}

/* ---- Connections ---- */

static bool is_finished(const connection *slot)
{
    bufferevent_event_cb on_event = NULL;
    bufferevent_getcb(slot->stream, NULL, NULL, &on_event, NULL);
    return !on_event;
}

static void release(lull__admin *admin, connection *slot)
{
    if (!slot->stream)
        return;
    if (!is_finished(slot))
        bufferevent_trigger_event(slot->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
    bufferevent_decref(slot->stream);
    *slot = (connection){0};
    admin->open_connections--;
}

/* A free slot, or else the oldest connection's: idle ones cannot lock a probe out. */
static connection *make_room(lull__admin *admin)
{
    connection *best = admin->connections;
    for (connection *slot = best; slot < admin->connections + MAX_CONNECTIONS; slot++) {
        if (slot->stream && is_finished(slot))
            release(admin, slot);
        if (slot->opened < best->opened)
            best = slot;
    }
    release(admin, best);
    return best;
}

static struct bufferevent *on_connection(struct event_base *base, void *arg)
{
    lull__admin *admin = arg;
    lull__time now = lull__now();
    lull__steering_note_arrival(&admin->steering, now);
    connection *slot = make_room(admin);
    struct bufferevent *stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!stream)
        return NULL;
    bufferevent_setwatermark(stream, EV_READ, 0, 2 * (size_t)MAX_REQUEST_BYTES);
    bufferevent_incref(stream);
    *slot = (connection){stream, now};
    admin->open_connections++;
    lull__alarm_set(&admin->tick, LULL__MIN(admin->tick.when, now + BUSY_TICK));
    return stream;
}

/* Out of descriptors, libevent would spin. The next tick tries again. */
static void on_accept_error(struct evconnlistener *acceptor, void *arg)
{
    (void)arg;
    evconnlistener_disable(acceptor);
}

static void on_tick(lull__alarm *alarm)
{
    lull__admin *admin = LULL__CONTAINER(alarm, lull__admin, tick);
    lull__time now = lull__loop_now(alarm->loop);
    for (connection *slot = admin->connections; slot < admin->connections + MAX_CONNECTIONS; slot++)
        if (slot->stream && (is_finished(slot) || now - slot->opened > REQUEST_TIMEOUT))
            release(admin, slot);
    if (!admin->handed_over)
        evconnlistener_enable(admin->acceptor);
    lull__alarm_set(alarm, now + (admin->open_connections > 0 ? BUSY_TICK : IDLE_TICK));
}

/* A hook, so that a quick drain does not cut off a probe that it has accepted. */
static int await_last_requests(void *arg, lull_duration budget)
{
    const lull__admin *admin = arg;
    lull__time end = lull__now() + LULL__MIN(budget.ns / 2, LAST_REQUESTS_TIMEOUT);
    while (admin->open_connections > 0 && lull__now() < end)
        nanosleep(&(struct timespec){.tv_nsec = BUSY_TICK / 2}, NULL);
    return 0;
}

/* ---- Life ---- */

int lull__admin_new(lull__admin **ret, lull_server *server, int fd)
{
    lull__admin *admin = calloc(1, sizeof *admin);
    int r = admin ? lull_server_add_hook(server, LULL_HOOK_DRAINED, await_last_requests, admin)
                  : -ENOMEM;
    if (r < 0) {
        free(admin);
        return r;
    }
    admin->server = server;
    admin->fd = fd;
    *ret = admin;
    return 0;
}

int lull__admin_start(lull__admin *admin, lull_executor *loop)
{
    int r = lull__socket_listen(admin->fd);
    if (r < 0)
        return r;
    struct event_base *base = lull__loop_event_base(loop);
    struct evhttp *http = evhttp_new(base);
    struct evconnlistener *acceptor =
        http ? evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, admin->fd) : NULL;
    if (!acceptor || !evhttp_bind_listener(http, acceptor)) {
        if (acceptor)
            evconnlistener_free(acceptor);
        if (http)
            evhttp_free(http);
        return -ENOMEM;
    }
    evconnlistener_set_error_cb(acceptor, on_accept_error);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_OPTIONS);
    evhttp_set_max_headers_size(http, MAX_REQUEST_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_bevcb(http, on_connection, admin);
    evhttp_set_gencb(http, on_request, admin);

    admin->http = http;
    admin->acceptor = acceptor;
    lull__steering_init(&admin->steering, admin->fd);
    lull__alarm_init(&admin->tick, loop, on_tick);
    lull__alarm_set(&admin->tick, lull__loop_now(loop) + IDLE_TICK);
    return 0;
}

int lull__admin_fd(const lull__admin *admin)
{
    return admin->handed_over ? -1 : admin->fd;
}

void lull__admin_steer_away(lull__admin *admin)
{
    if (!admin->handed_over)
        lull__steering_leave(&admin->steering);
}

void lull__admin_hand_over(lull__admin *admin)
{
    admin->handed_over = true;
    evconnlistener_disable(admin->acceptor);
}

void lull__admin_stop(lull__admin *admin)
{
    if (!admin->http)
        return;
    lull__alarm_set(&admin->tick, LULL__NEVER);
    for (size_t i = 0; i < MAX_CONNECTIONS; i++)
        release(admin, &admin->connections[i]);
    evhttp_free(admin->http);
    admin->http = NULL;
    lull__socket_close(admin->fd);
    admin->fd = -1;
}

void lull__admin_free(lull__admin *admin)
{
    if (admin && admin->fd >= 0)
        lull__socket_close(admin->fd);
    free(admin);
}
