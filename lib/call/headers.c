/* Reading the peer's headers and trailers, as gRPC's PROTOCOL-HTTP2 describes them. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "call/state.h"
#include "wire/compression.h"
#include "wire/status.h"
#include "wire/timeout.h"

enum { HTTP_OK = 200, MAX_PUSHBACK_DIGITS = 9 };

#define EQUALS(text, size, literal) \
    ((size) == sizeof(literal) - 1 && memcmp(text, literal, sizeof(literal) - 1) == 0)
#define IS(literal) EQUALS(header->name, header->name_size, literal)

static void read_content_type(lull__incoming *incoming, const lull__h2_header *header)
{
    static const char grpc[] = "application/grpc";
    const size_t size = sizeof grpc - 1;
    if (EQUALS(header->value, header->value_size, grpc)) {
        incoming->is_grpc = true;
    } else if (strncasecmp(header->value, grpc, size) == 0) {
        const char *rest = header->value + size;
        incoming->is_grpc = !*rest || *rest == '+' || *rest == ';';
        incoming->is_foreign = *rest == '+' && strncasecmp(rest, "+proto", strlen("+proto")) != 0;
    }
}

static void read_encoding(lull_call *call, const lull__h2_header *header)
{
    int compression = lull__compression_parse(header->value, header->value_size);
    if (compression >= 0) {
        call->compression_in = (lull_compression)compression;
        return;
    }
    call->incoming.has_unknown_encoding = true;
    lull__call_complain(call, call->is_client ? LULL_INTERNAL : LULL_UNIMPLEMENTED,
                        "the grpc-encoding \"%.64s\" is none of " LULL__ACCEPTED_ENCODINGS,
                        header->value);
}

static void read_timeout(lull_call *call, const lull__h2_header *header)
{
    lull__time span = lull__timeout_parse(header->value, header->value_size);
    if (span < 0)
        lull__call_complain(call, LULL_INTERNAL, "bad grpc-timeout \"%.64s\"", header->value);
    else
        call->deadline = lull__after(lull__loop_now(call->loop), span);
}

static void read_path(lull_call *call, const lull__h2_header *header)
{
    if (!call->owner->route(call, header->value, header->value_size))
        lull__call_complain(call, LULL_UNIMPLEMENTED, "there is no method %.200s", header->value);
}

/* gRFC A6: anything but a number of milliseconds means "do not retry". */
static void read_pushback(lull__attempt *attempt, const lull__h2_header *header)
{
    size_t digits = strspn(header->value, "0123456789");
    bool is_number = digits && digits == header->value_size && digits <= MAX_PUSHBACK_DIGITS;
    attempt->pushback = is_number ? LULL__PUSHBACK_WAIT : LULL__PUSHBACK_STOP;
    attempt->wait = is_number ? LULL__MS(strtol(header->value, NULL, 10)) : 0;
}

/* The next two say whether the header was the protocol's own, rather than metadata. */
static bool read_request_header(lull_call *call, const lull__h2_header *header)
{
    if (IS(":path"))
        read_path(call, header);
    else if (IS(":method"))
        call->incoming.is_post = EQUALS(header->value, header->value_size, "POST");
    else if (IS("grpc-timeout"))
        read_timeout(call, header);
    else if (IS("grpc-accept-encoding"))
        call->accepted_compressions |=
            lull__compression_parse_list(header->value, header->value_size);
    else
        return header->name[0] == ':' || IS("te");
    return true;
}

static bool read_response_header(lull_call *call, const lull__h2_header *header, bool last)
{
    lull__incoming *incoming = &call->incoming;
    if (IS(":status")) {
        incoming->http_status = (int)strtol(header->value, NULL, 10);
    } else if (IS("grpc-status")) {
        incoming->has_code = last;
        incoming->code = lull__status_parse_code(header->value, header->value_size);
        if (incoming->code == LULL_UNKNOWN && !incoming->message && strcmp(header->value, "2") != 0)
            incoming->message = "the grpc-status is no known code";
    } else if (IS("grpc-message")) {
        lull__call_lock(call);
        incoming->message =
            lull__status_decode_message(header->value, header->value_size, &call->arena);
        lull__call_unlock(call);
    } else if (IS("grpc-retry-pushback-ms")) {
        read_pushback(&incoming->attempt, header);
        return false;
    } else {
        return IS("grpc-accept-encoding");
    }
    return true;
}

static void read_metadata(lull_call *call, const lull__h2_header *header)
{
    lull__call_lock(call);
    int r = lull__metadata_receive(&call->incoming.meta, &call->arena, header->name,
                                   header->name_size, header->value, header->value_size);
    lull__call_unlock(call);
    if (r == -ENOMEM)
        lull__call_complain(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
    else if (r < 0)
        lull__call_complain(call, LULL_INTERNAL, "the metadata %.64s is not base64", header->name);
}

void lull__call_on_header(lull__h2_stream *stream, const lull__h2_header *header, bool last)
{
    lull_call *call = lull__call_of(stream);
    if (call->is_client ? read_response_header(call, header, last)
                        : call->headers_received || read_request_header(call, header))
        return;
    if (IS("content-type"))
        read_content_type(&call->incoming, header);
    else if (!IS("grpc-encoding"))
        read_metadata(call, header);
    else if (!call->headers_received)
        read_encoding(call, header);
}

static void accept_headers(lull_call *call)
{
    call->headers_received = true;
    lull__call_lock(call);
    call->meta_in[LULL_HEADERS] = call->incoming.meta;
    if (call->is_client) {
        lull__call_notify(call);
    } else {
        lull__room_account(call);
        lull__call_kick(call);
    }
    lull__call_unlock(call);
    call->incoming.meta = (lull__metadata){0};
}

/* A client that does not speak gRPC would take HTTP's 200 for a success. */
static void check_request(lull_call *call)
{
    lull__incoming *incoming = &call->incoming;
    if (!incoming->is_post) {
        incoming->http_refusal = "405";
        lull__call_complain(call, LULL_INTERNAL, "gRPC needs the HTTP method POST");
    } else if (!incoming->is_grpc || (incoming->is_foreign && call->method.request)) {
        incoming->http_refusal = "415";
        lull__call_complain(call, LULL_INTERNAL, "the content-type is not application/grpc");
    } else if (!lull__account_admits(&call->connection->account, call->arena.size)) {
        lull__call_complain(call, LULL_RESOURCE_EXHAUSTED, "the server has no room for a call");
    }
}

static void check_response(lull_call *call, bool last)
{
    lull__incoming *incoming = &call->incoming;
    if (incoming->http_status < HTTP_OK) { /* an interim response: RFC 9113 section 8.1 */
        incoming->meta = (lull__metadata){0};
    } else if (incoming->has_code) { /* trailers only */
        return;
    } else if (incoming->http_status != HTTP_OK || !incoming->is_grpc) {
        lull__call_complain(call, lull__status_from_http(incoming->http_status),
                            "%s did not answer in gRPC: HTTP status %d%s",
                            call->connection->peer->address, incoming->http_status,
                            incoming->is_grpc ? "" : ", with another content-type");
    } else if (!last) {
        lull__request_forget_sent(call);
        accept_headers(call);
    }
}

void lull__call_on_headers_done(lull__h2_stream *stream, bool oversized, bool last)
{
    lull_call *call = lull__call_of(stream);
    if (oversized)
        lull__call_complain(call, LULL_RESOURCE_EXHAUSTED,
                            "the metadata is over the limit of %zu bytes",
                            call->connection->config->h2.max_header_bytes);
    call->incoming.has_trailers = last;
    if (call->headers_received)
        return;
    if (call->is_client) {
        check_response(call, last);
        return;
    }
    if (!oversized)
        check_request(call);
    accept_headers(call);
}
