/* A user's call on a channel: starting it, and seeing it through its tries. */
#include "client/request.h"

#include <errno.h>

#include "base/options.h"
#include "client/channel.h"

/* ---- On the loop ---- */

static void after_backoff(lull__alarm *alarm)
{
    lull__request *request = LULL__CONTAINER(alarm, lull__request, backoff);
    if (request->call.code == LULL_PENDING)
        lull__balancer_send(&request->channel->balancer, request);
}

static void adopt(lull_call *call)
{
    lull__request *request = (lull__request *)call;
    lull__list_append(&request->channel->requests, &request->in_channel);
    lull__list_init(&request->in_queue);
    lull__alarm_init(&request->backoff, call->loop, after_backoff);
}

static void start(lull_call *call)
{
    lull__request *request = (lull__request *)call;
    lull_channel *channel = request->channel;
    if (channel->state == LULL__CHANNEL_RUNNING || lull__channel_run(channel))
        lull__balancer_send(&channel->balancer, request);
    else
        lull__call_abort(call, LULL_CANCELLED, "the channel's loop shut down");
}

/* Even a retry without a wait goes through the alarm, which is outside of the HTTP/2 layer. */
static bool schedule_retry(lull__request *request, const lull__attempt *attempt)
{
    lull_call *call = &request->call;
    lull__time wait = lull__retries_after(&request->channel->retries, &request->tries,
                                          call->method.path, attempt);
    lull__time when = lull__after(lull__loop_now(call->loop), wait);
    /* The server's own status says more than a deadline that passes during the wait. */
    if (when == LULL__NEVER || (!attempt->unseen && when >= call->deadline))
        return false;
    lull__alarm_set(&request->backoff, when);
    return true;
}

static bool retry(lull_call *call, const lull__attempt *attempt)
{
    lull__request *request = (lull__request *)call;
    lull_channel *channel = request->channel;
    if (channel->state != LULL__CHANNEL_RUNNING)
        return false;
    if (attempt->unseen) {
        lull__balancer_note_rejection(&channel->balancer, request);
        /* It found a server that was leaving, so it waits for the successor, if not for ever. */
        if (call->deadline != LULL__NEVER && !channel->retries.max_transparent)
            request->waits_for_ready = true;
    } else {
        request->attempts_seen++;
    }
    return schedule_retry(request, attempt);
}

static void closed(lull_call *call)
{
    lull__request *request = (lull__request *)call;
    lull_channel *channel = request->channel;
    lull__list_remove(&request->in_channel);
    lull__list_remove(&request->in_queue);
    lull__alarm_set(&request->backoff, LULL__NEVER);
    lull__retries_finish(&channel->retries, &request->tries, call->method.path, call->code);
    lull__channel_part_gone(channel);
}

const lull__call_owner lull__request_owner = {
    .is_client = true, .adopt = adopt, .start = start, .retry = retry, .closed = closed};

void lull__request_turn_away(lull__request *request, const char *why)
{
    if (!schedule_retry(request, &(lull__attempt){.code = LULL_UNAVAILABLE}))
        lull__call_abort(&request->call, LULL_UNAVAILABLE, why);
}

bool lull__requests_cancel(lull_channel *channel, const char *why)
{
    bool any = false;
    LULL__LIST_FOREACH (node, &channel->requests) {
        lull__request *request = LULL__CONTAINER(node, lull__request, in_channel);
        any |= request->call.code == LULL_PENDING;
        lull__list_remove(&request->in_queue);
        lull__alarm_set(&request->backoff, LULL__NEVER);
        lull__call_abort(&request->call, LULL_CANCELLED, why);
    }
    return any;
}

/* ---- On any thread ---- */

static int launch(lull_channel *channel, const lull_method *method, const ProtobufCMessage *message,
                  const lull_bytes *bytes, const lull_call_options *options, lull_call **ret)
{
    if (!channel || !method || !method->path || (!ret && !options->watcher))
        return -EINVAL;
    if (channel->is_closing)
        return -ESHUTDOWN;
    lull_call *call = NULL;
    int r = lull__call_new_request(&call, sizeof(lull__request), &channel->owner, channel->loop,
                                   method, message, bytes, options);
    if (r < 0)
        return r;
    if (!channel->is_used) {
        pthread_mutex_lock(&channel->lock);
        channel->is_used = true;
        pthread_mutex_unlock(&channel->lock);
    }
    lull__request *request = (lull__request *)call;
    request->channel = channel;
    request->waits_for_ready = options->wait_for_ready;
    return lull__call_launch(call, options->parent, ret);
}

int lull_channel_start(lull_channel *channel, const lull_method *method,
                       const ProtobufCMessage *request, const lull_call_options *options,
                       lull_call **ret)
{
    lull_call_options given;
    int r = lull__options_read(&given, sizeof given, options);
    return r < 0 ? r : launch(channel, method, request, NULL, &given, ret);
}

int lull_channel_start_bytes(lull_channel *channel, const lull_method *method,
                             const lull_bytes *request, const lull_call_options *options,
                             lull_call **ret)
{
    lull_call_options given;
    int r = lull__options_read(&given, sizeof given, options);
    return r < 0 ? r : launch(channel, method, NULL, request, &given, ret);
}

int lull_channel_call_async(lull_channel *channel, const lull_method *method,
                            const ProtobufCMessage *request, const lull_call_options *options,
                            lull_call_fn *done, void *arg, lull_call **ret)
{
    lull_call_options given;
    int r = lull__options_read(&given, sizeof given, options);
    if (r < 0)
        return r;
    if (!method || method->kind != LULL_UNARY || !done || given.watcher)
        return -EINVAL;
    const lull_watcher watcher = {.size = sizeof watcher, .closed = done};
    given.watcher = &watcher;
    given.watcher_arg = arg;
    return launch(channel, method, request, NULL, &given, ret);
}

int lull_channel_call_wait(lull_channel *channel, const lull_method *method,
                           const ProtobufCMessage *request, const lull_call_options *options,
                           lull_call **ret)
{
    if (!method || method->kind != LULL_UNARY || !ret)
        return -EINVAL;
    if (lull__loop_current())
        return -EDEADLK;
    int r = lull_channel_start(channel, method, request, options, ret);
    return r < 0 ? r : lull_call_wait(*ret);
}
