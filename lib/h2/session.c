/* An HTTP/2 connection's life: its nghttp2 session, its clock and its failures. */
#include "h2/session.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int make_session(lull__h2 *h2, nghttp2_mem *memory)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *option = NULL;
    nghttp2_session *session = NULL;
    int r = nghttp2_session_callbacks_new(&callbacks);
    if (r == 0)
        r = nghttp2_option_new(&option);
    if (r == 0) {
        lull__h2_set_receive_callbacks(callbacks);
        lull__h2_set_send_callbacks(callbacks);
        nghttp2_option_set_no_auto_window_update(option, 1);
        nghttp2_option_set_no_closed_streams(option, 1);
        /* Stock clients send metadata with spaces at its ends, and stock servers take it. */
        nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(option, 1);
        nghttp2_option_set_max_send_header_block_length(option, LULL__KIB(256));
        /* Many clients cut a header block into frames of 16 KiB, whatever size we allow. */
        nghttp2_option_set_max_continuations(option,
                                             8 + h2->settings->max_header_bytes / LULL__KIB(4));
        /* nghttp2's limit on resets hits honest clients and lapses in a drain: see flood.c. */
        nghttp2_option_set_stream_reset_rate_limit(option, UINT32_MAX, UINT32_MAX);
        r = h2->settings->is_client
                ? nghttp2_session_client_new3(&session, callbacks, h2, option, memory)
                : nghttp2_session_server_new3(&session, callbacks, h2, option, memory);
    }
    if (r == 0)
        h2->session = session;
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    return r;
}

static uint32_t setting(size_t value)
{
    return (uint32_t)LULL__MIN(value, (size_t)INT32_MAX);
}

static int greet(lull__h2 *h2)
{
    const lull__h2_settings *settings = h2->settings;
    const nghttp2_settings_entry entries[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, LULL__H2_FIRST_STREAM_WINDOW},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, LULL__H2_MAX_FRAME_BYTES},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, setting(settings->max_header_bytes)},
        {NGHTTP2_SETTINGS_NO_RFC7540_PRIORITIES, 1},
        settings->is_client ? (nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0}
                            : (nghttp2_settings_entry){NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS,
                                                       setting(settings->max_streams)},
    };
    int r = nghttp2_submit_settings(h2->session, 0, entries, LULL__COUNT(entries));
    if (r < 0)
        return r;
    return nghttp2_session_set_local_window_size(h2->session, 0, 0, LULL__H2_CONNECTION_WINDOW);
}

int lull__h2_new(lull__h2 **ret, const lull__h2_settings *settings, const lull__h2_events *events,
                 void *owner, lull__time now)
{
    nghttp2_mem memory;
    lull__h2 *h2 = lull__h2_allocate(&memory);
    if (!h2)
        return -ENOMEM;
    *h2 = (lull__h2){
        .settings = settings,
        .events = events,
        .owner = owner,
        .now = now,
        .created_at = now,
        .received_at = now,
        .idle_since = now,
        .ready_at = LULL__NEVER,
        .tally.skip = settings->is_client ? 0 : NGHTTP2_CLIENT_MAGIC_LEN,
    };
    lull__list_init(&h2->streams);
    lull__list_init(&h2->turns.line);
    lull__keepalive_init(h2);
    if (make_session(h2, &memory) < 0 || greet(h2) < 0) {
        lull__h2_free(h2);
        return -ENOMEM;
    }
    *ret = h2;
    return 0;
}

void lull__h2_free(lull__h2 *h2)
{
    if (!h2)
        return;
    nghttp2_session_del(h2->session);
    lull__output_truncate(&h2->output, 0);
    free(h2->failure);
    lull__h2_deallocate(h2);
}

const char *lull__h2_error_name(uint32_t error)
{
    return nghttp2_http2_strerror(error);
}

void lull__h2_explain(lull__h2 *h2, const char *format, ...)
{
    if (h2->failure)
        return;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&h2->failure, format, arguments) < 0)
        h2->failure = NULL;
    va_end(arguments);
}

void lull__h2_kill(lull__h2 *h2, const char *why)
{
    lull__h2_explain(h2, "%s", why);
    h2->condition = LULL__H2_DEAD;
}

void lull__h2_break(lull__h2 *h2, uint32_t error, const char *why)
{
    if (h2->condition != LULL__H2_OPEN)
        return;
    lull__h2_explain(h2, "%s", why);
    h2->condition = LULL__H2_BROKEN;
    lull__h2_check(h2, nghttp2_submit_goaway(h2->session, 0, h2->last_accepted, error,
                                             (const uint8_t *)why, strlen(why)));
}

void lull__h2_check(lull__h2 *h2, int result)
{
    if (result < 0)
        lull__h2_kill(h2, nghttp2_strerror(result));
}

lull__h2_condition_kind lull__h2_condition(const lull__h2 *h2)
{
    if (h2->condition != LULL__H2_OPEN || h2->n_streams)
        return h2->condition;
    bool done = !nghttp2_session_want_read(h2->session) && !nghttp2_session_want_write(h2->session);
    return done ? LULL__H2_DONE : LULL__H2_OPEN;
}

const char *lull__h2_failure(const lull__h2 *h2)
{
    return h2->failure;
}

static lull__time handshake_deadline(const lull__h2 *h2)
{
    if (h2->ready_at != LULL__NEVER)
        return LULL__NEVER;
    return lull__after(h2->created_at, h2->settings->handshake_timeout);
}

lull__time lull__h2_next_tick(const lull__h2 *h2)
{
    if (h2->condition != LULL__H2_OPEN)
        return LULL__NEVER;
    lull__time goaway = lull__goaway_next_tick(h2);
    lull__time other =
        h2->ready_at == LULL__NEVER ? handshake_deadline(h2) : lull__keepalive_next_tick(h2);
    return LULL__MIN(goaway, other);
}

void lull__h2_tick(lull__h2 *h2, lull__time now)
{
    h2->now = now;
    if (h2->condition != LULL__H2_OPEN)
        return;
    if (now >= handshake_deadline(h2)) {
        lull__h2_kill(h2, "the handshake timed out");
        return;
    }
    if (h2->ready_at != LULL__NEVER)
        lull__keepalive_tick(h2);
    lull__goaway_tick(h2);
}
