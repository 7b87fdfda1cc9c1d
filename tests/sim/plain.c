/* The plain client's connections. */
#include "tests/sim/plain.h"

#include <errno.h>
#include <stdlib.h>

#include "net/socket.h"
#include "tests/sim/world.h"

static plain_link *link_of(lull__list *node)
{
    return LULL__CONTAINER(node, plain_link, in_client);
}

static void close_link(plain_link *link, const char *why)
{
    lull__list_remove(&link->in_client);
    LULL__LIST_FOREACH (node, &link->attempts)
        attempt_end(attempt_of(node), !attempt_of(node)->was_sent, why);
    lull__alarm_set(&link->alarm, LULL__NEVER);
    lull__watch_free(link->watch);
    lull__socket_close(link->fd);
    nghttp2_session_del(link->session);
    free(link);
}

/* After a failed write, what has arrived is still read. */
static ssize_t write_bytes(nghttp2_session *session, const uint8_t *bytes, size_t size, int flags,
                           void *arg)
{
    (void)session, (void)flags;
    plain_link *link = arg;
    ssize_t taken = lull__socket_write(link->fd, &(struct iovec){(void *)bytes, size}, 1);
    link->cannot_write = taken < 0 && taken != -EAGAIN;
    return taken < 0 ? NGHTTP2_ERR_WOULDBLOCK : taken;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *arg)
{
    plain_link *link = arg;
    link->has_settings |= frame->hd.type == NGHTTP2_SETTINGS;
    if (frame->hd.type == NGHTTP2_GOAWAY) {
        EXPECT(frame->goaway.error_code == NGHTTP2_NO_ERROR, "socket %d got GOAWAY with %s",
               link->socket->number, nghttp2_http2_strerror(frame->goaway.error_code));
        link->is_leaving = true;
    }
    attempt *try = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (try && frame->hd.type == NGHTTP2_HEADERS && frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
        try->is_whole = true;
    return 0;
}

static void move(plain_link *link)
{
    if (!link->is_connected)
        return;
    LULL__LIST_FOREACH (node, &link->attempts)
        attempt_proceed(attempt_of(node));
    MUST(nghttp2_session_send(link->session));
    if (link->is_leaving && lull__list_is_empty(&link->attempts) &&
        !link->owner->plan->never_closes) {
        close_link(link, "");
        return;
    }
    bool is_blocked =
        link->socket->was_short && !link->cannot_write && nghttp2_session_want_write(link->session);
    lull__watch_set(link->watch, LULL__READABLE | (is_blocked ? LULL__WRITABLE : 0));
}

static void on_alarm(lull__alarm *alarm)
{
    move(LULL__CONTAINER(alarm, plain_link, alarm));
}

void plain_move_soon(plain_link *link, lull__time when)
{
    lull__alarm_set(&link->alarm, LULL__MIN(when, link->alarm.when));
}

static void on_io(void *arg, unsigned events)
{
    plain_link *link = arg;
    if (!link->is_connected && lull__socket_error(link->fd) < 0) {
        close_link(link, "cannot connect");
        return;
    }
    link->is_connected = true;
    uint8_t *buffer = lull__loop_scratch(link->owner->loop);
    ssize_t size = events & LULL__READABLE
                       ? lull__socket_read(link->fd, buffer, LULL__LOOP_SCRATCH_BYTES)
                       : -EAGAIN;
    if (size <= 0 && size != -EAGAIN) {
        /* Such a client notices nothing until it has a call to make. */
        if (link->owner->plan->never_closes && link->is_leaving &&
            lull__list_is_empty(&link->attempts)) {
            link->is_connected = false;
            lull__watch_set(link->watch, 0);
        } else {
            close_link(link, size ? "the connection was reset" : "the connection was closed");
        }
        return;
    }
    if (size > 0) {
        MUST(nghttp2_session_mem_recv(link->session, buffer, (size_t)size));
        if (link->owner->plan->is_chatty)
            MUST(nghttp2_submit_window_update(link->session, 0, 0, 1));
    }
    move(link);
}

static void make_session(plain_link *link)
{
    const client_plan *habits = link->owner->plan;
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, habits->window ? habits->window : 65535},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, habits->frame_size ? habits->frame_size : 16384},
    };
    nghttp2_session_callbacks *callbacks = NULL;
    MUST(nghttp2_session_callbacks_new(&callbacks));
    nghttp2_session_callbacks_set_send_callback(callbacks, write_bytes);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    attempt_set_callbacks(callbacks);
    MUST(nghttp2_session_client_new(&link->session, callbacks, link));
    nghttp2_session_callbacks_del(callbacks);
    MUST(nghttp2_submit_settings(link->session, 0, settings, LULL__COUNT(settings)));
    if (habits->window > 65535)
        MUST(nghttp2_session_set_local_window_size(link->session, 0, 0, (int32_t)habits->window));
}

static plain_link *open_link(client *caller, int port)
{
    lull__address address = {.any.sa_family = AF_INET};
    lull__address_set_port(&address, port);
    plain_link *link = malloc(sizeof *link);
    EXPECT(link, "out of memory");
    *link = (plain_link){.owner = caller, .port = port, .fd = lull__socket_connect(&address)};
    link->socket = network_endpoint(link->fd);
    lull__list_init(&link->attempts);
    lull__list_append(&caller->links, &link->in_client);
    lull__alarm_init(&link->alarm, caller->loop, on_alarm);
    MUST(lull__watch_new(&link->watch, caller->loop, link->fd, on_io, link));
    lull__watch_set(link->watch, LULL__WRITABLE);
    make_session(link);
    return link;
}

void plain_place_call(client *caller, record *call, bool avoid_leaving)
{
    plain_link *chosen = NULL;
    LULL__LIST_FOREACH (node, &caller->links) {
        plain_link *link = link_of(node);
        if (!link->is_leaving &&
            (link->port == STAYING_PORT ? avoid_leaving || !chosen : !avoid_leaving))
            chosen = link;
    }
    bool to_leaving = !avoid_leaving && lull__now() < caller->routing_changes;
    if (!chosen || (to_leaving && chosen->port == STAYING_PORT))
        chosen = open_link(caller, to_leaving ? LEAVING_PORT : STAYING_PORT);
    attempt_add(chosen, call);
}

/* ---- From outside of its loop ---- */

static void open_client(client *caller)
{
    lull__list_init(&caller->links);
}

static void place_first(void *arg, int status)
{
    (void)status;
    record *call = arg;
    plain_place_call(call->plain_client, call, false);
}

static void start_call(client *caller, record *call)
{
    call->plain_client = caller;
    MUST(lull_executor_submit(caller->loop, place_first, call));
}

static void cancel(void *arg, int status)
{
    (void)status;
    record *call = arg;
    LULL__LIST_FOREACH (in_client, &call->plain_client->links)
        LULL__LIST_FOREACH (node, &link_of(in_client)->attempts)
            if (attempt_of(node)->call == call)
                attempt_give_up(attempt_of(node), LULL_CANCELLED);
}

static void cancel_call(client *caller, record *call)
{
    MUST(lull_executor_submit(caller->loop, cancel, call));
}

static void close_links(void *arg, int status)
{
    (void)status;
    client *caller = arg;
    LULL__LIST_FOREACH (node, &caller->links)
        close_link(link_of(node), "");
}

static void close_client(client *caller)
{
    MUST(lull_executor_submit(caller->loop, close_links, caller));
}

const client_kind PLAIN_CLIENT = {open_client, start_call, cancel_call, close_client};
