/* A client and a server joined in memory, with a clock that the test moves. */
#pragma once

#include <nghttp2/nghttp2.h>
#include <string.h>

#include "base/macros.h"
#include "h2/h2.h"
#include "tests/support/unit.h"

/* A stream, and what its events have told. */
typedef struct {
    lull__h2_stream stream;
    char headers[256]; /* "name=value;" for each, as far as there is room */
    size_t queued, received;
    int blocks, progress;
    bool oversized, input_ended, closed;
    lull__h2_ending ending;
    uint32_t error;
    bool hoards;       /* gives no credit for what it receives */
    size_t last_words; /* queued, with the end, inside the `progress` event */
} probe;

typedef struct {
    uint8_t type, flags;
    int32_t id;
    size_t length;
    uint32_t words[2]; /* the start of the payload */
} frame;

typedef struct {
    lull__h2 *h2;
    lull__h2_settings settings; /* may be changed before pair_make() */
    probe streams[64];
    size_t n_streams;
    frame frames[1 << 16]; /* those that it sent */
    size_t n_frames;
    int ready, leaving, expired;
    bool too_many_pings, refuses;
} side;

extern side client, server;
extern lull__time now;

void pair_make(void);

/* pair_make() and the handshake. */
void pair_join(void);
void pair_free(void);

/* Gives one outputful to `to`, or with NULL to nobody. Returns its size. */
size_t carry(side *from, side *to);

/* Carries both ways until neither has more to say. */
void exchange(void);

/* Moves the clock, and ticks each side that asked for it, without carrying anything. */
void advance(lull__time span);

/* Has `to` receive a frame that its peer did not send. */
void inject(side *to, uint8_t type, uint8_t flags, int32_t id, const void *payload, size_t size);

/* A request of the fields in HPACK's static table, followed by the encoded fields in `more`. */
void inject_request(int32_t id, const void *more, size_t size);

probe *request(size_t size, bool end);
void request_again(probe *call);
void respond(probe *call, size_t size, bool end);
void send_more(probe *call, size_t size, bool end);

/* A request that has reached the server. Returns the server's end. */
probe *open_call(void);

size_t count_frames(const side *from, uint8_t type);
const frame *last_frame(const side *from, uint8_t type);

void assert_ended(const probe *call, lull__h2_ending ending);
void assert_broken(side *which, uint32_t error, const char *why);
