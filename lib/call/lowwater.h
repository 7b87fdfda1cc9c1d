/* Fewer wake-ups for large messages. While the peer is in the middle of one, the socket counts as
 * readable only once the rest is there, and not for each frame. */
#pragma once

#include <stddef.h>

#include "base/clock.h"
#include "base/macros.h"
#include "net/transport.h"

/* If the rest does not come, the mark falls after one to two steps, and nothing else on the
 * connection is held up for longer. Whole steps let a loop's connections share their timers. */
#define LULL__LOW_WATER_STEP LULL__MS(1)
/* Small messages are the ones that are in a hurry, so after one the mark stays down this long. */
#define LULL__LOW_WATER_REST LULL__SEC(1)
#define LULL__LOW_WATER_SMALL_BYTES LULL__KIB(8)

/* Of a connection. A zeroed one holds nothing up. */
typedef struct {
    size_t mark; /* the socket's, or 0 for any input */
    lull__time falls_at, rests_until;
    uint64_t reads;
    size_t expected; /* by the streams that the current read has brought data for */
} lull__low_water;

/* A stream's part of `expected`. */
typedef struct {
    uint64_t read;
    size_t expected;
} lull__low_water_share;

/* During a read: a stream needs `size` more bytes for its message, and the peer is free to send
 * them. This replaces what the stream said before. */
void lull__low_water_expect(lull__low_water *water, lull__low_water_share *share, size_t size);

/* During a read: a message of `size` bytes is whole. */
static inline void lull__low_water_note_message(lull__low_water *water, size_t size, lull__time now)
{
    if (size < LULL__LOW_WATER_SMALL_BYTES)
        water->rests_until = now + LULL__LOW_WATER_REST;
}

/* After each read that brought `size` bytes. */
void lull__low_water_adjust(lull__low_water *water, const lull__transport *transport, size_t size,
                            lull__time now);

/* The next time to call lull__low_water_tick(). */
static inline lull__time lull__low_water_next_tick(const lull__low_water *water)
{
    return water->mark ? water->falls_at : LULL__NEVER;
}

void lull__low_water_tick(lull__low_water *water, const lull__transport *transport, lull__time now);
