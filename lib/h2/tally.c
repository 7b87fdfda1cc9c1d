/* Counts the peer's frames by their fixed headers. nghttp2 says nothing of the frames that it
 * ignores, yet those are the floods, and the streams that a final GOAWAY rejects. */
#include <string.h>

#include "h2/session.h"

/* The layout is in RFC 9113 section 4.1. Returns the payload's length. */
static size_t count_frame(lull__h2 *h2, const uint8_t *header)
{
    size_t length = (size_t)header[0] << 16 | (size_t)header[1] << 8 | header[2];
    int32_t id = (header[5] & 0x7f) << 24 | header[6] << 16 | header[7] << 8 | header[8];

    switch (header[3]) {
    case NGHTTP2_HEADERS:
        if (h2->settings->is_client)
            break;
        if (id <= h2->tally.highest_stream) {
            lull__flood_spend(h2, LULL__FLOOD_EMPTY_FRAMES, 1);
            break;
        }
        h2->tally.highest_stream = id;
        if (h2->goaway.state == LULL__GOAWAY_FINAL) {
            h2->tally.rejected++;
            lull__flood_spend(h2, LULL__FLOOD_RESETS, 1);
        }
        break;
    case NGHTTP2_DATA:
        if (!length)
            lull__flood_spend(h2, LULL__FLOOD_EMPTY_FRAMES, 1);
        break;
    case NGHTTP2_RST_STREAM:
        lull__flood_spend(h2, LULL__FLOOD_RESETS, 1);
        break;
    case NGHTTP2_PING:
        lull__flood_spend(h2, LULL__FLOOD_PINGS, 1);
        break;
    case NGHTTP2_SETTINGS:
        lull__flood_spend(h2, LULL__FLOOD_SETTINGS, 1);
        break;
    case NGHTTP2_WINDOW_UPDATE:
        lull__flood_spend(h2, LULL__FLOOD_WINDOW_UPDATES, 1);
        break;
    default:
        lull__flood_spend(h2, LULL__FLOOD_EMPTY_FRAMES, 1);
        break;
    }
    return length;
}

void lull__tally_frames(lull__h2 *h2, lull_bytes bytes)
{
    lull__tally *tally = &h2->tally;
    const uint8_t *next = bytes.data;
    size_t left = bytes.size;
    while (left > tally->skip) {
        next += tally->skip;
        left -= tally->skip;
        size_t missing = LULL__H2_FRAME_HEADER_BYTES - tally->header_size;
        if (missing == LULL__H2_FRAME_HEADER_BYTES && left >= missing) {
            tally->skip = missing + count_frame(h2, next);
            continue;
        }
        tally->skip = LULL__MIN(missing, left);
        memcpy(tally->header + tally->header_size, next, tally->skip);
        tally->header_size = (tally->header_size + tally->skip) % LULL__H2_FRAME_HEADER_BYTES;
        if (!tally->header_size)
            tally->skip += count_frame(h2, tally->header);
    }
    tally->skip -= left;
}
