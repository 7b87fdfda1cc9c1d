/* What the owner of a stream can do with it. */
#include <errno.h>

#include "base/pool.h"
#include "h2/session.h"

enum { FIELDS_ON_STACK = 24, WINDOW_GROWTH = 4 };

void lull__h2_stream_attach(lull__h2 *h2, lull__h2_stream *stream, int32_t id)
{
    stream->h2 = h2;
    stream->id = id;
    stream->opened_at = h2->now;
    stream->window = LULL__H2_FIRST_STREAM_WINDOW;
    stream->position = UINT64_MAX;
    lull__list_init(&stream->in_line);
    lull__list_append(&h2->streams, &stream->link);
    h2->n_streams++;
}

static void detach(lull__h2_stream *stream)
{
    lull__h2 *h2 = stream->h2;
    stream->h2 = NULL;
    lull__list_remove(&stream->link);
    lull__list_remove(&stream->in_line);
    if (h2->receiving == stream)
        h2->receiving = NULL;
    if (--h2->n_streams == 0)
        h2->idle_since = h2->now;
}

void lull__h2_stream_closed(lull__h2_stream *stream, lull__h2_ending ending, uint32_t error)
{
    const lull__h2_events *events = stream->h2->events;
    detach(stream);
    events->closed(stream, ending, error);
}

void lull__h2_close_streams(lull__h2 *h2)
{
    while (h2->n_streams) {
        lull__h2_stream *stream = LULL__CONTAINER(h2->streams.next, lull__h2_stream, link);
        lull__h2_ending ending = LULL__H2_LOST;
        if (h2->settings->is_client ? stream->input_ended : stream->output_ended)
            ending = LULL__H2_ENDED;
        else if (h2->settings->is_client && stream->position >= h2->output.written)
            ending = LULL__H2_UNSEEN;
        nghttp2_session_set_stream_user_data(h2->session, stream->id, NULL);
        lull__h2_stream_closed(stream, ending, NGHTTP2_NO_ERROR);
    }
}

typedef enum { REQUEST, RESPONSE, LAST } block_kind;

/* Returns what nghttp2 does: a new stream's id, 0, or an error. */
static int submit(lull__h2 *h2, lull__h2_stream *stream, block_kind kind,
                  const lull__h2_header *headers, size_t count)
{
    static const uint8_t flags[] = {
        [LULL__H2_COPY] = NGHTTP2_NV_FLAG_NONE,
        [LULL__H2_STATIC] = NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE,
        [LULL__H2_VOLATILE] = NGHTTP2_NV_FLAG_NO_INDEX,
    };
    nghttp2_nv few[FIELDS_ON_STACK];
    nghttp2_nv *fields = count <= FIELDS_ON_STACK ? few : lull__pool_alloc(count * sizeof *fields);
    if (!fields)
        return NGHTTP2_ERR_NOMEM;
    for (size_t i = 0; i < count; i++)
        fields[i] =
            (nghttp2_nv){(uint8_t *)headers[i].name, (uint8_t *)headers[i].value,
                         headers[i].name_size, headers[i].value_size, flags[headers[i].kind]};

    nghttp2_data_provider data = lull__h2_data_provider(stream);
    int r = 0;
    if (kind == REQUEST)
        r = nghttp2_submit_request(h2->session, NULL, fields, count, &data, stream);
    else if (kind == RESPONSE)
        r = nghttp2_submit_response(h2->session, stream->id, fields, count, &data);
    else
        r = nghttp2_submit_trailer(h2->session, stream->id, fields, count);
    if (fields != few)
        lull__pool_free(fields);
    return r;
}

bool lull__h2_has_room(const lull__h2 *h2)
{
    return h2->ready_at != LULL__NEVER && !lull__h2_is_leaving(h2) &&
           h2->n_streams < nghttp2_session_get_remote_settings(
                               h2->session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
}

int lull__h2_stream_request(lull__h2 *h2, lull__h2_stream *stream, const lull__h2_header *headers,
                            size_t count)
{
    int id = submit(h2, stream, REQUEST, headers, count);
    if (id < 0)
        return -ENOMEM;
    lull__h2_stream_attach(h2, stream, id);
    if (id == INT32_MAX) { /* the last id there is */
        lull__h2_leave(h2, h2->now);
        h2->events->leaving(h2->owner, false);
    }
    return 0;
}

int lull__h2_stream_respond(lull__h2_stream *stream, const lull__h2_header *headers, size_t count)
{
    return submit(stream->h2, stream, RESPONSE, headers, count) < 0 ? -ENOMEM : 0;
}

int lull__h2_stream_finish(lull__h2_stream *stream, const lull__h2_header *headers, size_t count)
{
    lull__h2_stream_clear(stream);
    return submit(stream->h2, stream, LAST, headers, count) < 0 ? -ENOMEM : 0;
}

void lull__h2_stream_resume(lull__h2_stream *stream)
{
    if (nghttp2_session_resume_data(stream->h2->session, stream->id) == NGHTTP2_ERR_NOMEM)
        lull__h2_kill(stream->h2, LULL__OUT_OF_MEMORY);
}

void lull__h2_stream_push(lull__h2_stream *stream)
{
    lull__h2 *h2 = stream->h2;
    bool has_data = lull__h2_stream_unsent(stream);
    if (!has_data && stream->ending && !h2->settings->is_client) {
        h2->events->trailers_due(stream);
    } else if (stream->paused && (has_data || stream->ending)) {
        stream->paused = false;
        lull__h2_stream_resume(stream);
    }
}

size_t lull__h2_stream_window(const lull__h2_stream *stream)
{
    int32_t size = nghttp2_session_get_stream_local_window_size(stream->h2->session, stream->id);
    return (size_t)LULL__MAX(size, 0);
}

void lull__h2_stream_credit(lull__h2_stream *stream, size_t size, bool keeps_up)
{
    lull__h2 *h2 = stream->h2;
    lull__h2_check(h2, nghttp2_session_consume_stream(h2->session, stream->id, size));

    stream->read_in_window = keeps_up ? stream->read_in_window + (uint32_t)size : 0;
    if (stream->read_in_window < stream->window / 2)
        return;
    stream->read_in_window = 0;
    if (stream->window < LULL__H2_MAX_STREAM_WINDOW) {
        stream->window *= WINDOW_GROWTH;
        lull__h2_check(h2, nghttp2_session_set_local_window_size(h2->session, 0, stream->id,
                                                                 (int32_t)stream->window));
    }
}

void lull__h2_stream_reset(lull__h2_stream *stream, uint32_t error)
{
    lull__h2 *h2 = stream->h2;
    nghttp2_session_set_stream_user_data(h2->session, stream->id, NULL);
    lull__h2_check(h2, nghttp2_submit_rst_stream(h2->session, 0, stream->id, error));
    detach(stream);
}

void lull__h2_stream_rewind(lull__h2_stream *stream)
{
    lull__queue_push_all(&stream->sent, &stream->queue);
    *stream = (lull__h2_stream){
        .queue = stream->sent,
        .keeps_sent = true,
        .ending = stream->ending,
        .wants_progress = stream->wants_progress,
    };
}

void lull__h2_stream_clear(lull__h2_stream *stream)
{
    lull__queue_clear(&stream->queue);
    lull__queue_clear(&stream->sent);
    stream->offset = 0;
}
