/* A client and a server joined in memory. */
#include "tests/unit/h2/pair.h"

#include <stdio.h>
#include <stdlib.h>

#define FIELD(name, value)                                                \
    {                                                                     \
        name, value, sizeof(name) - 1, sizeof(value) - 1, LULL__H2_STATIC \
    }
#define SETTINGS(role)                                                                       \
    {                                                                                        \
        .is_client = (role), .max_streams = 32, .max_header_bytes = LULL__KIB(64),           \
        .handshake_timeout = LULL__SEC(20), .keepalive_time = LULL__NEVER,                   \
        .keepalive_timeout = LULL__SEC(20), .max_idle = LULL__NEVER, .max_age = LULL__NEVER, \
        .max_age_grace = LULL__NEVER                                                         \
    }

enum { FRAME_HEADER = 9, PATTERN = 251 };

side client, server;
lull__time now = LULL__SEC(1000);

__attribute__((constructor)) static void set_defaults(void)
{
    client.settings = (lull__h2_settings)SETTINGS(true);
    server.settings = (lull__h2_settings)SETTINGS(false);
}

static probe *probe_of(lull__h2_stream *stream)
{
    return LULL__CONTAINER(stream, probe, stream);
}

static probe *new_probe(side *owner)
{
    ck_assert_uint_lt(owner->n_streams, LULL__COUNT(owner->streams));
    return &owner->streams[owner->n_streams++];
}

static void on_ready(void *owner)
{
    ((side *)owner)->ready++;
}

static void on_leaving(void *owner, bool too_many_pings)
{
    ((side *)owner)->leaving++;
    ((side *)owner)->too_many_pings |= too_many_pings;
}

static void on_expired(void *owner)
{
    ((side *)owner)->expired++;
}

static lull__h2_stream *on_opened(void *owner)
{
    return ((side *)owner)->refuses ? NULL : &new_probe(owner)->stream;
}

static void on_header(lull__h2_stream *stream, const lull__h2_header *header, bool last)
{
    (void)last;
    probe *call = probe_of(stream);
    size_t used = strlen(call->headers);
    snprintf(call->headers + used, sizeof call->headers - used, "%s=%s;", header->name,
             header->value);
}

static void on_headers_done(lull__h2_stream *stream, bool oversized, bool last)
{
    (void)last;
    probe_of(stream)->blocks++;
    probe_of(stream)->oversized |= oversized;
}

static void on_data(lull__h2_stream *stream, lull_bytes bytes)
{
    probe *call = probe_of(stream);
    size_t wrong = 0;
    for (size_t i = 0; i < bytes.size; i++)
        wrong += ((const uint8_t *)bytes.data)[i] != call->received++ % PATTERN;
    ck_assert_uint_eq(wrong, 0);
    if (!call->hoards)
        lull__h2_stream_credit(stream, bytes.size, true);
}

static void on_input_ended(lull__h2_stream *stream)
{
    probe_of(stream)->input_ended = true;
}

static void on_progress(lull__h2_stream *stream)
{
    probe *call = probe_of(stream);
    call->progress++;
    if (call->last_words)
        send_more(call, call->last_words, true);
}

static void on_trailers_due(lull__h2_stream *stream)
{
    static const lull__h2_header status = FIELD("grpc-status", "0");
    ck_assert_int_eq(lull__h2_stream_finish(stream, &status, 1), 0);
}

static void on_closed(lull__h2_stream *stream, lull__h2_ending ending, uint32_t error)
{
    probe *call = probe_of(stream);
    ck_assert(!call->closed);
    call->closed = true;
    call->ending = ending;
    call->error = error;
}

void pair_make(void)
{
    static const lull__h2_events events = {on_ready,    on_leaving,      on_expired, on_opened,
                                           on_header,   on_headers_done, on_data,    on_input_ended,
                                           on_progress, on_trailers_due, on_closed};
    ck_assert_int_eq(lull__h2_new(&client.h2, &client.settings, &events, &client, now), 0);
    ck_assert_int_eq(lull__h2_new(&server.h2, &server.settings, &events, &server, now), 0);
}

void pair_join(void)
{
    pair_make();
    exchange();
}

static void free_side(side *which)
{
    lull__h2_close_streams(which->h2);
    lull__h2_free(which->h2);
    which->h2 = NULL;
    for (size_t i = 0; i < which->n_streams; i++)
        lull__h2_stream_clear(&which->streams[i].stream);
}

void pair_free(void)
{
    free_side(&client);
    free_side(&server);
}

static uint32_t read_word(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)(bytes[1] << 16 | bytes[2] << 8 | bytes[3]);
}

/* Fails unless the bytes are whole frames. */
static void record_frames(side *from, const uint8_t *bytes, size_t size)
{
    size_t at = from == &client && !from->n_frames ? NGHTTP2_CLIENT_MAGIC_LEN : 0;
    while (at + FRAME_HEADER <= size && from->n_frames < LULL__COUNT(from->frames)) {
        const uint8_t *header = bytes + at;
        frame *next = &from->frames[from->n_frames++];
        *next = (frame){
            header[3], header[4], (int32_t)read_word(header + 5), read_word(header) >> 8, {0}};
        at += FRAME_HEADER + next->length;
        for (size_t i = 0; i < 2 && 4 * i + 4 <= next->length && at <= size; i++)
            next->words[i] = read_word(header + FRAME_HEADER + 4 * i);
    }
    ck_assert_uint_eq(at, size);
}

size_t carry(side *from, side *to)
{
    lull__output *output = lull__h2_send(from->h2, now);
    if (!output->size)
        return 0;
    uint8_t *bytes = malloc(output->size);
    ck_assert_ptr_nonnull(bytes);
    size_t count = 0, size = 0;
    const struct iovec *parts = lull__output_peek(output, &count);
    for (size_t i = 0; i < count; size += parts[i++].iov_len)
        memcpy(bytes + size, parts[i].iov_base, parts[i].iov_len);
    lull__output_consume(output, size);
    record_frames(from, bytes, size);
    if (to)
        lull__h2_receive(to->h2, (lull_bytes){bytes, size}, now);
    free(bytes);
    return size;
}

void exchange(void)
{
    for (size_t carried = 1; carried;) {
        carried = carry(&client, &server);
        carried += carry(&server, &client);
    }
}

void advance(lull__time span)
{
    now += span;
    if (lull__h2_next_tick(client.h2) <= now)
        lull__h2_tick(client.h2, now);
    if (lull__h2_next_tick(server.h2) <= now)
        lull__h2_tick(server.h2, now);
}

void inject(side *to, uint8_t type, uint8_t flags, int32_t id, const void *payload, size_t size)
{
    uint8_t header[FRAME_HEADER] = {[3] = type, [4] = flags};
    for (int i = 0; i < 3; i++)
        header[2 - i] = (uint8_t)(size >> 8 * i);
    for (int i = 0; i < 4; i++)
        header[8 - i] = (uint8_t)(id >> 8 * i);
    lull__h2_receive(to->h2, (lull_bytes){header, sizeof header}, now);
    if (size)
        lull__h2_receive(to->h2, (lull_bytes){payload, size}, now);
}

void inject_request(int32_t id, const void *more, size_t size)
{
    /* POST, http, /, and the authority "a". */
    uint8_t block[1 << 14] = {0x83, 0x86, 0x84, 0x01, 1, 'a'};
    memcpy(block + 6, more, size);
    inject(&server, NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, id, block, 6 + size);
}

static void fill(probe *call, size_t size, bool end)
{
    call->stream.ending = end;
    if (!size)
        return;
    lull__block *block = lull__block_new(size);
    ck_assert_ptr_nonnull(block);
    while (block->size < size)
        block->bytes[block->size++] = (uint8_t)(call->queued++ % PATTERN);
    lull__queue_push(&call->stream.queue, block);
}

void send_more(probe *call, size_t size, bool end)
{
    fill(call, size, end);
    lull__h2_stream_push(&call->stream);
}

void request_again(probe *call)
{
    static const lull__h2_header headers[] = {FIELD(":method", "POST"), FIELD(":scheme", "http"),
                                              FIELD(":path", "/a/b"), FIELD(":authority", "c")};
    call->closed = false;
    ck_assert_int_eq(
        lull__h2_stream_request(client.h2, &call->stream, headers, LULL__COUNT(headers)), 0);
}

probe *request(size_t size, bool end)
{
    probe *call = new_probe(&client);
    fill(call, size, end);
    request_again(call);
    return call;
}

void respond(probe *call, size_t size, bool end)
{
    static const lull__h2_header status = FIELD(":status", "200");
    ck_assert_int_eq(lull__h2_stream_respond(&call->stream, &status, 1), 0);
    send_more(call, size, end);
}

probe *open_call(void)
{
    size_t before = server.n_streams;
    request(10, true);
    exchange();
    ck_assert_uint_eq(server.n_streams, before + 1);
    return &server.streams[before];
}

size_t count_frames(const side *from, uint8_t type)
{
    size_t count = 0;
    for (size_t i = 0; i < from->n_frames; i++)
        count += from->frames[i].type == type;
    return count;
}

const frame *last_frame(const side *from, uint8_t type)
{
    for (size_t i = from->n_frames; i-- > 0;)
        if (from->frames[i].type == type)
            return &from->frames[i];
    ck_abort_msg("no frame of type %d was sent", type);
    abort();
}

void assert_ended(const probe *call, lull__h2_ending ending)
{
    ck_assert(call->closed);
    ck_assert_int_eq(call->ending, ending);
}

void assert_broken(side *which, uint32_t error, const char *why)
{
    while (carry(which, NULL))
        continue;
    ck_assert_int_eq(lull__h2_condition(which->h2), LULL__H2_BROKEN);
    ck_assert_uint_eq(last_frame(which, NGHTTP2_GOAWAY)->words[1], error);
    const char *failure = lull__h2_failure(which->h2);
    ck_assert_msg(failure && strstr(failure, why), "the failure is: %s", failure);
}
