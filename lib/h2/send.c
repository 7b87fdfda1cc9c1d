/* From queued frames and streams' data to the output. */
#include "h2/session.h"

enum { DEFAULT_FRAME_BYTES = 16384 }; /* RFC 9113 section 4.2 */

/* nghttp2 enlarges its frame buffer to any length named here, so only long queues get more. */
static ssize_t choose_frame_size(nghttp2_session *session, uint8_t type, int32_t id,
                                 int32_t connection_window, int32_t stream_window,
                                 uint32_t peer_max, void *arg)
{
    (void)type, (void)connection_window, (void)stream_window, (void)arg;
    if (peer_max == DEFAULT_FRAME_BYTES)
        return DEFAULT_FRAME_BYTES;
    const lull__h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    bool is_long = stream && lull__h2_stream_unsent(stream) > DEFAULT_FRAME_BYTES;
    return is_long ? (ssize_t)LULL__H2_MAX_FRAME_BYTES : DEFAULT_FRAME_BYTES;
}

static size_t next_frame_size(const lull__h2_stream *stream, size_t most)
{
    size_t size = 0;
    const lull__block *block = stream->queue.first;
    for (int i = 0; block && i < LULL__OUTPUT_BLOCKS_PER_FRAME; i++, block = block->next) {
        size += block->size;
        if (size >= most + stream->offset)
            return most;
    }
    return size - stream->offset;
}

static ssize_t measure_data(nghttp2_session *session, int32_t id, uint8_t *buffer, size_t most,
                            uint32_t *flags, nghttp2_data_source *source, void *arg)
{
    (void)buffer, (void)source;
    const lull__h2 *h2 = arg;
    lull__h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (!stream)
        return NGHTTP2_ERR_DEFERRED;
    size_t size = next_frame_size(stream, most);
    bool is_last = stream->ending && size == lull__h2_stream_unsent(stream);
    if (!size && !(is_last && h2->settings->is_client)) {
        stream->paused = true;
        return NGHTTP2_ERR_DEFERRED;
    }
    if (size && lull__turns_must_wait(stream))
        return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (is_last)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (is_last && !h2->settings->is_client)
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    return (ssize_t)size;
}

static int take_data(lull__h2_stream *stream, size_t size, lull__output *output)
{
    while (size) {
        lull__block *block = stream->queue.first;
        size_t piece = LULL__MIN(size, block->size - stream->offset);
        int r = lull__output_refer(output, block, stream->offset, piece);
        if (r < 0)
            return r;
        size -= piece;
        stream->offset += piece;
        if (stream->offset < block->size)
            break;
        stream->offset = 0;
        if (stream->keeps_sent)
            lull__queue_push(&stream->sent, lull__queue_pop(&stream->queue));
        else
            lull__block_unref(lull__queue_pop(&stream->queue));
    }
    return 0;
}

static int send_data(nghttp2_session *session, nghttp2_frame *frame, const uint8_t *header,
                     size_t size, nghttp2_data_source *source, void *arg)
{
    (void)session, (void)frame;
    lull__h2 *h2 = arg;
    lull__h2_stream *stream = source->ptr;
    size_t before = h2->output.size;
    if (lull__output_copy(&h2->output, header, LULL__H2_FRAME_HEADER_BYTES) < 0 ||
        take_data(stream, size, &h2->output) < 0) {
        lull__output_truncate(&h2->output, before);
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
    h2->frames_sent++;
    lull__turns_note_sent(stream, size);

    size_t unsent = lull__h2_stream_unsent(stream);
    if (!unsent && stream->ending && !h2->settings->is_client) {
        h2->events->trailers_due(stream);
    } else if ((stream->wants_progress && unsent < LULL__H2_LOW_WATER) ||
               (!unsent && !stream->ending)) {
        stream->wants_progress = false;
        h2->events->progress(stream);
    }
    return lull__output_is_full(&h2->output) ? NGHTTP2_ERR_PAUSE : 0;
}

nghttp2_data_provider lull__h2_data_provider(lull__h2_stream *stream)
{
    return (nghttp2_data_provider){.source.ptr = stream, .read_callback = measure_data};
}

static void on_headers_sent(lull__h2 *h2, const nghttp2_frame *frame)
{
    h2->frames_sent++;
    bool is_request = h2->settings->is_client;
    if (!is_request && !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        return;
    lull__h2_stream *stream =
        nghttp2_session_get_stream_user_data(h2->session, frame->hd.stream_id);
    if (!stream)
        return;

    /* nghttp2 reports a frame just before it hands over the frame's last bytes. */
    stream->position = lull__output_position(&h2->output);
    if (is_request)
        return;
    stream->position += LULL__H2_FRAME_HEADER_BYTES + frame->hd.length - h2->block_sent;
    stream->output_ended = true;
    /* RFC 9113 section 8.1: the response is complete, so the client may stop sending. */
    if (!stream->input_ended)
        lull__h2_check(h2, nghttp2_submit_rst_stream(h2->session, 0, stream->id, NGHTTP2_NO_ERROR));
}

static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *arg)
{
    (void)session;
    lull__h2 *h2 = arg;
    if (frame->hd.type == NGHTTP2_HEADERS) {
        on_headers_sent(h2, frame);
    } else if (frame->hd.type == NGHTTP2_GOAWAY) {
        lull__goaway_sent(h2, &frame->goaway);
    } else if (frame->hd.type == NGHTTP2_RST_STREAM) {
        uint32_t error = frame->rst_stream.error_code;
        bool provoked = error != NGHTTP2_NO_ERROR && error != NGHTTP2_CANCEL;
        if (provoked)
            lull__flood_spend(h2, LULL__FLOOD_RESETS, 1);
    }
    return 0;
}

/* A stream whose headers cannot go out would otherwise stay open for ever. */
static int on_frame_not_sent(nghttp2_session *session, const nghttp2_frame *frame, int error,
                             void *arg)
{
    const lull__h2 *h2 = arg;
    if (h2->settings->is_client || frame->hd.type != NGHTTP2_HEADERS ||
        error != NGHTTP2_ERR_FRAME_SIZE_ERROR)
        return 0;
    int r = nghttp2_submit_rst_stream(session, 0, frame->hd.stream_id, NGHTTP2_INTERNAL_ERROR);
    return r < 0 ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

void lull__h2_set_send_callbacks(nghttp2_session_callbacks *callbacks)
{
    nghttp2_session_callbacks_set_data_source_read_length_callback(callbacks, choose_frame_size);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, send_data);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_frame_not_send_callback(callbacks, on_frame_not_sent);
}

static void add_frame(lull__h2 *h2, const uint8_t *frame, size_t size)
{
    bool is_block = frame[3] == NGHTTP2_HEADERS || frame[3] == NGHTTP2_CONTINUATION;
    bool goes_on = is_block && !(frame[4] & NGHTTP2_FLAG_END_HEADERS);
    h2->block_sent = goes_on ? h2->block_sent + size - LULL__H2_FRAME_HEADER_BYTES : 0;
    if (lull__output_copy(&h2->output, frame, size) < 0)
        lull__h2_kill(h2, LULL__OUT_OF_MEMORY);
}

lull__output *lull__h2_send(lull__h2 *h2, lull__time now)
{
    h2->now = now;
    while (h2->condition != LULL__H2_DEAD && !lull__output_is_full(&h2->output)) {
        const uint8_t *frame = NULL;
        ssize_t size = nghttp2_session_mem_send(h2->session, &frame);
        if (size > 0)
            add_frame(h2, frame, (size_t)size);
        else if (size < 0)
            lull__h2_kill(h2, LULL__OUT_OF_MEMORY);
        else if (!lull__output_is_full(&h2->output) && lull__turns_can_advance(h2))
            lull__turns_advance(h2);
        else
            break;
    }
    return &h2->output;
}

lull__output *lull__h2_output(lull__h2 *h2)
{
    return &h2->output;
}

size_t lull__h2_backlog(const lull__h2 *h2)
{
    enum { QUEUED_FRAME_BYTES = 512 }; /* with the stream that it keeps */
    return h2->output.size +
           nghttp2_session_get_outbound_queue_size(h2->session) * QUEUED_FRAME_BYTES;
}
