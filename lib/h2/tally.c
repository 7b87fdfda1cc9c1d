/* Counts the peer's frames by their fixed headers. nghttp2 says nothing of the frames that it
 * ignores, yet those are the floods, and the streams that a final GOAWAY rejects. */
#include <string.h>

#include "h2/session.h"

enum { RESET_BYTES = 4 };

/* gRPC's C core resets a stream whose call ended before its HEADERS went out. RFC 9113 section 6.4
 * has that end the connection, and nghttp2 would; but its other calls have done no wrong. */
static bool is_unopened(const lull__h2 *h2, int32_t id)
{
    return !h2->settings->is_client && id % 2 && id > h2->tally.highest_stream;
}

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
        h2->tally.hides = length == RESET_BYTES && is_unopened(h2, id);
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

static lull_bytes take(lull_bytes *input, size_t most)
{
    lull_bytes taken = {input->data, LULL__MIN(most, input->size)};
    *input = (lull_bytes){(const uint8_t *)input->data + taken.size, input->size - taken.size};
    return taken;
}

/* A header that comes in pieces is held back until it can be judged. */
static lull_bytes gather_header(lull__h2 *h2, lull_bytes *input)
{
    lull__tally *tally = &h2->tally;
    lull_bytes piece = take(input, LULL__H2_FRAME_HEADER_BYTES - tally->header_size);
    memcpy(tally->header + tally->header_size, piece.data, piece.size);
    tally->header_size = (tally->header_size + piece.size) % LULL__H2_FRAME_HEADER_BYTES;
    if (tally->header_size)
        return (lull_bytes){0};
    tally->skip = count_frame(h2, tally->header);
    return (lull_bytes){tally->header, tally->hides ? 0 : LULL__H2_FRAME_HEADER_BYTES};
}

lull_bytes lull__tally_frames(lull__h2 *h2, lull_bytes *input)
{
    lull__tally *tally = &h2->tally;
    if (tally->hides) {
        tally->skip -= take(input, tally->skip).size;
        tally->hides = tally->skip > 0;
        return (lull_bytes){0};
    }
    if (tally->header_size || (!tally->skip && input->size < LULL__H2_FRAME_HEADER_BYTES))
        return gather_header(h2, input);

    size_t end = tally->skip;
    while (end + LULL__H2_FRAME_HEADER_BYTES <= input->size) {
        size_t size =
            LULL__H2_FRAME_HEADER_BYTES + count_frame(h2, (const uint8_t *)input->data + end);
        if (tally->hides) {
            tally->skip = size;
            return take(input, end);
        }
        end += size;
    }
    lull_bytes passed = take(input, end);
    tally->skip = end - passed.size;
    return passed;
}
