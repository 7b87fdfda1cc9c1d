/* The inside of an HTTP/2 connection, shared by the files of this folder. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "base/log.h"
#include "h2/h2.h"

#define LULL__H2_FIRST_STREAM_WINDOW LULL__MIB(1)
#define LULL__H2_MAX_STREAM_WINDOW LULL__MIB(16)
/* Streams give the back-pressure, so the connection's window only has to stay out of the way. */
#define LULL__H2_CONNECTION_WINDOW LULL__MIB(256)
#define LULL__H2_MAX_FRAME_BYTES LULL__KIB(256)
enum { LULL__H2_FRAME_HEADER_BYTES = 9, LULL__H2_PING_BYTES = 8 };

typedef enum {
    LULL__GOAWAY_STAYING,
    LULL__GOAWAY_ASKED,   /* waiting for the time, and for a new connection's first stream */
    LULL__GOAWAY_NOTICED, /* GOAWAY(2^31-1) and a PING are sent */
    LULL__GOAWAY_ACKED,
    LULL__GOAWAY_FINAL
} lull__goaway_state;

typedef struct {
    lull__goaway_state state;
    lull__time asked_at, noticed_at, acked_at;
} lull__goaway;

typedef struct {
    lull__time pinged_at;      /* LULL__NEVER unless we wait for a sign of life */
    lull__time peer_pinged_at; /* 0 before its first */
    uint64_t frames_sent_then;
    unsigned strikes;
    lull__time aged_at, expires_at;
} lull__keepalive;

typedef enum {
    LULL__FLOOD_RESETS,
    LULL__FLOOD_PINGS,
    LULL__FLOOD_SETTINGS,
    LULL__FLOOD_WINDOW_UPDATES,
    LULL__FLOOD_EMPTY_FRAMES,
    LULL__FLOOD_KINDS
} lull__flood_kind;

typedef struct {
    int64_t spent;
    lull__time refilled_at;
    uint64_t frames_sent_then;
} lull__flood_bucket;

typedef struct {
    size_t skip; /* bytes before the next frame header */
    bool hides;  /* those from nghttp2 */
    uint8_t header[LULL__H2_FRAME_HEADER_BYTES];
    size_t header_size;
    int32_t highest_stream;
    uint64_t rejected;
} lull__tally;

typedef struct {
    lull__list line;
    size_t sent_ahead;
} lull__turns;

struct lull__h2 {
    nghttp2_session *session;
    const lull__h2_settings *settings;
    const lull__h2_events *events;
    void *owner;
    lull__output output;

    lull__list streams;
    size_t n_streams;
    int32_t last_accepted;
    uint64_t frames_sent; /* HEADERS and DATA: the useful ones */
    size_t block_sent;    /* of a header block that needs CONTINUATION frames */

    lull__h2_stream *receiving; /* the stream whose header block is being read */
    size_t header_bytes;

    lull__time now, created_at, received_at, last_stream_at, idle_since;
    lull__time ready_at; /* LULL__NEVER during the handshake */

    lull__h2_condition_kind condition; /* never LULL__H2_DONE, which is worked out when asked */
    char *failure;

    lull__goaway goaway;
    lull__keepalive keepalive;
    lull__flood_bucket flood[LULL__FLOOD_KINDS];
    lull__tally tally;
    lull__turns turns;
};

/* memory.c: an unset connection and the allocator for its session, or NULL. */
lull__h2 *lull__h2_allocate(nghttp2_mem *for_session);
void lull__h2_deallocate(lull__h2 *h2);

/* session.c */
void lull__h2_explain(lull__h2 *h2, const char *format, ...) LULL_PRINTF(2, 3);
void lull__h2_kill(lull__h2 *h2, const char *why);
void lull__h2_break(lull__h2 *h2, uint32_t error, const char *why);
/* Kills the connection if `result`, from nghttp2, is an error. */
void lull__h2_check(lull__h2 *h2, int result);

/* receive.c and send.c */
void lull__h2_set_receive_callbacks(nghttp2_session_callbacks *callbacks);
void lull__h2_set_send_callbacks(nghttp2_session_callbacks *callbacks);
nghttp2_data_provider lull__h2_data_provider(lull__h2_stream *stream);

/* stream.c */
void lull__h2_stream_attach(lull__h2 *h2, lull__h2_stream *stream, int32_t id);
void lull__h2_stream_resume(lull__h2_stream *stream);
void lull__h2_stream_closed(lull__h2_stream *stream, lull__h2_ending ending, uint32_t error);

/* turns.c */
bool lull__turns_must_wait(lull__h2_stream *stream);
bool lull__turns_can_advance(const lull__h2 *h2);
void lull__turns_advance(lull__h2 *h2);
void lull__turns_note_sent(lull__h2_stream *stream, size_t size);

/* goaway.c */
lull__time lull__goaway_next_tick(const lull__h2 *h2);
void lull__goaway_tick(lull__h2 *h2);
void lull__goaway_sent(lull__h2 *h2, const nghttp2_goaway *frame);
void lull__goaway_ping_acked(lull__h2 *h2, const uint8_t *payload);
void lull__goaway_received(lull__h2 *h2, const nghttp2_goaway *frame);
void lull__goaway_send_final(lull__h2 *h2, uint32_t error, const char *debug);

/* keepalive.c */
#define LULL__TOO_MANY_PINGS "too_many_pings"
void lull__keepalive_init(lull__h2 *h2);
lull__time lull__keepalive_next_tick(const lull__h2 *h2);
void lull__keepalive_tick(lull__h2 *h2);
void lull__keepalive_pinged(lull__h2 *h2);

/* flood.c: breaks the connection if the peer has overspent. */
void lull__flood_spend(lull__h2 *h2, lull__flood_kind kind, int64_t cost);
void lull__flood_excuse_reset(lull__h2 *h2, const lull__h2_stream *stream);
void lull__flood_check_unsent(lull__h2 *h2);

/* tally.c: takes some of `input`, and returns what nghttp2 is to see of it, perhaps nothing. */
lull_bytes lull__tally_frames(lull__h2 *h2, lull_bytes *input);
