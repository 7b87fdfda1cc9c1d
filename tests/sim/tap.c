/* Follows HTTP/2 frames, whose layout is in RFC 9113 section 4.1. */
#include "tests/sim/tap.h"

#include "tests/sim/world.h"

enum { HEADERS = 1, RST_STREAM = 3, GOAWAY = 7, WINDOW_UPDATE = 8 };

static uint32_t word(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)(bytes[1] << 16 | bytes[2] << 8 | bytes[3]);
}

static size_t payload_of_interest(const uint8_t *header)
{
    size_t length = word(header) >> 8;
    bool wanted = header[3] == GOAWAY || header[3] == RST_STREAM || header[3] == WINDOW_UPDATE;
    return wanted ? LULL__MIN(length, 4) : 0;
}

static void note_frame(tap *frames)
{
    static const char *const names[] = {"DATA",          "HEADERS",      "PRIORITY", "RST_STREAM",
                                        "SETTINGS",      "PUSH_PROMISE", "PING",     "GOAWAY",
                                        "WINDOW_UPDATE", "CONTINUATION"};
    const uint8_t *header = frames->start;
    uint8_t type = header[3];
    uint32_t length = word(header) >> 8, stream = word(header + 5);
    uint32_t value = frames->have > TAP_FRAME_HEADER_BYTES ? word(header + 9) : 0;
    trace("socket %d %s %s stream=%u flags=%x length=%u value=%u", frames->socket,
          frames->is_output ? "writes" : "reads", type < LULL__COUNT(names) ? names[type] : "?",
          stream, header[4], length, value);

    if (type == HEADERS && stream > frames->highest_stream) {
        frames->highest_stream = stream;
        frames->streams++;
    }
    if (type == GOAWAY && value != INT32_MAX) {
        EXPECT(!frames->is_output || !frames->saw_final_goaway || value <= frames->last_stream,
               "socket %d: the last stream of GOAWAY rose", frames->socket);
        frames->saw_final_goaway = true;
        frames->last_stream = value;
        frames->final_goaway_at = lull__now();
    }
    frames->skip = TAP_FRAME_HEADER_BYTES + length - frames->have;
    frames->have = 0;
}

void tap_feed(tap *frames, const uint8_t *bytes, size_t size)
{
    while (size > frames->skip) {
        bytes += frames->skip;
        size -= frames->skip + 1;
        frames->skip = 0;
        frames->start[frames->have++] = *bytes++;
        if (frames->have >= TAP_FRAME_HEADER_BYTES &&
            frames->have == TAP_FRAME_HEADER_BYTES + payload_of_interest(frames->start))
            note_frame(frames);
    }
    frames->skip -= size;
}
