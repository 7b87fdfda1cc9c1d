/* Shares a connection among its streams. nghttp2 always serves the oldest stream that has data, so
 * a long one would starve the rest. Here a stream that has had its turn waits in line. */
#include "h2/session.h"

#define TURN_BYTES LULL__KIB(256)

bool lull__turns_must_wait(lull__h2_stream *stream)
{
    if (stream->sent_in_turn < TURN_BYTES)
        return false;
    stream->sent_in_turn = 0;
    stream->has_waited = true;
    lull__list_append(&stream->h2->turns.line, &stream->in_line);
    return true;
}

/* While the connection's window is shut, a new turn would only let the oldest stream jump ahead. */
bool lull__turns_can_advance(const lull__h2 *h2)
{
    return !lull__list_is_empty(&h2->turns.line) &&
           nghttp2_session_get_remote_window_size(h2->session) > 0;
}

void lull__turns_advance(lull__h2 *h2)
{
    lull__h2_stream *stream = LULL__CONTAINER(h2->turns.line.next, lull__h2_stream, in_line);
    lull__list_remove(&stream->in_line);
    h2->turns.sent_ahead = 0;
    lull__h2_stream_resume(stream);
}

/* Streams in their first turn go ahead of the line, but together they get only one turn's worth. */
void lull__turns_note_sent(lull__h2_stream *stream, size_t size)
{
    lull__h2 *h2 = stream->h2;
    stream->sent_in_turn += (uint32_t)size;
    if (stream->has_waited || lull__list_is_empty(&h2->turns.line))
        return;
    h2->turns.sent_ahead += size;
    if (h2->turns.sent_ahead >= TURN_BYTES)
        lull__turns_advance(h2);
}
