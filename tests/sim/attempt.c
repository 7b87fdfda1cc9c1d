/* The plain client's streams. It sends a deadline, and leaves it to the server to enforce. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/plain.h"
#include "tests/sim/world.h"

enum { PREFIX_BYTES = 5 };

void attempt_add(plain_link *link, record *call)
{
    attempt *try = malloc(sizeof *try);
    EXPECT(try, "out of memory");
    *try = (attempt){.link = link, .call = call, .status = LULL_PENDING};
    call->caller = (party){.record = call};
    call->socket = link->socket;
    if (call->plan->kind & LULL_CLIENT_STREAMING || call->id % 4 == 0)
        try->next_send_at = lull__now() + call->plan->requests.first_after;
    lull__list_append(&link->attempts, &try->in_link);
    plain_move_soon(link, lull__now());
}

static void discard(attempt *try)
{
    if (try->id)
        nghttp2_session_set_stream_user_data(try->link->session, try->id, NULL);
    lull__list_remove(&try->in_link);
    free(try->output);
    free(try->input);
    free(try);
}

void attempt_end(attempt *try, bool is_unseen, const char *why)
{
    record *call = try->call;
    client *caller = try->link->owner;
    bool has_status = try->is_whole && try->status != LULL_PENDING;
    lull_code code = has_status ? try->status : LULL_UNAVAILABLE;
    EXPECT(!has_status || !try->input_size, "call %zu: trailers came inside a message", call->id);
    EXPECT(!is_unseen || !try->is_answered, "call %zu was answered, then refused", call->id);
    discard(try);
    if (is_unseen) {
        trace("call %zu is tried again: %s", call->id, why);
        plain_place_call(caller, call, true);
    } else {
        ledger_end_call(call, code, why);
    }
}

void attempt_give_up(attempt *try, lull_code code)
{
    record *call = try->call;
    if (try->id)
        MUST(nghttp2_submit_rst_stream(try->link->session, 0, try->id, NGHTTP2_CANCEL));
    plain_move_soon(try->link, lull__now());
    discard(try);
    ledger_end_call(call, code, "");
}

/* ---- Requests ---- */

static void pack_next(attempt *try)
{
    payload message = party_next_message(&try->call->caller);
    size_t size = protobuf_c_message_get_packed_size(&message.base);
    try->output = realloc(try->output, PREFIX_BYTES + size);
    EXPECT(try->output, "out of memory");
    try->output[0] = 0;
    for (int i = 0; i < 4; i++)
        try->output[4 - i] = (uint8_t)(size >> 8 * i);
    try->output_size =
        PREFIX_BYTES + protobuf_c_message_pack(&message.base, try->output + PREFIX_BYTES);
    try->output_sent = 0;
    try->next_send_at = lull__now() + try->call->plan->requests.gap;
}

static ssize_t read_requests(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t most,
                             uint32_t *flags, nghttp2_data_source *source, void *arg)
{
    (void)source, (void)arg;
    attempt *try = nghttp2_session_get_stream_user_data(session, id);
    if (!try)
        return NGHTTP2_ERR_DEFERRED;
    party *end = &try->call->caller;
    size_t count = party_output(end)->count;
    if (try->output_sent == try->output_size && end->sent < count) {
        if (lull__now() < try->next_send_at) {
            plain_move_soon(try->link, try->next_send_at);
            return NGHTTP2_ERR_DEFERRED;
        }
        pack_next(try);
    }
    size_t size = LULL__MIN(most, try->output_size - try->output_sent);
    if (size)
        memcpy(buffer, try->output + try->output_sent, size);
    try->output_sent += size;
    if (try->output_sent == try->output_size && end->sent == count)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)size;
}

static nghttp2_nv field(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static void submit(attempt *try)
{
    const record *call = try->call;
    char id[24], timeout[24];
    snprintf(id, sizeof id, "%zu", call->id);
    snprintf(timeout, sizeof timeout, "%ldu", (long)(call->plan->timeout / 1000 + 1));
    const nghttp2_nv fields[] = {
        field(":method", "POST"),   field(":scheme", "http"),
        field(":authority", "sim"), field(":path", ledger_method(call)->path),
        field("te", "trailers"),    field("content-type", "application/grpc"),
        field(CALL_ID_KEY, id),     field("grpc-timeout", timeout),
    };
    size_t count = LULL__COUNT(fields) - !call->plan->timeout;
    nghttp2_data_provider requests = {.read_callback = read_requests};
    try->id = nghttp2_submit_request(try->link->session, NULL, fields, count, &requests, try);
    MUST(try->id);
}

void attempt_proceed(attempt *try)
{
    plain_link *link = try->link;
    if (link->is_leaving && !try->was_sent)
        attempt_end(try, true, "the server is leaving");
    else if (try->id)
        nghttp2_session_resume_data(link->session, try->id);
    else if (link->has_settings || link->owner->plan->is_eager)
        submit(try);
}

static int before_frame(nghttp2_session *session, const nghttp2_frame *frame, void *arg)
{
    (void)arg;
    attempt *try = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (try && frame->hd.type == NGHTTP2_HEADERS)
        try->was_sent = true;
    return 0;
}

/* ---- Responses ---- */

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *arg)
{
    (void)name_size, (void)value_size, (void)flags, (void)arg;
    attempt *try = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!try)
        return 0;
    try->is_answered = true;
    if (strcmp((const char *)name, "grpc-status") == 0)
        try->status = (lull_code)strtol((const char *)value, NULL, 10);
    return 0;
}

static size_t whole_size(const attempt *try)
{
    size_t size = 0;
    for (size_t i = 1; try->input_size >= PREFIX_BYTES && i < PREFIX_BYTES; i++)
        size = size << 8 | try->input[i];
    return PREFIX_BYTES + size;
}

static void take_response(attempt *try)
{
    ProtobufCMessage *message =
        protobuf_c_message_unpack(ledger_method(try->call)->response, NULL,
                                  try->input_size - PREFIX_BYTES, try->input + PREFIX_BYTES);
    party_take_message(&try->call->caller, (const payload *)message);
    protobuf_c_message_free_unpacked(message, NULL);
    try->input_size = 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t size, void *arg)
{
    (void)flags, (void)arg;
    attempt *try = nghttp2_session_get_stream_user_data(session, id);
    while (try && size) {
        size_t whole = whole_size(try), piece = LULL__MIN(size, whole - try->input_size);
        if (try->input_size == 0 || try->input_size == PREFIX_BYTES)
            try->input = realloc(try->input, whole);
        EXPECT(try->input, "out of memory");
        memcpy(try->input + try->input_size, bytes, piece);
        try->input_size += piece;
        bytes += piece;
        size -= piece;
        if (try->input_size == whole_size(try))
            take_response(try);
    }
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t error, void *arg)
{
    (void)arg;
    attempt *try = nghttp2_session_get_stream_user_data(session, id);
    if (try)
        attempt_end(try, error == NGHTTP2_REFUSED_STREAM, nghttp2_http2_strerror(error));
    return 0;
}

void attempt_set_callbacks(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_before_frame_send_callback(callbacks, before_frame);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
}
