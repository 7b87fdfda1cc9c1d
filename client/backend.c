/* One address of a channel, and the effort to keep a connection to it. */
#include "client/backend.h"

#include <stdlib.h>
#include <string.h>

#include "client/channel.h"
#include "client/link.h"

/* A server that ends each connection right after the handshake is approached ever more slowly. If
 * none could take a call, it ends up counted as unreachable. */
#define SHORT_LIFE LULL__MS(500)
enum { MAX_USELESS_LIVES = 5 };
static const lull__backoff AFTER_SHORT_LIVES = {LULL__MS(10), LULL__SEC(1), 2};

/* A draining server reports NOT_SERVING just before its GOAWAY, which may lead to its successor.
 * For this long, calls that have nowhere else to go wait rather than fail. */
#define UNHEALTHY_GRACE LULL__SEC(1)

static lull__time now(const lull__backend *backend)
{
    return lull__loop_now(backend->channel->loop);
}

static void enter(lull__backend *backend, lull__backend_state state, lull__time alarm)
{
    lull__balancer *balancer = &backend->channel->balancer;
    balancer->n_ready -= backend->state == LULL__BACKEND_READY;
    balancer->n_ready += state == LULL__BACKEND_READY;
    backend->state = state;
    lull__list_remove(&backend->in_turns);
    lull__alarm_set(&backend->alarm, alarm);
}

static void set_failed(lull__backend *backend, bool has_failed)
{
    backend->channel->balancer.n_failed -= backend->has_failed;
    backend->channel->balancer.n_failed += has_failed;
    backend->has_failed = has_failed;
}

static void report_failure(lull__backend *backend, const char *why)
{
    set_failed(backend, true);
    lull__balancer_backend_failed(&backend->channel->balancer, backend, why);
}

/* gRPC's back-off spaces the starts of the tries. */
static void rest(lull__backend *backend, const char *why)
{
    lull__time wait = lull__backoff_wait(&backend->channel->reconnect, ++backend->failures);
    enter(backend, LULL__BACKEND_RESTING, lull__after(backend->tried_at, wait));
    report_failure(backend, why);
}

static void open_link(lull__backend *backend)
{
    backend->tried_at = now(backend);
    enter(backend, LULL__BACKEND_CONNECTING, LULL__NEVER);
    int r = lull__link_open(&backend->link, backend);
    char text[128];
    if (r < 0)
        rest(backend, strerror_r(-r, text, sizeof text));
}

static void on_alarm(lull__alarm *alarm)
{
    lull__backend *backend = LULL__CONTAINER(alarm, lull__backend, alarm);
    switch (backend->state) {
    case LULL__BACKEND_DUE:
        open_link(backend);
        break;
    case LULL__BACKEND_UNHEALTHY:
        report_failure(backend, backend->link->health.complaint.text);
        break;
    case LULL__BACKEND_REFUSING:
        lull__backend_link_ended(backend, "the server refuses streams");
        break;
    default:
        enter(backend, LULL__BACKEND_IDLE, LULL__NEVER);
        lull__balancer_backend_rested(&backend->channel->balancer, backend);
        break;
    }
}

lull__backend *lull__backend_new(lull_channel *channel, const lull__address *address)
{
    lull__backend *backend = malloc(sizeof *backend);
    if (!backend)
        return NULL;
    *backend = (lull__backend){
        .name = lull__address_format(address), .address = *address, .channel = channel};
    lull__list_init(&backend->in_list);
    lull__list_init(&backend->in_turns);
    lull__alarm_init(&backend->alarm, channel->loop, on_alarm);
    return backend;
}

static void drop_link(lull__backend *backend)
{
    enter(backend, LULL__BACKEND_IDLE, LULL__NEVER);
    if (backend->link)
        lull__link_retire(backend->link);
    backend->link = NULL;
}

void lull__backend_reset(lull__backend *backend)
{
    drop_link(backend);
    set_failed(backend, false);
    backend->failures = 0;
}

void lull__backend_free(lull__backend *backend)
{
    if (!backend)
        return;
    lull__backend_reset(backend);
    lull__list_remove(&backend->in_list);
    free(backend);
}

void lull__backend_connect(lull__backend *backend)
{
    unsigned lives = backend->short_lives;
    lull__time pause = lives > 1 ? lull__backoff_wait(&AFTER_SHORT_LIVES, lives - 1) : 0;
    enter(backend, LULL__BACKEND_DUE, lull__after(backend->tried_at, pause));
}

void lull__backend_connect_afresh(lull__backend *backend)
{
    set_failed(backend, false);
    lull__backend_connect(backend);
}

void lull__backend_replace_link_soon(lull__backend *backend)
{
    if (backend->state == LULL__BACKEND_READY)
        enter(backend, LULL__BACKEND_REFUSING, now(backend));
}

void lull__backend_link_usable(lull__backend *backend, bool is_news)
{
    if (is_news && backend->state != LULL__BACKEND_REFUSING) {
        enter(backend, LULL__BACKEND_READY, LULL__NEVER);
        set_failed(backend, false);
        backend->failures = 0;
    }
    if (backend->state == LULL__BACKEND_READY)
        lull__balancer_backend_usable(&backend->channel->balancer, backend);
}

void lull__backend_link_unhealthy(lull__backend *backend)
{
    if (backend->state == LULL__BACKEND_READY || backend->state == LULL__BACKEND_CONNECTING)
        enter(backend, LULL__BACKEND_UNHEALTHY, now(backend) + UNHEALTHY_GRACE);
}

void lull__backend_link_ended(lull__backend *backend, const char *why)
{
    bool shook_hands = backend->link->connection.is_ready;
    bool was_busy = backend->link->was_busy;
    bool was_useless = backend->state == LULL__BACKEND_CONNECTING;
    bool was_short = !was_busy && now(backend) - backend->tried_at < SHORT_LIFE;
    drop_link(backend);
    if (shook_hands)
        backend->short_lives = was_short || was_useless ? backend->short_lives + 1 : 0;
    if (!shook_hands || (was_useless && backend->short_lives >= MAX_USELESS_LIVES)) {
        rest(backend, why);
        return;
    }
    set_failed(backend, false);
    lull__balancer_backend_lost(&backend->channel->balancer, backend, was_busy);
}
