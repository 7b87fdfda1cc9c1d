/* Keepalive pings and the policy on the peer's (gRFC A8); maximum age and idleness (gRFC A9). */
#include "base/random.h"
#include "h2/session.h"

enum { MAX_PING_STRIKES = 2, AGE_JITTER_DIVISOR = 10 };
#define MIN_IDLE_PING_INTERVAL LULL__SEC(2 * 60 * 60)

void lull__keepalive_init(lull__h2 *h2)
{
    lull__time age = h2->settings->max_age;
    if (age != LULL__NEVER) {
        lull__time jitter = age / AGE_JITTER_DIVISOR;
        age = lull__after(age - jitter, lull__random_below(2 * jitter));
    }
    h2->keepalive = (lull__keepalive){
        .pinged_at = LULL__NEVER,
        .aged_at = lull__after(h2->now, age),
        .expires_at = LULL__NEVER,
    };
}

static lull__time ping_time(const lull__h2 *h2)
{
    const lull__h2_settings *settings = h2->settings;
    if (h2->keepalive.pinged_at != LULL__NEVER)
        return lull__after(h2->keepalive.pinged_at, settings->keepalive_timeout);
    if (settings->is_client && !h2->n_streams && !settings->ping_without_streams)
        return LULL__NEVER;
    return lull__after(h2->received_at, settings->keepalive_time);
}

static lull__time idle_time(const lull__h2 *h2)
{
    if (h2->n_streams || h2->goaway.state != LULL__GOAWAY_STAYING)
        return LULL__NEVER;
    return lull__after(h2->idle_since, h2->settings->max_idle);
}

lull__time lull__keepalive_next_tick(const lull__h2 *h2)
{
    lull__time ping = ping_time(h2);
    lull__time idle = idle_time(h2);
    lull__time age = LULL__MIN(h2->keepalive.aged_at, h2->keepalive.expires_at);
    lull__time sooner = LULL__MIN(ping, idle);
    return LULL__MIN(sooner, age);
}

void lull__keepalive_tick(lull__h2 *h2)
{
    lull__keepalive *keepalive = &h2->keepalive;
    if (h2->now >= ping_time(h2)) {
        if (keepalive->pinged_at != LULL__NEVER) {
            lull__h2_kill(h2, "the peer did not answer a keepalive ping");
            return;
        }
        keepalive->pinged_at = h2->now;
        lull__h2_check(h2, nghttp2_submit_ping(h2->session, 0, NULL));
    }
    if (h2->now >= idle_time(h2))
        lull__h2_leave(h2, h2->now);
    if (h2->now >= keepalive->expires_at) {
        keepalive->expires_at = LULL__NEVER;
        h2->events->expired(h2->owner);
    }
    if (h2->now >= keepalive->aged_at) {
        keepalive->aged_at = LULL__NEVER;
        keepalive->expires_at = lull__after(h2->now, h2->settings->max_age_grace);
        lull__h2_leave(h2, h2->now);
        h2->events->leaving(h2->owner, false);
    }
}

void lull__keepalive_pinged(lull__h2 *h2)
{
    const lull__h2_settings *settings = h2->settings;
    lull__keepalive *keepalive = &h2->keepalive;
    if (settings->is_client || h2->goaway.state != LULL__GOAWAY_STAYING)
        return;

    bool permitted = h2->n_streams || settings->ping_without_streams;
    lull__time interval = permitted ? settings->min_ping_interval : MIN_IDLE_PING_INTERVAL;
    if (keepalive->frames_sent_then != h2->frames_sent || !keepalive->peer_pinged_at)
        keepalive->strikes = 0;
    else if (h2->now - keepalive->peer_pinged_at < interval)
        keepalive->strikes++;
    keepalive->frames_sent_then = h2->frames_sent;
    keepalive->peer_pinged_at = h2->now;

    /* The gRFC closes the connection here. We let the calls in progress finish first. */
    if (keepalive->strikes > MAX_PING_STRIKES)
        lull__goaway_send_final(h2, NGHTTP2_ENHANCE_YOUR_CALM, LULL__TOO_MANY_PINGS);
}
