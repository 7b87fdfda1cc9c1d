/* A server's side of a stream: its headers, its status, and how it is cut.
 * Headers that are sealed, and trailers once there is an outcome, are read without the lock. */
#include <stdio.h>

#include "call/fields.h"
#include "call/state.h"
#include "wire/compression.h"
#include "wire/status.h"

static void add_opening(lull__fields *fields, const lull_call *call)
{
    const char *refusal = call->incoming.http_refusal;
    lull__fields_add(fields, ":status", refusal ? refusal : "200", LULL__H2_STATIC);
    lull__fields_add(fields, "content-type", "application/grpc", LULL__H2_STATIC);
    if (refusal && !call->incoming.is_post)
        lull__fields_add(fields, "allow", "POST", LULL__H2_STATIC);
    if (call->compression_in || call->incoming.has_unknown_encoding)
        lull__fields_add(fields, "grpc-accept-encoding", LULL__ACCEPTED_ENCODINGS, LULL__H2_STATIC);
}

static int send_headers(lull_call *call)
{
    const lull__metadata *meta = &call->meta_out[LULL_HEADERS];
    lull__fields fields;
    int r = lull__fields_init(&fields, meta);
    if (r < 0)
        return r;
    add_opening(&fields, call);
    if (call->compression_out)
        lull__fields_add(&fields, "grpc-encoding", lull__compression_name(call->compression_out),
                         LULL__H2_STATIC);
    lull__fields_add_meta(&fields, meta);
    r = lull__h2_stream_respond(&call->stream, fields.items, fields.count);
    lull__arena_clear(&fields.arena);
    call->headers_sent = true;
    return r;
}

static int add_details(lull__fields *fields, lull_code code, const char *message,
                       lull_bytes details)
{
    lull_bytes status;
    int r = lull__status_pack(code, message, details, &fields->arena, &status);
    if (r < 0)
        return r;
    lull__metadata meta = {0};
    lull__reason reason;
    lull_meta entry = {"grpc-status-details-bin", status.data, status.size};
    r = lull__metadata_add(&meta, &fields->arena, &entry, &reason);
    lull__fields_add_meta(fields, &meta);
    return r;
}

static int add_status(lull__fields *fields, lull_call *call)
{
    bool is_cut = lull__call_cut_by(call);
    lull_code code = is_cut ? call->cut_code : lull_call_code(call);
    const char *message = is_cut ? call->cut_message : call->message;
    lull__fields_add(fields, "grpc-status", lull__status_format_code(code), LULL__H2_STATIC);
    if (*message) {
        const char *encoded = lull__status_encode_message(message, &fields->arena);
        if (!encoded)
            return -ENOMEM;
        lull__fields_add(fields, "grpc-message", encoded, LULL__H2_VOLATILE);
    }
    lull__fields_add_meta(fields, &call->meta_out[LULL_TRAILERS]);
    bool has_details = call->details.size && code != LULL_OK && !is_cut;
    return has_details ? add_details(fields, code, message, call->details) : 0;
}

/* A status that cannot be sent makes this a call that the server lost. */
static void give_up(lull_call *call)
{
    call->blocked_on = "the server ran out of memory";
    lull__call_lock(call);
    lull__call_cut(call, LULL__CUT_BY_US, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
    lull__call_unlock(call);
    lull__call_reset(call, LULL__H2_INTERNAL_ERROR);
}

void lull__call_on_trailers_due(lull__h2_stream *stream)
{
    lull_call *call = lull__call_of(stream);
    lull__fields fields;
    int r = lull__fields_init(&fields, &call->meta_out[LULL_TRAILERS]);
    if (r >= 0 && !call->headers_sent)
        add_opening(&fields, call);
    if (r >= 0)
        r = add_status(&fields, call);
    if (r >= 0)
        r = lull__h2_stream_finish(stream, fields.items, fields.count);
    lull__arena_clear(&fields.arena);
    call->status_sent = true;
    if (r < 0)
        give_up(call);
}

/* Trailers inside a message would make a cut stream look malformed, or worse, whole. */
static void send_cut(lull_call *call)
{
    const lull__h2_stream *stream = &call->stream;
    if (lull__call_cut_by(call) == LULL__CUT_BY_US && !call->reached_handler && !call->headers_sent)
        lull__call_reset(call, LULL__H2_REFUSED_STREAM);
    else if (!stream->offset || lull__frame_is_boundary(stream->queue.first, stream->offset))
        lull__call_on_trailers_due(&call->stream);
    else
        lull__call_reset(call, LULL__H2_CANCEL);
}

void lull__response_send(lull_call *call, bool headers_due)
{
    if (call->status_sent)
        return;
    if (lull__call_cut_by(call))
        send_cut(call);
    else if (headers_due && !call->headers_sent && send_headers(call) < 0)
        give_up(call);
    else
        lull__h2_stream_push(&call->stream);
}

/* Under the lock. */
static const char *obstacle(const lull_call *call)
{
    if (!lull__call_is_pending(call) || call->sender_starved)
        return "the client had not read the response";
    if (!call->is_started)
        return "the request was not complete";
    if (!call->reached_handler)
        return "it was waiting for a worker";
    return call->input_closed ? "the handler had not answered" : "the stream was still open";
}

static void cut_off(lull_call *call, const char *why)
{
    lull__call_lock(call);
    if (!call->blocked_on)
        call->blocked_on = obstacle(call);
    lull__call_cut(call, LULL__CUT_BY_US, LULL_UNAVAILABLE, lull__call_keep(call, why));
    lull__call_unlock(call);
}

/* A status that is on its way may yet arrive. */
void lull__response_cut_off(lull_call *call, const char *why)
{
    if (!call->status_sent && !call->stream_closed)
        cut_off(call, why);
}

void lull__response_conclude(lull_call *call)
{
    if (call->ending == LULL__H2_ENDED)
        return;
    /* A client that broke the rules is owed nothing for a call that never ran. */
    bool is_owed =
        call->reached_handler || lull__h2_condition(call->connection->h2) != LULL__H2_BROKEN;
    if (call->ending == LULL__H2_LOST && call->connection->closed_by_us && is_owed) {
        cut_off(call, lull__connection_failure(call->connection));
        return;
    }
    const char *why = call->ending == LULL__H2_RESET  ? "the client cancelled the call"
                      : call->ending == LULL__H2_LOST ? "the client went away"
                                                      : "the client broke the rules of HTTP/2";
    lull__call_lock(call);
    lull__call_cut(call, LULL__CUT_BY_PEER, LULL_CANCELLED, why);
    lull__call_unlock(call);
}
