/* A server and its calls, for the tests of failed allocations. */
#include "tests/unit/memory/fixture.h"

#include <check.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/allocation.h"

static const char echoed[] = "\0any\xff bytes";
static uint8_t payload[MAX_PAYLOAD];

int current_allocation;

void fail_test(const char *file, int line, const char *condition)
{
    allocation_failed();
    ck_abort_msg("%s:%d: at allocation %d, not true: %s", file, line, current_allocation,
                 condition);
    abort();
}

static int do_nothing(void *arg, lull_duration budget)
{
    (void)arg, (void)budget;
    return 0;
}

static int make_tls(lull_tls **ret, int (*make)(lull_tls **, const lull_tls_options *))
{
    return make(ret, LULL_OPTIONS(lull_tls_options, .certificate_file = CERTIFICATES "/server.pem",
                                  .key_file = CERTIFICATES "/server.key",
                                  .ca_file = CERTIFICATES "/ca.pem"));
}

static int add_extras(lull_server *server)
{
    int r = lull_server_enable_reflection(server);
    for (lull_hook when = LULL_HOOK_ANNOUNCE; r >= 0 && when <= LULL_HOOK_DRAINED; when++)
        r = lull_server_add_hook(server, when, do_nothing, NULL);
    if (r >= 0)
        r = lull_server_set_health(server, "another.Service", false);
    return r < 0 ? r : lull_server_listen_admin(server, "127.0.0.1:0");
}

int start_server(test_server *ret, bool tls)
{
    *ret = (test_server){0};
    lull_tls *settings = NULL;
    int r = tls ? make_tls(&settings, lull_tls_new_server) : 0;
    if (r >= 0)
        r = lull_server_new(&ret->server,
                            LULL_OPTIONS(lull_server_options, .drain_quiet = lull_ms(1),
                                         .drain_timeout = lull_sec(3600)));
    if (r >= 0)
        r = serve_echoes(ret->server);
    if (r >= 0)
        r = add_extras(ret->server);
    if (r >= 0)
        r = lull_server_listen(ret->server, "127.0.0.1:0", settings);
    lull_tls_unref(settings);
    (void)snprintf(ret->target, sizeof ret->target, "ipv4:127.0.0.1:%d", r);
    return r < 0 ? r : lull_server_start(ret->server);
}

lull_drain_report stop_server(test_server *server)
{
    lull_drain_report report = {.size = sizeof report};
    if (server->server && lull_server_phase(server->server) != LULL_PHASE_NEW) {
        EXPECT(lull_server_drain(server->server, lull_ns(0)) == 0);
        EXPECT(lull_future_await(lull_server_termination(server->server), lull_forever()) == 0);
        lull_server_report(server->server, &report);
    }
    EXPECT(lull_server_free(server->server) == 0);
    return report;
}

int open_channel(lull_channel **ret, const test_server *server, const plan *how)
{
    lull_tls *settings = NULL;
    int r = how->tls ? make_tls(&settings, lull_tls_new_client) : 0;
    if (r >= 0)
        r = lull_channel_new(ret, server->target,
                             LULL_OPTIONS(lull_channel_options, .tls = settings,
                                          .health_service = how->careful ? "" : NULL,
                                          .reconnect_backoff = lull_ms(1)));
    lull_tls_unref(settings);
    if (r >= 0 && how->careful)
        r = lull_channel_add_retry_policy(
            *ret, LULL_OPTIONS(lull_retry_policy, .codes = LULL_CODE_BIT(LULL_UNAVAILABLE),
                               .max_attempts = 3, .initial_backoff = lull_ms(1)));
    return r;
}

static Drain__V1__Job request_of(const plan *how)
{
    /* It does not compress, so that a large message stays large. */
    for (uint32_t i = 0, state = 1; i < how->payload; i++)
        payload[i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 24);
    Drain__V1__Job request = DRAIN__V1__JOB__INIT;
    request.payload = (ProtobufCBinaryData){how->payload, payload};
    return request;
}

int begin_call(lull_channel *channel, const plan *how, lull_call **ret)
{
    const lull_service *service =
        how->on_worker ? &drain_v1_on_worker_service : &drain_v1_on_loop_service;
    const lull_method *method = service->methods;
    while (method->kind != how->kind)
        method++;
    const lull_meta meta[] = {{ECHO_KEY, echoed, sizeof echoed}, {ENDING_KEY, "bad", 3}};
    const Drain__V1__Job request = request_of(how);
    /* The deadline is beyond the test's own, so a call that hangs is not hidden by it. */
    return lull_channel_start(
        channel, method, how->kind & LULL_CLIENT_STREAMING ? NULL : &request.base,
        LULL_OPTIONS(lull_call_options, .timeout = lull_sec(3600), .meta = meta,
                     .n_meta = how->ending == LULL_OK ? 1 : 2, .compression = how->compression),
        ret);
}

static void check_echo(const ProtobufCMessage *message, size_t size)
{
    EXPECT(message);
    const ProtobufCBinaryData *echo = &((const Drain__V1__Result *)message)->payload;
    EXPECT(echo->len == size && (!size || memcmp(echo->data, payload, size) == 0));
}

static void check_meta(lull_call *call, lull_section section)
{
    size_t size = 0;
    const char *value = lull_call_get_meta(call, section, ECHO_KEY, 0, &size);
    EXPECT(value && size == sizeof echoed && memcmp(value, echoed, size) == 0);
}

/* Returns 1 for a response, 0 at a clean end, or an error. */
static int take_response(lull_call *call, const plan *how, int *count)
{
    const ProtobufCMessage *response = NULL;
    int r = lull_call_recv(call, &drain__v1__result__descriptor, &response, LULL_WAIT);
    if (r > 0) {
        check_echo(response, how->payload);
        ++*count;
    }
    return r;
}

static int converse(lull_call *call, const plan *how, int *responses)
{
    const Drain__V1__Job request = request_of(how);
    int r = 0;
    for (int i = 0; r >= 0 && how->kind & LULL_CLIENT_STREAMING && i < STREAM_LENGTH; i++) {
        r = lull_call_send(call, &request.base, LULL_WAIT);
        if (r >= 0 && how->kind == LULL_BIDI_STREAMING)
            r = take_response(call, how, responses);
    }
    if (r >= 0 && how->kind & LULL_CLIENT_STREAMING)
        r = lull_call_close_send(call);
    while (r >= 0 && how->kind & LULL_SERVER_STREAMING &&
           (r = take_response(call, how, responses)) > 0) {
    }
    return r;
}

static bool check_failure(lull_call *call, const plan *how)
{
    const ProtobufCMessage *detail = NULL;
    int r = lull_call_get_detail(call, &drain__v1__result__descriptor, 0, &detail);
    if (r == 0)
        check_echo(detail, how->payload);
    return r == 0 && strcmp(lull_call_message(call), "100% as planned") == 0;
}

bool finish_call(lull_call *call, const plan *how)
{
    int responses = 0;
    int r = converse(call, how, &responses);
    if (r < 0 && r != -ECANCELED) {
        EXPECT(r == -ENOMEM);
        lull_call_cancel(call);
    }
    EXPECT(lull_call_wait(call) == 0);

    bool as_planned = lull_call_code(call) == how->ending && r != -ENOMEM;
    if (as_planned && how->ending != LULL_OK) {
        as_planned = check_failure(call, how);
    } else if (as_planned) {
        check_meta(call, LULL_HEADERS);
        check_meta(call, LULL_TRAILERS);
        if (how->kind & LULL_SERVER_STREAMING)
            EXPECT(responses == STREAM_LENGTH);
        else
            check_echo(lull_call_response(call), how->kind == LULL_UNARY ? how->payload : 0);
    }
    lull_call_unref(call);
    return as_planned;
}
