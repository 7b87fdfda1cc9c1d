/* Maps: the last entry for a key wins. */
#include "wire/map.h"

#include <errno.h>

#include "base/macros.h"
#include "base/pool.h"
#include "base/random.h"
#include "wire/field.h"

enum { LARGEST_WITHOUT_TABLE = 8 };
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    const uint8_t *bytes;
    size_t size;
} key;

static key key_of(const ProtobufCMessage *entry)
{
    const lull__field *field = &entry->descriptor->fields[0];
    const void *member = lull__field_member(entry, field);
    if (field->type != PROTOBUF_C_TYPE_STRING)
        return (key){member, lull__field_is_wide(field) ? sizeof(uint64_t) : sizeof(uint32_t)};
    const char *text = *(const char *const *)member;
    return (key){(const uint8_t *)text, strlen(text)};
}

static bool is_same(key a, key b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

/* The multiplier is random, so that a peer cannot choose keys that collide. */
static uint32_t hash(key of)
{
    static LULL__THREAD_LOCAL uint64_t multiplier;
    if (!multiplier)
        multiplier = (uint64_t)lull__random_below(INT64_MAX) * 2 ^ GOLDEN_RATIO;
    uint64_t state = multiplier;
    for (size_t i = 0; i < of.size; i++)
        state = ((state << 29 | state >> 35) ^ of.bytes[i]) * multiplier;
    return (uint32_t)((state ^ state >> 32) * GOLDEN_RATIO >> 32);
}

static size_t keep_last_of_few(ProtobufCMessage **entries, size_t count)
{
    key keys[LARGEST_WITHOUT_TABLE];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        keys[kept] = key_of(entries[i]);
        size_t place = 0;
        while (place < kept && !is_same(keys[place], keys[kept]))
            place++;
        entries[place] = entries[i];
        kept += place == kept;
    }
    return kept;
}

int lull__map_keep_last(ProtobufCMessage **entries, size_t *count)
{
    if (*count <= LARGEST_WITHOUT_TABLE) {
        *count = keep_last_of_few(entries, *count);
        return 0;
    }

    /* Each cell holds a place among the entries that are kept, counted from 1. */
    size_t cells = (size_t)4 << (63 - __builtin_clzll(*count));
    uint32_t *table = lull__pool_alloc(cells * sizeof *table);
    if (!table)
        return -ENOMEM;
    memset(table, 0, cells * sizeof *table);

    uint32_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        key wanted = key_of(entries[i]);
        size_t cell = hash(wanted) & (cells - 1);
        while (table[cell] && !is_same(key_of(entries[table[cell] - 1]), wanted))
            cell = (cell + 1) & (cells - 1);
        if (!table[cell])
            table[cell] = ++kept;
        entries[table[cell] - 1] = entries[i];
    }
    lull__pool_free(table);
    *count = kept;
    return 0;
}
