/* One HTTP/2 connection, in either role, with no I/O: bytes and time go in, and bytes and events
 * come out. Failures are not returned: they show in lull__h2_condition(). */
#pragma once

#include "base/clock.h"
#include "base/list.h"
#include "base/queue.h"
#include "h2/output.h"

typedef struct lull__h2 lull__h2;

/* The error codes of RFC 9113 section 7 that the layers above use. */
enum {
    LULL__H2_NO_ERROR = 0,
    LULL__H2_INTERNAL_ERROR = 2,
    LULL__H2_REFUSED_STREAM = 7,
    LULL__H2_CANCEL = 8,
    LULL__H2_ENHANCE_YOUR_CALM = 11
};

const char *lull__h2_error_name(uint32_t error);

/* Spans that do not apply are LULL__NEVER. */
typedef struct {
    bool is_client;
    size_t max_streams; /* server */
    size_t max_header_bytes;
    lull__time handshake_timeout; /* until the peer's SETTINGS */
    lull__time keepalive_time, keepalive_timeout;
    bool ping_without_streams;    /* a client sends such pings; a server permits them */
    lull__time min_ping_interval; /* server, as are the rest */
    lull__time max_idle, max_age, max_age_grace;
} lull__h2_settings;

/* ---- Streams ---- */

/* Embedded in its owner, zeroed. On a client it outlives a connection, and can be sent again. */
typedef struct {
    lull__h2 *h2; /* NULL unless the stream is open */
    lull__list link;
    int32_t id;
    lull__time opened_at;

    lull__queue queue; /* to send; add to it, then call lull__h2_stream_push() */
    size_t offset;     /* how much of its first block is sent */
    lull__queue sent;  /* what lull__h2_stream_rewind() puts back */
    bool keeps_sent;
    bool ending;         /* nothing more will be queued */
    bool wants_progress; /* asks for one `progress` event */

    bool paused; /* nghttp2 waits to be told of more data */
    bool output_ended, input_ended, reset_by_peer, answered, has_waited;
    uint32_t window, read_in_window, sent_in_turn;
    lull__list in_line;
    uint64_t position; /* in the output: before a client's headers; after a server's trailers */
} lull__h2_stream;

typedef enum {
    LULL__H2_ENDED,     /* the server's side was complete */
    LULL__H2_UNSEEN,    /* the server provably did not process it */
    LULL__H2_RESET,     /* by the peer */
    LULL__H2_MALFORMED, /* reset by us, for the peer's breach of the protocol */
    LULL__H2_LOST       /* with the connection */
} lull__h2_ending;

typedef struct {
    const char *name, *value;
    size_t name_size, value_size;
    enum {
        LULL__H2_COPY,
        LULL__H2_STATIC,  /* both strings last for ever */
        LULL__H2_VOLATILE /* different each time, so kept out of the HPACK table */
    } kind;
} lull__h2_header;

/* Below this many unsent bytes, a stream gets the `progress` event that it asked for. It also gets
 * one unasked when it runs dry before its end. */
#define LULL__H2_LOW_WATER LULL__KIB(64)

/* Events may call the stream functions, but not receive, send, tick or close. */
typedef struct {
    void (*ready)(void *owner); /* each SETTINGS of the peer; the first ends the handshake */
    void (*leaving)(void *owner, bool too_many_pings); /* the peer's GOAWAY, or maximum age */
    void (*expired)(void *owner);                      /* the grace after maximum age is over */
    lull__h2_stream *(*opened)(void *owner);           /* server; NULL refuses the stream */

    /* `last` if the block ends the stream. Both strings have a NUL after them. */
    void (*header)(lull__h2_stream *stream, const lull__h2_header *header, bool last);
    void (*headers_done)(lull__h2_stream *stream, bool oversized, bool last);
    void (*data)(lull__h2_stream *stream, lull_bytes bytes);
    void (*input_ended)(lull__h2_stream *stream);
    void (*progress)(lull__h2_stream *stream);
    void (*trailers_due)(lull__h2_stream *stream); /* server: call lull__h2_stream_finish() */
    void (*closed)(lull__h2_stream *stream, lull__h2_ending ending, uint32_t error);
} lull__h2_events;

/* Client: whether a stream can be opened now. */
bool lull__h2_has_room(const lull__h2 *h2);

/* Client: opens the stream, whose queue follows the headers. Errors: -ENOMEM. */
int lull__h2_stream_request(lull__h2 *h2, lull__h2_stream *stream, const lull__h2_header *headers,
                            size_t count);

/* Server: sends the headers, which the queue follows. Errors: -ENOMEM. */
int lull__h2_stream_respond(lull__h2_stream *stream, const lull__h2_header *headers, size_t count);

/* Server: drops the queue and ends the stream with these headers. Errors: -ENOMEM. */
int lull__h2_stream_finish(lull__h2_stream *stream, const lull__h2_header *headers, size_t count);

/* Takes note of more in the queue, or of `ending`. */
void lull__h2_stream_push(lull__h2_stream *stream);

static inline size_t lull__h2_stream_unsent(const lull__h2_stream *stream)
{
    return stream->queue.size - stream->offset;
}

/* How much more the peer may send, once it has the credit that was given so far. */
size_t lull__h2_stream_window(const lull__h2_stream *stream);

/* Lets the peer send `size` more. If the reader `keeps_up`, the window grows. */
void lull__h2_stream_credit(lull__h2_stream *stream, size_t size, bool keeps_up);

/* Closes the stream at once, with no `closed` event. */
void lull__h2_stream_reset(lull__h2_stream *stream, uint32_t error);

/* Makes a closed stream that kept what it sent ready to be opened again. */
void lull__h2_stream_rewind(lull__h2_stream *stream);

/* Frees a closed stream's queues. */
void lull__h2_stream_clear(lull__h2_stream *stream);

/* ---- The connection ---- */

typedef enum {
    LULL__H2_OPEN,
    LULL__H2_DONE,   /* it has left in good order: flush, and close with care */
    LULL__H2_BROKEN, /* a GOAWAY says why: flush, and close soon */
    LULL__H2_DEAD    /* close now */
} lull__h2_condition_kind;

/* `settings` and `events` are borrowed. Errors: -ENOMEM. */
int lull__h2_new(lull__h2 **ret, const lull__h2_settings *settings, const lull__h2_events *events,
                 void *owner, lull__time now);
void lull__h2_free(lull__h2 *h2);

void lull__h2_receive(lull__h2 *h2, lull_bytes bytes, lull__time now);

/* Adds whole frames to the output until it is full, and returns it. */
lull__output *lull__h2_send(lull__h2 *h2, lull__time now);
lull__output *lull__h2_output(lull__h2 *h2);

/* About how much memory the output takes, with the frames that wait to enter it. */
size_t lull__h2_backlog(const lull__h2 *h2);

/* The next time to call lull__h2_tick(). */
lull__time lull__h2_next_tick(const lull__h2 *h2);
void lull__h2_tick(lull__h2 *h2, lull__time now);

lull__h2_condition_kind lull__h2_condition(const lull__h2 *h2);

/* Why it is broken or dead, or what the peer's GOAWAY complained of; or NULL. */
const char *lull__h2_failure(const lull__h2 *h2);

/* Ends every stream that is left, as lost or unseen. */
void lull__h2_close_streams(lull__h2 *h2);

/* From `when` on, a server asks the peer to leave, in two steps. A client opens no more streams,
 * and leaves after its last. */
void lull__h2_leave(lull__h2 *h2, lull__time when);

/* Sends the final GOAWAY without waiting. */
void lull__h2_leave_now(lull__h2 *h2);

/* Client: whether it will never open another stream. */
bool lull__h2_is_leaving(const lull__h2 *h2);

/* Server: the streams that the peer opened after the final GOAWAY. */
uint64_t lull__h2_rejected(const lull__h2 *h2);
