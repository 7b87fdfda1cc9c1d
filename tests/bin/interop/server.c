/* The server of gRPC's interoperability cases, on 127.0.0.1. Its streams are in callback style. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../flags.h"
#include "common.h"

/* A stream in progress. */
typedef struct {
    lull_call *call;
    const TYPE(StreamingOutputCallRequest) * request; /* being answered, or NULL */
    bool is_duplex;
    size_t next; /* of the request's responses */
    enum { PAUSE_AHEAD, PAUSING, PAUSE_OVER } pause;
    lull_timer *timer;
    int64_t received_bytes;
} stream;

/* Its address is the key under which a call keeps its stream, until it closes. */
static const char stream_key;

static void echo_key(lull_call *call, const char *key, lull_section section)
{
    const char *value;
    size_t size;
    for (size_t i = 0; (value = lull_call_get_meta(call, LULL_HEADERS, key, i, &size)); i++)
        lull_call_add_meta(call, section, key, value, size);
}

static void echo_metadata(lull_call *call, void *arg)
{
    (void)arg;
    echo_key(call, ECHO_INITIAL, LULL_HEADERS);
    echo_key(call, ECHO_TRAILING, LULL_TRAILERS);
}

/* ---- Checks. Each returns whether the call goes on, and has otherwise ended it. ---- */

static bool require(lull_call *call, bool condition, const char *complaint)
{
    if (!condition)
        lull_call_finish(call, LULL_INVALID_ARGUMENT, "%s", complaint);
    return condition;
}

static bool check_request(lull_call *call, TYPE(PayloadType) type, const TYPE(EchoStatus) * status)
{
    if (!status || status->code == LULL_OK)
        return require(call, type == GRPC__TESTING__PAYLOAD_TYPE__COMPRESSABLE, "no such type");
    if (require(call, status->code > 0 && status->code < LULL_CODE_COUNT, "no such code"))
        lull_call_finish(call, (lull_code)status->code, "%s", status->message);
    return false;
}

static bool check_size(lull_call *call, int64_t size)
{
    return require(call, size >= 0 && size <= MAX_PAYLOAD_BYTES, "the size is out of range");
}

static bool check_compressed(lull_call *call, const TYPE(BoolValue) * expected)
{
    return require(call, !expected || expected->value == lull_call_was_compressed(call),
                   "the request's compression is not the expected one");
}

/* ---- Unary calls ---- */

static void empty_call(lull_call *call, const TYPE(Empty) * request, void *arg)
{
    (void)arg;
    STUB(empty_call_reply)(call, request);
}

static void unary_call(lull_call *call, const TYPE(SimpleRequest) * request, void *arg)
{
    (void)arg;
    if (!check_request(call, request->response_type, request->response_status) ||
        !check_size(call, request->response_size) ||
        !check_compressed(call, request->expect_compressed))
        return;
    if (is_true(request->response_compressed))
        lull_call_set_compression(call, LULL_GZIP);
    TYPE(Payload) payload = zeros((size_t)request->response_size);
    TYPE(SimpleResponse) response = INIT(SIMPLE_RESPONSE);
    response.payload = &payload;
    STUB(unary_call_reply)(call, &response);
}

/* ---- Streams ---- */

static void fail_unless_waiting(lull_call *call, int r)
{
    if (r < 0 && r != -EAGAIN)
        lull_call_finish(call, LULL_INTERNAL, "%s", strerror(-r));
}

static void add_up(lull_call *call, void *arg)
{
    stream *self = arg;
    const TYPE(StreamingInputCallRequest) * request;
    int r;
    while ((r = STUB(streaming_input_call_recv_request)(call, &request, LULL_NOWAIT)) > 0) {
        self->received_bytes += request->payload ? (int64_t)request->payload->body.len : 0;
        if (!check_compressed(call, request->expect_compressed) ||
            !require(call, self->received_bytes <= INT32_MAX, "the sum is out of range"))
            return;
    }
    TYPE(StreamingInputCallResponse) response = INIT(STREAMING_INPUT_CALL_RESPONSE);
    response.aggregated_payload_size = (int32_t)self->received_bytes;
    if (r == 0)
        STUB(streaming_input_call_reply)(call, &response);
    fail_unless_waiting(call, r);
}

static void end_pause(void *call, int status)
{
    stream *self = lull_call_get_data(call, &stream_key);
    if (self && status == 0) {
        self->pause = PAUSE_OVER;
        lull_call_wake(call);
    }
    lull_call_unref(call);
}

static int pause_for(stream *self, lull_duration interval)
{
    lull_timer_cancel(self->timer);
    self->timer = NULL;
    self->pause = PAUSING;
    int r = lull_executor_schedule(lull_call_loop(self->call), interval, lull_ns(0), end_pause,
                                   lull_call_ref(self->call), &self->timer);
    if (r < 0)
        lull_call_unref(self->call);
    return r;
}

static int send_next(stream *self)
{
    const TYPE(ResponseParameters) *wanted = self->request->response_parameters[self->next];
    if (!check_size(self->call, wanted->size))
        return -ECANCELED;
    if (wanted->interval_us > 0 && self->pause == PAUSE_AHEAD)
        return pause_for(self, lull_ns(wanted->interval_us * INT64_C(1000)));
    if (self->pause == PAUSING)
        return -EAGAIN;

    TYPE(Payload) payload = zeros((size_t)wanted->size);
    TYPE(StreamingOutputCallResponse) response = INIT(STREAMING_OUTPUT_CALL_RESPONSE);
    response.payload = &payload;
    lull_call_compress_messages(self->call, is_true(wanted->compressed));
    int r = STUB(full_duplex_call_send_response)(self->call, &response, LULL_NOWAIT);
    if (r >= 0) {
        self->next++;
        self->pause = PAUSE_AHEAD;
    }
    return r;
}

static int take_next(stream *self)
{
    self->request = NULL;
    self->next = 0;
    int r = 0;
    if (self->is_duplex)
        r = STUB(full_duplex_call_recv_request)(self->call, &self->request, LULL_NOWAIT);
    if (r == 0)
        lull_call_finish(self->call, LULL_OK, NULL);
    if (r < 0)
        return r;
    return r > 0 && check_request(self->call, self->request->response_type,
                                  self->request->response_status)
               ? 0
               : -ECANCELED;
}

static void respond(lull_call *call, void *arg)
{
    stream *self = arg;
    int r = 0;
    while (r >= 0)
        r = self->request && self->next < self->request->n_response_parameters ? send_next(self)
                                                                               : take_next(self);
    fail_unless_waiting(call, r);
}

static void free_stream(lull_call *call, void *arg)
{
    stream *self = arg;
    lull_call_set_data(call, &stream_key, NULL);
    lull_timer_cancel(self->timer);
    free(self);
}

static void start_stream(stream initial, lull_call_fn *ready)
{
    stream *self = malloc(sizeof *self);
    if (!self)
        return;
    *self = initial;
    /* Any response may be asked for compressed, if the client accepts that. */
    lull_call_set_compression(self->call, LULL_GZIP);
    lull_call_compress_messages(self->call, false);
    if (lull_call_set_data(self->call, &stream_key, self) < 0 ||
        lull_call_watch(self->call,
                        LULL_OPTIONS(lull_watcher, .ready = ready, .closed = free_stream),
                        self) < 0)
        free_stream(self->call, self);
}

static void streaming_input_call(lull_call *call, void *arg)
{
    (void)arg;
    start_stream((stream){.call = call}, add_up);
}

static void streaming_output_call(lull_call *call, const TYPE(StreamingOutputCallRequest) * request,
                                  void *arg)
{
    (void)arg;
    if (check_request(call, request->response_type, request->response_status))
        start_stream((stream){.call = call, .request = request}, respond);
}

static void full_duplex_call(lull_call *call, void *arg)
{
    (void)arg;
    start_stream((stream){.call = call, .is_duplex = true}, respond);
}

int main(int argc, char **argv)
{
    static const STUB(handlers) handlers = {.empty_call = empty_call,
                                            .unary_call = unary_call,
                                            .streaming_input_call = streaming_input_call,
                                            .streaming_output_call = streaming_output_call,
                                            .full_duplex_call = full_duplex_call};
    flag flags[] = {{"port", getenv("PORT"), "the port, in place of $PORT"},
                    {"use_tls", "false", "whether to speak TLS"},
                    {"tls_cert_file", TEST_CREDENTIALS "server1.pem", "the certificate chain"},
                    {"tls_key_file", TEST_CREDENTIALS "server1.key", "its key"},
                    {0}};
    flags_parse(flags, argc, argv);
    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%d", flag_number("port"));

    lull_tls *tls = NULL;
    lull_server *server = NULL;
    int r = 0;
    if (flag_is_set("use_tls"))
        r = lull_tls_new_server(&tls, LULL_OPTIONS(lull_tls_options,
                                                   .certificate_file = flag_text("tls_cert_file"),
                                                   .key_file = flag_text("tls_key_file")));
    if (r >= 0)
        r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = lull_server_add_interceptor(
            server, LULL_OPTIONS(lull_interceptor, .begin = echo_metadata), NULL);
    if (r >= 0)
        r = STUB(serve)(server, &handlers, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_listen(server, address, tls);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    lull_tls_unref(tls);
    return r < 0;
}
