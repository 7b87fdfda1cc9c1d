/* The cases of gRPC's interoperability tests, in blocking style. Their sizes are given there. */
#include "cases.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../flags.h"
#include "common.h"

#define EXPECT(condition) \
    ((condition) ? (void)0 : errx(1, "line %d: not so: %s", __LINE__, #condition))

enum { LARGE_REQUEST_BYTES = 271828, LARGE_RESPONSE_BYTES = 314159, ROUNDS = 4 };
static const size_t request_sizes[ROUNDS] = {27182, 8, 1828, 45904};
static const int32_t response_sizes[ROUNDS] = {31415, 9, 2653, 58979};

static TYPE(BoolValue) yes = INIT(BOOL_VALUE), no = INIT(BOOL_VALUE);
static const TYPE(Empty) empty = INIT(EMPTY);
static const lull_call_options gzip = {sizeof gzip, .compression = LULL_GZIP};

static TYPE(BoolValue) * boolean(bool value)
{
    yes.value = true;
    return value ? &yes : &no;
}

/* ---- Outcomes ---- */

static void expect_code(lull_call *call, lull_code code)
{
    EXPECT(lull_call_wait(call) == 0);
    if (lull_call_code(call) != code)
        errx(1, "%s ended with %s, not %s: %s", lull_call_method(call),
             lull_code_name(lull_call_code(call)), lull_code_name(code), lull_call_message(call));
}

static void conclude(lull_call *call, lull_code code)
{
    expect_code(call, code);
    lull_call_unref(call);
}

static void expect_zeros(const TYPE(Payload) * payload, int32_t size)
{
    EXPECT(payload && payload->body.len == (size_t)size);
    EXPECT(memcmp(payload->body.data, zeros(0).body.data, payload->body.len) == 0);
}

static void conclude_large(lull_call *call)
{
    expect_code(call, LULL_OK);
    expect_zeros(STUB(unary_call_response)(call)->payload, LARGE_RESPONSE_BYTES);
    lull_call_unref(call);
}

static void expect_response(lull_call *call, int32_t size)
{
    const TYPE(StreamingOutputCallResponse) * response;
    int r = STUB(full_duplex_call_recv_response)(call, &response, LULL_WAIT);
    if (r < 0)
        expect_code(call, LULL_OK);
    EXPECT(r == 1);
    expect_zeros(response->payload, size);
}

static void conclude_stream(lull_call *call)
{
    const TYPE(StreamingOutputCallResponse) * response;
    int r = STUB(full_duplex_call_recv_response)(call, &response, LULL_WAIT);
    conclude(call, LULL_OK);
    EXPECT(r == 0);
}

static void conclude_upload(lull_call *call, int32_t size)
{
    lull_call_close_send(call);
    expect_code(call, LULL_OK);
    EXPECT(STUB(streaming_input_call_response)(call)->aggregated_payload_size == size);
    lull_call_unref(call);
}

/* ---- Requests. A send may find the call over, which its outcome then shows. ---- */

static lull_call *start(lull_channel *channel, const lull_method *method, const void *request,
                        const lull_call_options *options)
{
    lull_call *call;
    EXPECT(lull_channel_start(channel, method, request, options, &call) == 0);
    return call;
}

static lull_call *start_large(lull_channel *channel, TYPE(BoolValue) * expect_compressed,
                              TYPE(BoolValue) * response_compressed,
                              const lull_call_options *options)
{
    TYPE(Payload) payload = zeros(LARGE_REQUEST_BYTES);
    TYPE(SimpleRequest) request = INIT(SIMPLE_REQUEST);
    request.payload = &payload;
    request.response_size = LARGE_RESPONSE_BYTES;
    request.expect_compressed = expect_compressed;
    request.response_compressed = response_compressed;
    return start(channel, STUB(unary_call_method), &request, options);
}

static lull_call *start_upload(lull_channel *channel, const lull_call_options *options)
{
    return start(channel, STUB(streaming_input_call_method), NULL, options);
}

static lull_call *start_duplex(lull_channel *channel, const lull_call_options *options)
{
    return start(channel, STUB(full_duplex_call_method), NULL, options);
}

/* `compressed` may be NULL. */
static lull_call *start_download(lull_channel *channel, const int32_t *sizes,
                                 const bool *compressed, size_t count)
{
    TYPE(ResponseParameters) wanted[ROUNDS], *list[ROUNDS];
    for (size_t i = 0; i < count; i++) {
        wanted[i] = (TYPE(ResponseParameters))INIT(RESPONSE_PARAMETERS);
        wanted[i].size = sizes[i];
        wanted[i].compressed = compressed ? boolean(compressed[i]) : NULL;
        list[i] = &wanted[i];
    }
    TYPE(StreamingOutputCallRequest) request = INIT(STREAMING_OUTPUT_CALL_REQUEST);
    request.response_parameters = list;
    request.n_response_parameters = count;
    return start(channel, STUB(streaming_output_call_method), &request, NULL);
}

static void upload(lull_call *call, size_t size, TYPE(BoolValue) * expect_compressed)
{
    TYPE(Payload) payload = zeros(size);
    TYPE(StreamingInputCallRequest) request = INIT(STREAMING_INPUT_CALL_REQUEST);
    request.payload = &payload;
    request.expect_compressed = expect_compressed;
    STUB(streaming_input_call_send_request)(call, &request, LULL_WAIT);
}

/* With a `response_size` of 0, it asks for no response. */
static void ping(lull_call *call, size_t size, int32_t response_size)
{
    TYPE(Payload) payload = zeros(size);
    TYPE(ResponseParameters) wanted = INIT(RESPONSE_PARAMETERS), *list = &wanted;
    TYPE(StreamingOutputCallRequest) request = INIT(STREAMING_OUTPUT_CALL_REQUEST);
    wanted.size = response_size;
    request.payload = &payload;
    request.response_parameters = &list;
    request.n_response_parameters = response_size > 0;
    STUB(full_duplex_call_send_request)(call, &request, LULL_WAIT);
    if (response_size > 0)
        expect_response(call, response_size);
}

/* ---- Unary calls ---- */

static void empty_unary(lull_channel *channel)
{
    lull_call *call;
    EXPECT(STUB(empty_call_wait)(channel, &empty, NULL, &call) == 0);
    expect_code(call, LULL_OK);
    EXPECT(protobuf_c_message_get_packed_size(&STUB(empty_call_response)(call)->base) == 0);
    lull_call_unref(call);
}

static void large_unary(lull_channel *channel)
{
    conclude_large(start_large(channel, NULL, NULL, NULL));
}

static void client_compressed_unary(lull_channel *channel)
{
    conclude(start_large(channel, boolean(true), NULL, NULL), LULL_INVALID_ARGUMENT);
    conclude_large(start_large(channel, boolean(true), NULL, &gzip));
    conclude_large(start_large(channel, boolean(false), NULL, NULL));
}

static void server_compressed_unary(lull_channel *channel)
{
    for (int compressed = 1; compressed >= 0; compressed--) {
        lull_call *call = start_large(channel, NULL, boolean(compressed), NULL);
        expect_code(call, LULL_OK);
        EXPECT(lull_call_was_compressed(call) == compressed);
        conclude_large(call);
    }
}

static void unimplemented_method(lull_channel *channel)
{
    conclude(start(channel, STUB(unimplemented_call_method), &empty, NULL), LULL_UNIMPLEMENTED);
}

static void unimplemented_service(lull_channel *channel)
{
    conclude(
        start(channel, grpc_testing_unimplemented_service_unimplemented_call_method, &empty, NULL),
        LULL_UNIMPLEMENTED);
}

/* ---- Streams ---- */

static void client_streaming(lull_channel *channel)
{
    lull_call *call = start_upload(channel, NULL);
    for (size_t i = 0; i < ROUNDS; i++)
        upload(call, request_sizes[i], NULL);
    conclude_upload(call, 74922);
}

static void client_compressed_streaming(lull_channel *channel)
{
    lull_call *call = start_upload(channel, NULL);
    upload(call, 27182, boolean(true));
    lull_call_close_send(call);
    conclude(call, LULL_INVALID_ARGUMENT);

    call = start_upload(channel, &gzip);
    upload(call, 27182, boolean(true));
    lull_call_compress_messages(call, false);
    upload(call, 45904, boolean(false));
    conclude_upload(call, 73086);
}

static void server_streaming(lull_channel *channel)
{
    lull_call *call = start_download(channel, response_sizes, NULL, ROUNDS);
    for (size_t i = 0; i < ROUNDS; i++)
        expect_response(call, response_sizes[i]);
    conclude_stream(call);
}

static void server_compressed_streaming(lull_channel *channel)
{
    const int32_t sizes[] = {31415, 92653};
    const bool compressed[] = {true, false};
    lull_call *call = start_download(channel, sizes, compressed, 2);
    for (size_t i = 0; i < 2; i++) {
        expect_response(call, sizes[i]);
        EXPECT(lull_call_was_compressed(call) == compressed[i]);
    }
    conclude_stream(call);
}

static void ping_pong(lull_channel *channel)
{
    lull_call *call = start_duplex(channel, NULL);
    for (size_t i = 0; i < ROUNDS; i++)
        ping(call, request_sizes[i], response_sizes[i]);
    lull_call_close_send(call);
    conclude_stream(call);
}

static void empty_stream(lull_channel *channel)
{
    lull_call *call = start_duplex(channel, NULL);
    lull_call_close_send(call);
    conclude_stream(call);
}

/* ---- Metadata and status ---- */

static const lull_meta echoed[] = {
    [LULL_HEADERS] = {ECHO_INITIAL, "test_initial_metadata_value", 27},
    [LULL_TRAILERS] = {ECHO_TRAILING, "\xab\xab\xab", 3},
};

static void conclude_echo(lull_call *call)
{
    expect_code(call, LULL_OK);
    for (lull_section section = LULL_HEADERS; section <= LULL_TRAILERS; section++) {
        size_t size;
        const char *value = lull_call_get_meta(call, section, echoed[section].key, 0, &size);
        EXPECT(value && size == echoed[section].size);
        EXPECT(memcmp(value, echoed[section].value, size) == 0);
    }
    lull_call_unref(call);
}

static void custom_metadata(lull_channel *channel)
{
    const lull_call_options options = {sizeof options, .meta = echoed, .n_meta = 2};
    lull_call *call = start_large(channel, NULL, NULL, &options);
    conclude_large(lull_call_ref(call));
    conclude_echo(call);

    call = start_duplex(channel, &options);
    ping(call, LARGE_REQUEST_BYTES, LARGE_RESPONSE_BYTES);
    lull_call_close_send(call);
    conclude_echo(call);
}

static void echo_status(lull_channel *channel, const char *message, lull_method_kind kind)
{
    TYPE(EchoStatus) status = INIT(ECHO_STATUS);
    TYPE(SimpleRequest) single = INIT(SIMPLE_REQUEST);
    TYPE(StreamingOutputCallRequest) streamed = INIT(STREAMING_OUTPUT_CALL_REQUEST);
    status.code = LULL_UNKNOWN;
    status.message = (char *)message;
    single.response_status = streamed.response_status = &status;

    lull_call *call = kind == LULL_UNARY ? start(channel, STUB(unary_call_method), &single, NULL)
                                         : start_duplex(channel, NULL);
    if (kind != LULL_UNARY) {
        STUB(full_duplex_call_send_request)(call, &streamed, LULL_WAIT);
        lull_call_close_send(call);
    }
    expect_code(call, LULL_UNKNOWN);
    EXPECT(strcmp(lull_call_message(call), message) == 0);
    lull_call_unref(call);
}

static void status_code_and_message(lull_channel *channel)
{
    echo_status(channel, "test status message", LULL_UNARY);
    echo_status(channel, "test status message", LULL_BIDI_STREAMING);
}

static void special_status_message(lull_channel *channel)
{
    echo_status(channel, "\t\ntest with whitespace\r\nand Unicode BMP ☺ and non-BMP 😈\t\n",
                LULL_UNARY);
}

/* ---- Cancellation and deadlines ---- */

static void cancel_after_begin(lull_channel *channel)
{
    lull_call *call = start_upload(channel, NULL);
    lull_call_cancel(call);
    conclude(call, LULL_CANCELLED);
}

static void cancel_after_first_response(lull_channel *channel)
{
    lull_call *call = start_duplex(channel, NULL);
    ping(call, request_sizes[0], response_sizes[0]);
    lull_call_cancel(call);
    conclude(call, LULL_CANCELLED);
}

static void timeout_on_sleeping_server(lull_channel *channel)
{
    lull_call *call = start_duplex(channel, LULL_OPTIONS(lull_call_options, .timeout = lull_ms(1)));
    ping(call, request_sizes[0], 0);
    conclude(call, LULL_DEADLINE_EXCEEDED);
}

/* ---- Many calls ---- */

static void concurrent_large_unary(lull_channel *channel)
{
    size_t count = (size_t)flag_number("concurrent_calls");
    lull_call **calls = calloc(count, sizeof(void *));
    EXPECT(calls);
    for (size_t i = 0; i < count; i++)
        calls[i] = start_large(channel, NULL, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        conclude_large(calls[i]);
    free(calls);
}

static void rpc_soak(lull_channel *channel)
{
    for (int left = flag_number("soak_iterations"); left > 0; left--)
        large_unary(channel);
}

static void channel_soak(lull_channel *channel)
{
    (void)channel;
    for (int left = flag_number("soak_iterations"); left > 0; left--) {
        lull_channel *fresh = open_channel();
        large_unary(fresh);
        close_channel(fresh);
    }
}

static void long_lived_channel(lull_channel *channel)
{
    for (int left = flag_number("soak_iterations"); left > 0; left--) {
        large_unary(channel);
        if (left > 1)
            sleep((unsigned)flag_number("iteration_interval"));
    }
}

/* clang-format off */
#define CASE(name) {#name, name}
const test_case test_cases[] = {
    CASE(empty_unary), CASE(large_unary),
    CASE(client_compressed_unary), CASE(server_compressed_unary),
    CASE(client_streaming), CASE(client_compressed_streaming),
    CASE(server_streaming), CASE(server_compressed_streaming),
    CASE(ping_pong), CASE(empty_stream), CASE(custom_metadata),
    CASE(status_code_and_message), CASE(special_status_message),
    CASE(unimplemented_method), CASE(unimplemented_service),
    CASE(cancel_after_begin), CASE(cancel_after_first_response), CASE(timeout_on_sleeping_server),
    CASE(concurrent_large_unary), CASE(rpc_soak), CASE(channel_soak), CASE(long_lived_channel),
    {0},
};
