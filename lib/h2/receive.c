/* From the peer's bytes to events. */
#include "h2/session.h"

enum {
    HEADER_FIELD_OVERHEAD = 32, /* RFC 9113 section 6.5.2 */
    /* A block this many times over the limit is not even read to its end, as HPACK can make
     * megabytes of one frame. It costs the peer as much as many resets. */
    HOPELESS_HEADERS_FACTOR = 4,
    OVERSIZED_HEADERS_COST = 100
};

static bool ends_stream(const nghttp2_frame *frame)
{
    return frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
}

static int accept_stream(lull__h2 *h2, int32_t id)
{
    /* The final GOAWAY may still wait to be sent; nghttp2 closes this stream when it is. */
    if (h2->goaway.state == LULL__GOAWAY_FINAL || h2->condition != LULL__H2_OPEN)
        return 0;
    h2->last_accepted = id;
    h2->last_stream_at = h2->now;
    h2->receiving = h2->events->opened(h2->owner);
    if (!h2->receiving)
        return nghttp2_submit_rst_stream(h2->session, 0, id, NGHTTP2_REFUSED_STREAM);
    lull__h2_stream_attach(h2, h2->receiving, id);
    return nghttp2_session_set_stream_user_data(h2->session, id, h2->receiving);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *arg)
{
    lull__h2 *h2 = arg;
    h2->header_bytes = 0;
    h2->receiving = NULL;
    if (frame->hd.type != NGHTTP2_HEADERS)
        return 0;
    if (frame->headers.cat == NGHTTP2_HCAT_REQUEST)
        return accept_stream(h2, frame->hd.stream_id) < 0 ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
    h2->receiving = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (h2->receiving)
        h2->receiving->answered = true;
    return 0;
}

static int on_oversized_header(lull__h2 *h2, int32_t id, bool first)
{
    if (first)
        lull__flood_spend(h2, LULL__FLOOD_RESETS, OVERSIZED_HEADERS_COST);
    if (h2->header_bytes / HOPELESS_HEADERS_FACTOR <= h2->settings->max_header_bytes)
        return 0;
    lull__h2_check(h2, nghttp2_submit_rst_stream(h2->session, 0, id, NGHTTP2_ENHANCE_YOUR_CALM));
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *arg)
{
    (void)session;
    (void)flags;
    lull__h2 *h2 = arg;
    size_t before = h2->header_bytes;
    size_t limit = h2->settings->max_header_bytes;
    h2->header_bytes += name_size + value_size + HEADER_FIELD_OVERHEAD;
    if (h2->header_bytes > limit)
        return on_oversized_header(h2, frame->hd.stream_id, before <= limit);
    if (h2->receiving) {
        lull__h2_header header = {(const char *)name, (const char *)value, name_size, value_size,
                                  LULL__H2_COPY};
        h2->events->header(h2->receiving, &header, ends_stream(frame));
    }
    return 0;
}

/* RFC 9113 section 8.2.1 makes such a request malformed; nghttp2 would only drop the field. */
static int on_invalid_header(nghttp2_session *session, const nghttp2_frame *frame,
                             const uint8_t *name, size_t name_size, const uint8_t *value,
                             size_t value_size, uint8_t flags, void *arg)
{
    (void)session, (void)frame, (void)name, (void)name_size;
    (void)value, (void)value_size, (void)flags, (void)arg;
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *arg)
{
    (void)flags;
    lull__h2 *h2 = arg;
    lull__h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (stream)
        h2->events->data(stream, (lull_bytes){data, size});
    return nghttp2_session_consume_connection(session, size) < 0 ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static void end_input(lull__h2 *h2, lull__h2_stream *stream)
{
    if (!stream)
        return;
    stream->input_ended = true;
    h2->events->input_ended(stream);
}

static void on_headers_frame(lull__h2 *h2, const nghttp2_frame *frame)
{
    bool oversized = h2->header_bytes > h2->settings->max_header_bytes;
    if (h2->receiving)
        h2->events->headers_done(h2->receiving, oversized, ends_stream(frame));
    if (ends_stream(frame))
        end_input(h2, h2->receiving);
    h2->receiving = NULL;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *arg)
{
    lull__h2 *h2 = arg;
    bool is_ack = frame->hd.flags & NGHTTP2_FLAG_ACK;
    lull__h2_stream *stream = NULL;
    switch (frame->hd.type) {
    case NGHTTP2_HEADERS:
        on_headers_frame(h2, frame);
        break;
    case NGHTTP2_DATA:
        if (ends_stream(frame))
            end_input(h2, nghttp2_session_get_stream_user_data(session, frame->hd.stream_id));
        break;
    case NGHTTP2_RST_STREAM:
        stream = nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
        if (stream) {
            stream->reset_by_peer = true;
            lull__flood_excuse_reset(h2, stream);
        }
        break;
    case NGHTTP2_SETTINGS:
        if (is_ack)
            break;
        h2->ready_at = LULL__MIN(h2->ready_at, h2->now);
        h2->events->ready(h2->owner);
        break;
    case NGHTTP2_PING:
        if (is_ack)
            lull__goaway_ping_acked(h2, frame->ping.opaque_data);
        else
            lull__keepalive_pinged(h2);
        break;
    case NGHTTP2_GOAWAY:
        lull__goaway_received(h2, &frame->goaway);
        break;
    default:
        break;
    }
    return 0;
}

static lull__h2_ending ending_of(const lull__h2 *h2, const lull__h2_stream *stream, uint32_t error)
{
    if (h2->settings->is_client ? stream->input_ended : stream->output_ended)
        return LULL__H2_ENDED;
    /* nghttp2 also says "refused" of the streams that a GOAWAY leaves out. */
    bool refused = h2->settings->is_client && error == NGHTTP2_REFUSED_STREAM;
    if (refused && !stream->answered)
        return LULL__H2_UNSEEN;
    if (stream->reset_by_peer)
        return LULL__H2_RESET;
    return refused ? LULL__H2_LOST : LULL__H2_MALFORMED;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t error, void *arg)
{
    lull__h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (stream)
        lull__h2_stream_closed(stream, ending_of(arg, stream, error), error);
    return 0;
}

void lull__h2_set_receive_callbacks(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_invalid_header_callback(callbacks, on_invalid_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
}

static void parse(lull__h2 *h2, lull_bytes bytes)
{
    ssize_t r = nghttp2_session_mem_recv(h2->session, bytes.data, bytes.size);
    if (r == NGHTTP2_ERR_BAD_CLIENT_MAGIC)
        lull__h2_break(h2, NGHTTP2_PROTOCOL_ERROR, "the client does not speak HTTP/2");
    else if (r == NGHTTP2_ERR_NOMEM || r == NGHTTP2_ERR_CALLBACK_FAILURE)
        lull__h2_kill(h2, LULL__OUT_OF_MEMORY);
    else if (r < 0) /* what is left are nghttp2's own limits: unread acks, CONTINUATION frames */
        lull__h2_break(h2, NGHTTP2_ENHANCE_YOUR_CALM, nghttp2_strerror((int)r));
    else
        lull__flood_check_unsent(h2);
}

void lull__h2_receive(lull__h2 *h2, lull_bytes bytes, lull__time now)
{
    h2->now = h2->received_at = now;
    h2->keepalive.pinged_at = LULL__NEVER;
    while (bytes.size && h2->condition == LULL__H2_OPEN) {
        lull_bytes counted = lull__tally_frames(h2, &bytes);
        if (counted.size && h2->condition == LULL__H2_OPEN)
            parse(h2, counted);
    }
}
