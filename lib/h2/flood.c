/* Limits on the frames that cost us work and carry no call. Each kind has a bucket, which time
 * refills, and so does every HEADERS or DATA frame that we send: busy honest peers need more. */
#include "h2/session.h"

static const struct {
    int64_t burst, per_second, per_frame_sent;
    const char *complaint;
} LIMITS[LULL__FLOOD_KINDS] = {
    [LULL__FLOOD_RESETS] = {20000, 5000, 1, "too many stream resets"},
    [LULL__FLOOD_PINGS] = {1000, 100, 2, LULL__TOO_MANY_PINGS},
    [LULL__FLOOD_SETTINGS] = {1000, 100, 2, "too many SETTINGS frames"},
    [LULL__FLOOD_WINDOW_UPDATES] = {100000, 20000, 4, "too many WINDOW_UPDATE frames"},
    [LULL__FLOOD_EMPTY_FRAMES] = {10000, 1000, 2, "too many empty or useless frames"},
};

/* A peer that waited this long has given up on a call, and the limit on streams sets its pace. */
#define HONEST_WAIT LULL__MS(5)

void lull__flood_excuse_reset(lull__h2 *h2, const lull__h2_stream *stream)
{
    if (h2->now - stream->opened_at >= HONEST_WAIT)
        lull__flood_spend(h2, LULL__FLOOD_RESETS, -1);
}

/* Resets are charged for when they are sent, which is never if the peer does not read. */
enum { UNSENT_FRAMES_PER_STREAM = 4, MORE_UNSENT_FRAMES = 20000 };

void lull__flood_check_unsent(lull__h2 *h2)
{
    size_t unsent = nghttp2_session_get_outbound_queue_size(h2->session);
    if (!h2->settings->is_client && unsent > MORE_UNSENT_FRAMES &&
        (unsent - MORE_UNSENT_FRAMES) / UNSENT_FRAMES_PER_STREAM > h2->settings->max_streams)
        lull__h2_break(h2, NGHTTP2_ENHANCE_YOUR_CALM, "too many frames wait to be read");
}

void lull__flood_spend(lull__h2 *h2, lull__flood_kind kind, int64_t cost)
{
    lull__flood_bucket *bucket = &h2->flood[kind];
    lull__time tick = LULL__SEC(1) / LIMITS[kind].per_second;
    int64_t ticks = (h2->now - bucket->refilled_at) / tick;
    int64_t frames = (int64_t)(h2->frames_sent - bucket->frames_sent_then);
    int64_t refill = ticks + frames * LIMITS[kind].per_frame_sent;

    bucket->refilled_at += ticks * tick;
    bucket->frames_sent_then = h2->frames_sent;
    bucket->spent = LULL__MAX(bucket->spent - refill, 0) + cost;
    if (bucket->spent > LIMITS[kind].burst)
        lull__h2_break(h2, NGHTTP2_ENHANCE_YOUR_CALM, LIMITS[kind].complaint);
}
