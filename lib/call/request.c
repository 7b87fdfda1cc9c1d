/* A client's side of a stream: making a call, sending it, and what each try came to. */
#include <stdio.h>

#include "base/options.h"
#include "call/fields.h"
#include "call/state.h"
#include "wire/compression.h"
#include "wire/status.h"
#include "wire/timeout.h"

static bool is_path(const char *path)
{
    if (!path || *path != '/')
        return false;
    while (*path > ' ' && *path < 0x7f)
        path++;
    return !*path;
}

static int take_options(lull_call *call, const lull_call_options *options)
{
    if ((unsigned)options->compression > LULL_DEFLATE || (options->n_meta && !options->meta))
        return -EINVAL;
    call->compression_out = options->compression;
    if (options->timeout.ns)
        call->deadline = lull__after(lull__now(), options->timeout.ns);
    for (size_t i = 0; i < options->n_meta; i++) {
        const lull_meta *entry = &options->meta[i];
        int r = lull_call_add_meta(call, LULL_HEADERS, entry->key, entry->value, entry->size);
        if (r < 0)
            return r;
    }
    if (!options->watcher)
        return 0;
    call->is_watched = call->ready_due = true;
    call->watcher_arg = options->watcher_arg;
    call->holds++;
    return lull__options_read(&call->watcher, sizeof call->watcher, options->watcher);
}

static int take_request(lull_call *call, const ProtobufCMessage *request, const lull_bytes *bytes)
{
    bool is_given = request || bytes;
    if (is_given == lull__call_sends_stream(call) || (bytes && bytes->size && !bytes->data))
        return -EINVAL;
    if (!is_given)
        return 0;
    lull__block *block = NULL;
    int r = lull__call_frame(call, request, bytes, call->compression_out, &block);
    if (r >= 0)
        lull__queue_push(&call->outbox, block);
    call->output_closed = true;
    return r;
}

int lull__call_new_request(lull_call **ret, size_t size, const lull__call_owner *owner,
                           lull_executor *loop, const lull_method *method,
                           const ProtobufCMessage *request, const lull_bytes *bytes,
                           const lull_call_options *options)
{
    if (!method || !is_path(method->path) || (unsigned)method->kind > LULL_BIDI_STREAMING)
        return -EINVAL;
    lull_call *call = lull__call_new(size, owner, loop);
    if (!call)
        return -ENOMEM;
    call->is_queued = true; /* by lull__call_launch() */
    call->stream.keeps_sent = true;
    call->method = *method;
    call->method.path = lull__arena_copy(&call->arena, method->path, strlen(method->path));
    int r = call->method.path ? take_options(call, options) : -ENOMEM;
    if (r >= 0)
        r = take_request(call, request, bytes);
    if (r < 0) {
        lull__call_unpin(call);
        return r;
    }
    *ret = call;
    return 0;
}

int lull__call_launch(lull_call *call, lull_call *parent, lull_call **ret)
{
    lull_call *before = ret ? *ret : NULL;
    if (ret) {
        call->holds++;
        atomic_init(&call->references, 2);
        *ret = call; /* now, as a callback may look for it before this function returns */
    }
    lull__call_share(call);
    if (parent)
        lull__call_join_parent(call, parent);
    if (lull__loop_current() == call->loop) {
        lull__loop_defer(call->loop, &call->pump);
        return 0;
    }
    int r = lull__executor_post(call->loop, &call->pump);
    if (r >= 0)
        return 0;
    lull__call_leave_parent(call);
    atomic_store(&call->references, 1);
    lull__call_unpin(call);
    if (ret)
        *ret = before;
    return r;
}

static int send_headers(lull_call *call, lull__connection *connection, unsigned earlier_attempts)
{
    const lull__metadata *meta = &call->meta_out[LULL_HEADERS];
    lull__fields fields;
    int r = lull__fields_init(&fields, meta);
    if (r < 0)
        return r;
    char timeout[LULL__TIMEOUT_TEXT_BYTES];
    char attempts[sizeof "4294967295"];
    lull__fields_add(&fields, ":method", "POST", LULL__H2_STATIC);
    lull__fields_add(&fields, ":scheme", connection->transport.tls ? "https" : "http",
                     LULL__H2_STATIC);
    lull__fields_add(&fields, ":path", call->method.path, LULL__H2_COPY);
    lull__fields_add(&fields, ":authority", connection->config->authority, LULL__H2_COPY);
    lull__fields_add(&fields, "te", "trailers", LULL__H2_STATIC);
    lull__fields_add(&fields, "content-type", "application/grpc", LULL__H2_STATIC);
    lull__fields_add(&fields, "grpc-accept-encoding", LULL__ACCEPTED_ENCODINGS, LULL__H2_STATIC);
    if (!meta->count || !lull__metadata_find(meta, "user-agent", 0))
        lull__fields_add(&fields, "user-agent", "grpc-c-lull/" PACKAGE_VERSION, LULL__H2_STATIC);
    if (call->deadline != LULL__NEVER) {
        lull__time left = call->deadline - lull__now();
        lull__timeout_format(LULL__MAX(left, 1), timeout);
        lull__fields_add(&fields, "grpc-timeout", timeout, LULL__H2_VOLATILE);
    }
    if (call->compression_out)
        lull__fields_add(&fields, "grpc-encoding", lull__compression_name(call->compression_out),
                         LULL__H2_STATIC);
    if (earlier_attempts) {
        (void)snprintf(attempts, sizeof attempts, "%u", earlier_attempts);
        lull__fields_add(&fields, "grpc-previous-rpc-attempts", attempts, LULL__H2_COPY);
    }
    lull__fields_add_meta(&fields, meta);
    r = lull__h2_stream_request(connection->h2, &call->stream, fields.items, fields.count);
    lull__arena_clear(&fields.arena);
    return r;
}

/* Under the lock. The address of an earlier try's peer stays valid if the user has seen it. */
static int change_peer(lull_call *call, lull__peer *peer)
{
    if (call->peer_is_lent) {
        lull__datum *datum = lull__arena_alloc(&call->arena, sizeof *datum);
        if (!datum)
            return -ENOMEM;
        *datum = (lull__datum){.next = call->data, .value = call->peer};
        call->data = datum;
    } else {
        lull__peer_unref(call->peer);
    }
    call->peer = lull__peer_ref(peer);
    call->peer_is_lent = false;
    return 0;
}

void lull__call_attach(lull_call *call, lull__connection *connection, unsigned earlier_attempts)
{
    if (!lull__call_is_pending(call))
        return;
    lull__call_lock(call);
    call->headers_sealed = true;
    int r = change_peer(call, connection->peer);
    lull__call_kick(call);
    lull__call_unlock(call);
    if (r >= 0)
        r = send_headers(call, connection, earlier_attempts);
    if (r < 0) {
        lull__call_abort(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
        return;
    }
    lull__call_join_connection(call, connection);
}

void lull__request_forget_sent(lull_call *call)
{
    call->stream.keeps_sent = false;
    lull__queue_clear(&call->stream.sent);
}

static lull_code judge_response(const lull_call *call, lull__reason *reason)
{
    const lull__incoming *incoming = &call->incoming;
    if (!incoming->has_code) {
        lull__reason_set(reason, "the response ended without a grpc-status");
        return incoming->has_trailers ? LULL_UNKNOWN : LULL_INTERNAL;
    }
    if (incoming->code == LULL_OK && call->gatherer.prefix_size) {
        lull__reason_set(reason, "the stream ended inside a response");
        return LULL_INTERNAL;
    }
    if (incoming->code == LULL_OK && !call->has_single && !lull__call_receives_stream(call)) {
        lull__reason_set(reason, "%s has one response, but none came", call->method.path);
        return LULL_UNIMPLEMENTED;
    }
    return incoming->code;
}

/* The try's code. `reason` is left empty if the message is the server's own. */
static lull_code judge(const lull_call *call, lull__reason *reason)
{
    const lull__connection *connection = call->connection;
    const char *address = connection->peer->address;
    const char *error = lull__h2_error_name(call->reset_error);
    reason->text[0] = '\0';
    if (call->incoming.complaint)
        return call->incoming.complaint_code;
    if (call->ending == LULL__H2_ENDED)
        return judge_response(call, reason);
    if (call->ending == LULL__H2_RESET) {
        lull__reason_set(reason, "%s reset the stream with %s", address, error);
        /* A server that sees the deadline pass may get there just before we do. */
        bool is_late = call->reset_error == LULL__H2_CANCEL && lull__now() >= call->deadline;
        return is_late ? LULL_DEADLINE_EXCEEDED : lull__status_from_reset(call->reset_error);
    }
    if (call->ending == LULL__H2_MALFORMED) {
        lull__reason_set(reason, "%s broke the rules of HTTP/2 (%s)", address, error);
        return lull__status_from_reset(call->reset_error);
    }
    if (connection->state == LULL__CONNECTION_CLOSED)
        lull__reason_set(reason, "lost the connection to %s: %s", address,
                         lull__connection_failure(connection));
    else
        lull__reason_set(reason, "%s refused the call", address);
    return LULL_UNAVAILABLE;
}

static bool try_again(lull_call *call, lull_code code)
{
    lull__attempt attempt = call->incoming.attempt;
    attempt.code = code;
    attempt.unseen = call->ending == LULL__H2_UNSEEN && !call->incoming.complaint;
    lull__h2_stream_rewind(&call->stream);
    call->incoming = (lull__incoming){0};
    call->compression_in = LULL_IDENTITY;
    call->stream_closed = false;
    call->uncredited = 0;
    lull__call_lock(call);
    call->is_draining = call->drain_told = false;
    lull__call_unlock(call);
    return call->owner->retry(call, &attempt);
}

void lull__request_conclude(lull_call *call)
{
    if (!lull__call_is_pending(call)) {
        lull__call_leave_connection(call);
        return;
    }
    lull__reason reason;
    lull_code code = judge(call, &reason);
    const char *message =
        call->incoming.complaint ? call->incoming.complaint : call->incoming.message;
    lull__metadata trailers = call->incoming.meta;
    lull__call_leave_connection(call);
    if (code != LULL_OK && call->stream.keeps_sent && try_again(call, code))
        return;

    lull__alarm_set(&call->alarm, LULL__NEVER);
    lull__call_lock(call);
    call->meta_in[LULL_TRAILERS] = trailers;
    call->final_code = code;
    call->final_message = message && !*reason.text ? message : lull__call_keep(call, reason.text);
    call->input_closed = true;
    lull__call_publish(call);
    lull__call_notify(call);
    lull__call_unlock(call);
}
