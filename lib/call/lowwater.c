/* The socket's low-water mark: when it is raised, and when it falls again. */
#include "call/lowwater.h"

/* A peer that sends less at a time is too slow to wait for. */
#define LEAST_READ_BYTES LULL__KIB(8)
#define LOWEST_MARK LULL__KIB(16)
#define HIGHEST_MARK LULL__KIB(128)

static void set_mark(lull__low_water *water, const lull__transport *transport, size_t mark)
{
    if (mark != water->mark)
        lull__transport_set_low_water(transport, mark);
    water->mark = mark;
}

void lull__low_water_expect(lull__low_water *water, lull__low_water_share *share, size_t size)
{
    if (share->read == water->reads)
        water->expected -= share->expected;
    water->expected += size;
    *share = (lull__low_water_share){water->reads, size};
}

void lull__low_water_adjust(lull__low_water *water, const lull__transport *transport, size_t size,
                            lull__time now)
{
    bool pays =
        size >= LEAST_READ_BYTES && water->expected >= LOWEST_MARK && now >= water->rests_until;
    set_mark(water, transport, pays ? LULL__MIN(water->expected, HIGHEST_MARK) : 0);
    if (pays)
        water->falls_at = now - now % LULL__LOW_WATER_STEP + 2 * LULL__LOW_WATER_STEP;
    water->expected = 0;
    water->reads++;
}

void lull__low_water_tick(lull__low_water *water, const lull__transport *transport, lull__time now)
{
    if (now >= lull__low_water_next_tick(water))
        set_mark(water, transport, 0);
}
