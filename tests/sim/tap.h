/* Follows the HTTP/2 frames in one direction of a connection, independently of lull and nghttp2. */
#pragma once

#include "base/clock.h"

enum { TAP_FRAME_HEADER_BYTES = 9, TAP_PREFACE_BYTES = 24 };

typedef struct {
    int socket;
    bool is_output;
    size_t skip; /* set this to pass over a client's preface */
    uint8_t start[TAP_FRAME_HEADER_BYTES + 8];
    size_t have;

    uint32_t streams, highest_stream; /* that HEADERS frames opened */
    bool saw_final_goaway;
    uint32_t last_stream; /* of that GOAWAY */
    lull__time final_goaway_at;
} tap;

void tap_feed(tap *frames, const uint8_t *bytes, size_t size);

static inline bool tap_is_between_frames(const tap *frames)
{
    return !frames->skip && !frames->have;
}
