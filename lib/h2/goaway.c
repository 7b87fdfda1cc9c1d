/* Leaving a connection without losing a stream: the two GOAWAYs of RFC 9113 section 6.8. */
#include <string.h>

#include "h2/session.h"

/* Clients mishandle a GOAWAY that follows SETTINGS at once, so a new connection gets this long to
 * open its first stream. */
#define FIRST_STREAM_WAIT LULL__SEC(1)
#define HANDSHAKE_GRACE LULL__SEC(2)
/* A client can still open a stream just after it has acked the PING. */
#define STRAGGLER_WAIT LULL__MS(100)
#define NOTICE_TIMEOUT LULL__SEC(5)

static const uint8_t NOTICE_PING[LULL__H2_PING_BYTES] = {'g', 'o', 'i', 'n', 'g', '.', '.', '.'};

void lull__h2_leave(lull__h2 *h2, lull__time when)
{
    lull__goaway *goaway = &h2->goaway;
    if (goaway->state == LULL__GOAWAY_STAYING) {
        goaway->state = LULL__GOAWAY_ASKED;
        goaway->asked_at = when;
    } else if (goaway->state == LULL__GOAWAY_ASKED) {
        goaway->asked_at = LULL__MIN(goaway->asked_at, when);
    }
}

static lull__time notice_time(const lull__h2 *h2)
{
    lull__time asked_at = h2->goaway.asked_at;
    if (h2->settings->is_client)
        return h2->n_streams ? LULL__NEVER : asked_at;
    if (h2->ready_at == LULL__NEVER)
        return LULL__MAX(asked_at, h2->created_at + FIRST_STREAM_WAIT) + HANDSHAKE_GRACE;
    return h2->last_accepted ? asked_at : LULL__MAX(asked_at, h2->ready_at + FIRST_STREAM_WAIT);
}

lull__time lull__goaway_next_tick(const lull__h2 *h2)
{
    const lull__goaway *goaway = &h2->goaway;
    switch (goaway->state) {
    case LULL__GOAWAY_ASKED:
        return notice_time(h2);
    case LULL__GOAWAY_NOTICED:
        return goaway->noticed_at + NOTICE_TIMEOUT;
    case LULL__GOAWAY_ACKED:
        return LULL__MIN(goaway->noticed_at + NOTICE_TIMEOUT,
                         LULL__MAX(goaway->acked_at, h2->last_stream_at) + STRAGGLER_WAIT);
    default:
        return LULL__NEVER;
    }
}

static void send_notice(lull__h2 *h2)
{
    h2->goaway.state = LULL__GOAWAY_NOTICED;
    h2->goaway.noticed_at = h2->now;
    lull__h2_check(h2, nghttp2_submit_shutdown_notice(h2->session));
}

void lull__goaway_send_final(lull__h2 *h2, uint32_t error, const char *debug)
{
    if (h2->goaway.state == LULL__GOAWAY_FINAL)
        return;
    h2->goaway.state = LULL__GOAWAY_FINAL;
    lull__h2_check(h2, nghttp2_submit_goaway(h2->session, 0, h2->last_accepted, error,
                                             (const uint8_t *)debug, strlen(debug)));
}

void lull__h2_leave_now(lull__h2 *h2)
{
    if (h2->ready_at == LULL__NEVER)
        lull__h2_kill(h2, "it was still in its handshake");
    else
        lull__goaway_send_final(h2, NGHTTP2_NO_ERROR, "");
}

void lull__goaway_tick(lull__h2 *h2)
{
    if (h2->now < lull__goaway_next_tick(h2))
        return;
    bool is_first_step = h2->goaway.state == LULL__GOAWAY_ASKED && !h2->settings->is_client;
    if (is_first_step && h2->ready_at != LULL__NEVER)
        send_notice(h2);
    else
        lull__h2_leave_now(h2);
}

void lull__goaway_ping_acked(lull__h2 *h2, const uint8_t *payload)
{
    if (h2->goaway.state != LULL__GOAWAY_NOTICED ||
        memcmp(payload, NOTICE_PING, sizeof NOTICE_PING) != 0)
        return;
    h2->goaway.state = LULL__GOAWAY_ACKED;
    h2->goaway.acked_at = h2->now;
}

static void explain(lull__h2 *h2, const char *what, const nghttp2_goaway *frame)
{
    enum { MAX_DEBUG_BYTES = 100 };
    int size = (int)LULL__MIN(frame->opaque_data_len, MAX_DEBUG_BYTES);
    lull__h2_explain(h2, "%s (%s%s%.*s)", what, lull__h2_error_name(frame->error_code),
                     size ? ": " : "", size, size ? (const char *)frame->opaque_data : "");
}

static bool blames_pings(const nghttp2_goaway *frame)
{
    size_t size = frame->opaque_data_len;
    return frame->error_code == NGHTTP2_ENHANCE_YOUR_CALM && size == strlen(LULL__TOO_MANY_PINGS) &&
           memcmp(frame->opaque_data, LULL__TOO_MANY_PINGS, size) == 0;
}

void lull__goaway_sent(lull__h2 *h2, const nghttp2_goaway *frame)
{
    if (frame->error_code == NGHTTP2_NO_ERROR) {
        /* nghttp2 sends a PING ahead of everything else, so it could not be queued earlier. */
        if (h2->goaway.state == LULL__GOAWAY_NOTICED)
            lull__h2_check(h2, nghttp2_submit_ping(h2->session, 0, NOTICE_PING));
    } else if (!blames_pings(frame)) {
        /* nghttp2 ends the connection by itself for a breach of the protocol, or without memory. */
        bool is_ours = frame->error_code == NGHTTP2_INTERNAL_ERROR;
        explain(h2, is_ours ? LULL__OUT_OF_MEMORY : "the peer does not follow HTTP/2", frame);
        h2->condition = LULL__MAX(h2->condition, LULL__H2_BROKEN);
    }
}

void lull__goaway_received(lull__h2 *h2, const nghttp2_goaway *frame)
{
    if (frame->error_code != NGHTTP2_NO_ERROR)
        explain(h2, "the peer sent GOAWAY", frame);
    if (!h2->settings->is_client)
        return;
    lull__h2_leave(h2, h2->now);
    h2->events->leaving(h2->owner, blames_pings(frame));
}

bool lull__h2_is_leaving(const lull__h2 *h2)
{
    return h2->goaway.state != LULL__GOAWAY_STAYING || h2->condition != LULL__H2_OPEN;
}

uint64_t lull__h2_rejected(const lull__h2 *h2)
{
    return h2->tally.rejected;
}
