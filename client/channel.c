/* A channel's options and its life. */
#include "client/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "client/health.h"
#include "client/link.h"
#include "client/request.h"
#include "discovery/url.h"
#include "executor/future.h"

#define DEFAULT_MAX_MESSAGE_BYTES LULL__MIB(4)
#define DEFAULT_MAX_HEADER_BYTES LULL__KIB(64)
#define DEFAULT_CONNECT_TIMEOUT LULL__SEC(20)
#define DEFAULT_RECONNECT_BACKOFF LULL__SEC(1)
#define DEFAULT_MAX_RECONNECT_BACKOFF LULL__SEC(120)
/* Stock servers allow a ping every five minutes. */
#define DEFAULT_KEEPALIVE_TIME LULL__SEC(6 * 60)
#define DEFAULT_KEEPALIVE_TIMEOUT LULL__SEC(20)
#define WRITE_TIMEOUT LULL__SEC(60)

static void channel_free(lull_channel *channel)
{
    if (channel->resolver)
        channel->resolver->kind->free(channel->resolver);
    if (lull_executor_free(channel->own_loop) == -EBUSY) {
        lull_executor_shutdown_gracefully(channel->own_loop, lull_ns(0), lull_sec(1));
        lull_future_await(lull_executor_termination(channel->own_loop), lull_forever());
        lull_executor_free(channel->own_loop);
    }
    lull__retries_free(&channel->retries);
    lull__future_free(channel->finished);
    lull_tls_unref(channel->tls);
    pthread_mutex_destroy(&channel->lock);
    free(channel->owner.interceptors.items);
    free(channel->target);
    free(channel->authority);
    free(channel->host);
    free(channel->health_service);
    free(channel);
}

/* ---- Running and stopping ---- */

static void stop(lull_channel *channel, const char *why)
{
    if (channel->state == LULL__CHANNEL_STOPPED)
        return;
    channel->state = LULL__CHANNEL_STOPPED;
    lull__list_remove(&channel->resource.link);
    lull__alarm_set(&channel->close_alarm, LULL__NEVER);
    channel->has_cancelled = lull__requests_cancel(channel, why) && channel->is_closing;
    channel->resolver->kind->free(channel->resolver);
    channel->resolver = NULL;
    lull__balancer_stop(&channel->balancer);
    lull__links_close(channel, why);
}

static void on_loop_shutdown(lull__resource *resource)
{
    stop(LULL__CONTAINER(resource, lull_channel, resource), "the channel's loop shut down");
}

bool lull__channel_run(lull_channel *channel)
{
    if (channel->state == LULL__CHANNEL_IDLE) {
        channel->state = LULL__CHANNEL_RUNNING;
        if (lull__loop_register(channel->loop, &channel->resource) < 0)
            on_loop_shutdown(&channel->resource);
        else
            channel->resolver->kind->resolve(channel->resolver);
    }
    return channel->state == LULL__CHANNEL_RUNNING;
}

static void check_closed(lull__task *task, int status)
{
    (void)status;
    lull_channel *channel = LULL__CONTAINER(task, lull_channel, check);
    bool has_requests = !lull__list_is_empty(&channel->requests);
    if (!has_requests || lull__now() >= channel->close_by)
        stop(channel, "the channel was closed");
    else if (channel->state != LULL__CHANNEL_STOPPED)
        lull__alarm_set(&channel->close_alarm, channel->close_by);

    channel->check_queued = false;
    if (!has_requests && !channel->health_calls && lull__list_is_empty(&channel->links))
        lull__future_complete(channel->finished);
}

void lull__channel_part_gone(lull_channel *channel)
{
    if (!channel->is_winding_down || channel->check_queued)
        return;
    channel->check_queued = true;
    lull__loop_defer(channel->loop, &channel->check);
}

static void on_close_timeout(lull__alarm *alarm)
{
    lull__channel_part_gone(LULL__CONTAINER(alarm, lull_channel, close_alarm));
}

/* Calls that were started earlier are ahead of this task, or of the check that it defers. */
static void begin_closing(lull__task *task, int status)
{
    (void)status;
    lull_channel *channel = LULL__CONTAINER(task, lull_channel, begin_closing);
    channel->is_winding_down = true;
    lull__channel_part_gone(channel);
}

int lull_channel_close(lull_channel *channel, lull_duration timeout)
{
    if (!channel)
        return 0;
    if (lull__loop_current())
        return -EDEADLK;
    channel->is_closing = true;
    channel->close_by = lull__after(lull__now(), timeout.ns);
    if (channel->is_used) {
        int r = lull__executor_post(channel->loop, &channel->begin_closing);
        if (r >= 0)
            lull_future_await(channel->finished, lull_forever());
        else if (r == -ESHUTDOWN) /* the loop stops the channel on its way down */
            lull_future_await(lull_executor_termination(channel->loop), lull_forever());
    }
    int r = channel->has_cancelled ? -ETIMEDOUT : 0;
    channel_free(channel);
    return r;
}

/* ---- Making one ---- */

static const char *fault_in(const lull_channel_options *options)
{
    if ((unsigned)options->balancing > LULL_ROUND_ROBIN)
        return "`balancing` is not a lull_balancing";
    if (options->health_service && options->balancing == LULL_PICK_FIRST)
        return "`health_service` needs round-robin balancing";
    if (options->loops && lull__executor_loop_count(options->loops) == 0)
        return "`loops` is a worker pool";
    if (options->tls && lull__tls_is_server(options->tls))
        return "`tls` holds a server's settings";
    if (options->connect_timeout.ns < 0 || options->keepalive_time.ns < 0 ||
        options->keepalive_timeout.ns < 0 || options->reconnect_backoff.ns < 0 ||
        options->max_reconnect_backoff.ns < 0)
        return "a duration is negative";
    return lull__retries_fault(options);
}

static int set_authority(lull_channel *channel, const char *authority)
{
    /* RFC 3986 section 3.2, without the user information that HTTP/2 forbids. */
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789-._~%!$&'()*+,;=:[]";
    char host[LULL__MAX_HOST_BYTES];
    lull__reason reason;
    if (authority[strspn(authority, allowed)] ||
        lull__address_split(authority, 0, host, sizeof host, &reason) < 0 || !*host)
        return lull__log_errno(-EINVAL, "channel to \"%s\": the authority \"%s\" is not host:port",
                               channel->target, authority);
    channel->config.authority = channel->authority = strdup(authority);
    channel->config.host = channel->host = strdup(host);
    return channel->authority && channel->host ? 0 : -ENOMEM;
}

static void configure(lull_channel *channel, const lull_channel_options *options)
{
    channel->tls = lull__tls_ref(options->tls);
    channel->owner = lull__request_owner;
    channel->health_owner = lull__health_owner;
    channel->owner.max_message_bytes =
        lull__size_or(options->max_message_bytes, DEFAULT_MAX_MESSAGE_BYTES);
    channel->reconnect = (lull__backoff){
        lull__duration_or(options->reconnect_backoff, DEFAULT_RECONNECT_BACKOFF),
        lull__duration_or(options->max_reconnect_backoff, DEFAULT_MAX_RECONNECT_BACKOFF),
        LULL__BACKOFF_MULTIPLIER};
    channel->config = (lull__connection_config){
        .events = &lull__link_events,
        .write_timeout = WRITE_TIMEOUT,
        .on_connection = options->on_connection,
        .on_connection_arg = options->on_connection_arg,
    };
    channel->config.h2 = (lull__h2_settings){
        .is_client = true,
        .max_header_bytes = lull__size_or(options->max_header_bytes, DEFAULT_MAX_HEADER_BYTES),
        .handshake_timeout = lull__duration_or(options->connect_timeout, DEFAULT_CONNECT_TIMEOUT),
        .keepalive_time = lull__duration_or(options->keepalive_time, DEFAULT_KEEPALIVE_TIME),
        .keepalive_timeout =
            lull__duration_or(options->keepalive_timeout, DEFAULT_KEEPALIVE_TIMEOUT),
        .ping_without_streams = options->keepalive_without_calls,
        .min_ping_interval = LULL__NEVER,
        .max_idle = LULL__NEVER,
        .max_age = LULL__NEVER,
        .max_age_grace = LULL__NEVER,
    };
    lull__retries_init(&channel->retries, options);
}

static int join_loop(lull_channel *channel, const lull_channel_options *options)
{
    int r = options->loops ? 0 : lull_loop_new(&channel->own_loop);
    if (r < 0)
        return lull__log_errno(r, "channel to \"%s\": cannot make its loop", channel->target);
    channel->loop = options->loops ? lull_executor_next(options->loops) : channel->own_loop;
    channel->resolver->loop = channel->loop;
    channel->resolver->channel = channel;

    channel->begin_closing.run = begin_closing;
    channel->check.run = check_closed;
    channel->resource.close = on_loop_shutdown;
    lull__list_init(&channel->resource.link);
    lull__list_init(&channel->requests);
    lull__list_init(&channel->links);
    lull__alarm_init(&channel->close_alarm, channel->loop, on_close_timeout);

    bool spreads = options->balancing == LULL_BALANCE_DEFAULT
                       ? channel->resolver->kind->is_registry || options->health_service
                       : options->balancing == LULL_ROUND_ROBIN;
    lull__balancer_init(&channel->balancer, channel, spreads);
    return lull__future_new(&channel->finished);
}

static int set_up(lull_channel *channel, const char *target, const lull_channel_options *options)
{
    configure(channel, options);
    channel->target = strdup(lull__url_redact(target).text);
    channel->health_service = options->health_service ? strdup(options->health_service) : NULL;
    if (!channel->target || (options->health_service && !channel->health_service))
        return -ENOMEM;
    int r = lull__resolver_new(&channel->resolver, target);
    if (r >= 0)
        r = set_authority(channel,
                          options->authority ? options->authority : channel->resolver->authority);
    return r < 0 ? r : join_loop(channel, options);
}

int lull_channel_new(lull_channel **ret, const char *target, const lull_channel_options *options)
{
    lull_channel_options given;
    int r = ret && target ? lull__options_read(&given, sizeof given, options) : -EINVAL;
    if (r < 0)
        return r;
    const char *fault = fault_in(&given);
    if (fault)
        return lull__log_errno(-EINVAL, "channel to \"%s\": %s", lull__url_redact(target).text,
                               fault);

    lull_channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        return -ENOMEM;
    pthread_mutex_init(&channel->lock, NULL);
    r = set_up(channel, target, &given);
    if (r < 0) {
        channel_free(channel);
        return r;
    }
    *ret = channel;
    return 0;
}

int lull_channel_add_interceptor(lull_channel *channel, const lull_interceptor *interceptor,
                                 void *arg)
{
    if (!channel || !interceptor)
        return -EINVAL;
    pthread_mutex_lock(&channel->lock);
    lull__interceptors *list = &channel->owner.interceptors;
    int r = channel->is_used ? -EBUSY : lull__interceptors_add(list, interceptor, arg);
    if (r >= 0)
        channel->health_owner.interceptors = *list;
    pthread_mutex_unlock(&channel->lock);
    return r;
}

int lull_channel_add_retry_policy(lull_channel *channel, const lull_retry_policy *policy)
{
    if (!channel || !policy)
        return -EINVAL;
    pthread_mutex_lock(&channel->lock);
    int r = channel->is_used ? -EBUSY : lull__retries_add(&channel->retries, policy);
    pthread_mutex_unlock(&channel->lock);
    return r;
}
