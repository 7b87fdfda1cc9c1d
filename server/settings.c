/* A server's defaults, and the drain timings that the environment can override. */
#include "server/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"

#define DRAIN_TIMEOUT LULL__SEC(25) /* inside Kubernetes' 30 s */
#define DRAIN_WITHDRAW LULL__SEC(1)
#define DRAIN_QUIET LULL__SEC(2)
#define DRAIN_MAX_REDIRECT LULL__SEC(10)
#define MAX_MESSAGE_BYTES LULL__MIB(4)
#define MAX_HEADER_BYTES LULL__KIB(64)
#define MAX_STREAMS 2048
#define MAX_CONNECTIONS 100000
#define MAX_BUFFERED_BYTES LULL__MIB(1024)
#define LEAST_BUFFERED_MESSAGES 4 /* of the largest size, unless the user sets the budget */
#define HANDSHAKE_TIMEOUT LULL__SEC(20)
#define WRITE_TIMEOUT LULL__SEC(60)
/* gRFC A8 gives these three. */
#define KEEPALIVE_TIME LULL__SEC(2 * 60 * 60)
#define KEEPALIVE_TIMEOUT LULL__SEC(20)
#define MIN_PING_INTERVAL LULL__SEC(5 * 60)

enum { MAX_DIGITS = 6 };

/* Reads "500ms", "2s", "1.5s", "1m" or "0"; -EINVAL otherwise. Unlike strtod(), in any locale. */
static lull__time parse_span(const char *text)
{
    static const char digits[] = "0123456789";
    size_t whole = strspn(text, digits);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, digits) : 0;
    const char *name = text + whole + (fraction ? fraction + 1 : 0);
    lull__time unit = strcmp(name, "ms") == 0  ? LULL__MS(1)
                      : strcmp(name, "s") == 0 ? LULL__SEC(1)
                      : strcmp(name, "m") == 0 ? LULL__SEC(60)
                                               : 0;
    if (!whole || whole > MAX_DIGITS || (!unit && strcmp(text, "0") != 0))
        return -EINVAL;
    lull__time span = strtol(text, NULL, 10) * unit;
    for (size_t i = 1; i <= fraction; i++)
        span += (text[whole + i] - '0') * (unit /= 10);
    return span;
}

static int read_timing(lull__time *ret, const char *variable, lull_duration option,
                       lull__time fallback)
{
    const char *text = secure_getenv(variable);
    *ret = text && *text ? parse_span(text) : lull__duration_or(option, fallback);
    if (*ret >= 0)
        return 0;
    lull__log(LULL_LOG_ERROR, "%s=%s is not a time such as 500ms, 2.5s or 1m", variable, text);
    return -EINVAL;
}

static int read_timings(lull__drain_timings *drain, const lull_server_options *options)
{
    int r =
        read_timing(&drain->timeout, "LULL_DRAIN_TIMEOUT", options->drain_timeout, DRAIN_TIMEOUT);
    if (r >= 0)
        r = read_timing(&drain->withdraw, "LULL_DRAIN_WITHDRAW", options->drain_withdraw,
                        DRAIN_WITHDRAW);
    if (r >= 0)
        r = read_timing(&drain->quiet, "LULL_DRAIN_QUIET", options->drain_quiet, DRAIN_QUIET);
    if (r >= 0)
        r = read_timing(&drain->min_redirect, "LULL_DRAIN_MIN_REDIRECT",
                        options->drain_min_redirect, 0);
    if (r >= 0)
        r = read_timing(&drain->max_redirect, "LULL_DRAIN_MAX_REDIRECT",
                        options->drain_max_redirect, DRAIN_MAX_REDIRECT);
    return r;
}

int lull__settings_read(lull__settings *settings, lull__connection_config *config,
                        const lull_server_options *options)
{
    size_t message = lull__size_or(options->max_message_bytes, MAX_MESSAGE_BYTES);
    size_t room_for_messages =
        LULL__MIN(message, SIZE_MAX / LEAST_BUFFERED_MESSAGES) * LEAST_BUFFERED_MESSAGES;
    *settings = (lull__settings){
        .max_message_bytes = message,
        .max_connections = lull__size_or(options->max_connections, MAX_CONNECTIONS),
        .max_buffered_bytes = lull__size_or(options->max_buffered_bytes,
                                            LULL__MAX(MAX_BUFFERED_BYTES, room_for_messages)),
        .reuse_port = options->reuse_port,
    };
    config->h2 = (lull__h2_settings){
        .max_streams = lull__size_or(options->max_streams, MAX_STREAMS),
        .max_header_bytes = lull__size_or(options->max_header_bytes, MAX_HEADER_BYTES),
        .handshake_timeout = lull__duration_or(options->handshake_timeout, HANDSHAKE_TIMEOUT),
        .keepalive_time = lull__duration_or(options->keepalive_time, KEEPALIVE_TIME),
        .keepalive_timeout = lull__duration_or(options->keepalive_timeout, KEEPALIVE_TIMEOUT),
        .ping_without_streams = options->permit_ping_without_calls,
        .min_ping_interval = lull__duration_or(options->min_ping_interval, MIN_PING_INTERVAL),
        .max_idle = lull__duration_or(options->max_connection_idle, LULL__NEVER),
        .max_age = lull__duration_or(options->max_connection_age, LULL__NEVER),
        .max_age_grace = lull__duration_or(options->max_connection_age_grace, LULL__NEVER),
    };
    config->write_timeout = lull__duration_or(options->write_timeout, WRITE_TIMEOUT);
    config->on_connection = options->on_connection;
    config->on_connection_arg = options->on_connection_arg;
    return read_timings(&settings->drain, options);
}
