/* Client-side health checking of one link (gRFC A17). */
#include "client/health.h"

#include "client/channel.h"
#include "client/link.h"
#include "grpc/health/v1/health.pb-c.h"

#define MAX_RESPONSE_BYTES LULL__KIB(4)
#define SERVING LULL__GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__SERVING_STATUS__SERVING
/* Keeps a server that answers each watch and ends it from setting the pace. */
#define MIN_WATCH_INTERVAL LULL__MS(100)

typedef struct lull__health_call {
    lull_call call;
    lull_channel *channel;
    lull__link *link; /* NULL once that has lost interest */
} health_call;

static const lull_method WATCH = {"/grpc.health.v1.Health/Watch", LULL_SERVER_STREAMING,
                                  &lull__grpc__health__v1__health_check_request__descriptor,
                                  &lull__grpc__health__v1__health_check_response__descriptor};

static void on_ready(lull_call *call, void *arg)
{
    (void)arg;
    const ProtobufCMessage *message = NULL;
    lull__link *link = ((health_call *)call)->link;
    while (link && lull_call_recv(call, WATCH.response, &message, LULL_NOWAIT) > 0) {
        link->health.is_answered = true;
        if (((const Lull__Grpc__Health__V1__HealthCheckResponse *)message)->status == SERVING) {
            lull__backend_link_usable(link->backend, true);
        } else {
            lull__reason_set(&link->health.complaint, "it reports that it is not serving");
            lull__backend_link_unhealthy(link->backend);
        }
    }
}

static void watch_failed(lull__link *link, lull_code code, const char *message)
{
    lull__health *health = &link->health;
    health->failures = health->is_answered ? 0 : health->failures + 1;
    lull__time wait = health->failures
                          ? lull__backoff_wait(&link->channel->reconnect, health->failures)
                          : MIN_WATCH_INTERVAL;
    lull__alarm_set(&health->again, lull__after(health->started_at, wait));
    lull__reason_set(&health->complaint, "its health check ended with %s: %s", lull_code_name(code),
                     message);
    lull__backend_link_unhealthy(link->backend);
}

static void adopt(lull_call *call)
{
    (void)call;
}

static void start(lull_call *call)
{
    lull__link *link = ((health_call *)call)->link;
    if (link && lull__connection_has_room(&link->connection))
        lull__call_attach(call, &link->connection, 0);
    else
        lull__call_abort(call, LULL_UNAVAILABLE, "the connection has no room");
}

static bool retry(lull_call *call, const lull__attempt *attempt)
{
    (void)call, (void)attempt;
    return false;
}

static void closed(lull_call *call)
{
    health_call *watch = (health_call *)call;
    lull__link *link = watch->link;
    watch->channel->health_calls--;
    lull__channel_part_gone(watch->channel);
    if (!link)
        return;
    link->health.call = NULL;
    if (call->code == LULL_UNIMPLEMENTED) {
        lull__log(LULL_LOG_WARNING, "channel to \"%s\": %s has no health service; taken as healthy",
                  link->channel->target, link->backend->name.text);
        lull__backend_link_usable(link->backend, true);
    } else {
        watch_failed(link, call->code, lull_call_message(call));
    }
}

const lull__call_owner lull__health_owner = {.is_client = true,
                                             .max_message_bytes = MAX_RESPONSE_BYTES,
                                             .adopt = adopt,
                                             .start = start,
                                             .retry = retry,
                                             .closed = closed};

void lull__health_watch(lull__link *link)
{
    lull_channel *channel = link->channel;
    link->health.started_at = lull__loop_now(channel->loop);
    link->health.is_answered = false;
    Lull__Grpc__Health__V1__HealthCheckRequest request =
        LULL__GRPC__HEALTH__V1__HEALTH_CHECK_REQUEST__INIT;
    request.service = channel->health_service;
    lull_call *call = NULL;
    int r = lull__call_new_request(
        &call, sizeof(health_call), &channel->health_owner, channel->loop, &WATCH, &request.base,
        NULL,
        LULL_OPTIONS(lull_call_options, .watcher = LULL_OPTIONS(lull_watcher, .ready = on_ready)));
    if (r >= 0) {
        ((health_call *)call)->channel = channel;
        ((health_call *)call)->link = link;
        r = lull__call_launch(call, NULL, NULL);
    }
    if (r < 0) {
        watch_failed(link, LULL_INTERNAL, "the call could not be made");
        return;
    }
    link->health.call = (health_call *)call;
    channel->health_calls++;
}

static void watch_again(lull__alarm *alarm)
{
    lull__health_watch(LULL__CONTAINER(alarm, lull__link, health.again));
}

void lull__health_init(lull__health *health, lull_executor *loop)
{
    lull__alarm_init(&health->again, loop, watch_again);
}

void lull__health_stop(lull__health *health)
{
    lull__alarm_set(&health->again, LULL__NEVER);
    if (!health->call)
        return;
    health->call->link = NULL;
    lull__call_abort(&health->call->call, LULL_CANCELLED, "the connection takes no more calls");
    health->call = NULL;
}
