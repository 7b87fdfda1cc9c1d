/* A block of header fields that is being put together. It lives on the stack. */
#pragma once

#include <errno.h>
#include <stdalign.h>
#include <string.h>

#include "h2/h2.h"
#include "wire/metadata.h"

enum { LULL__MOST_OWN_FIELDS = 12, LULL__FIELDS_STACK_BYTES = 1024 };

typedef struct {
    lull__h2_header *items;
    size_t count;
    lull__arena arena; /* also for the values; clear it */
    alignas(LULL__ARENA_ALIGNMENT) char memory[LULL__FIELDS_STACK_BYTES];
} lull__fields;

/* Makes room for the protocol's own fields and for `meta`. Errors: -ENOMEM. */
static inline int lull__fields_init(lull__fields *fields, const lull__metadata *meta)
{
    lull__arena_init(&fields->arena, fields->memory, sizeof fields->memory);
    fields->count = 0;
    fields->items = lull__arena_alloc(&fields->arena, (LULL__MOST_OWN_FIELDS + meta->count) *
                                                          sizeof *fields->items);
    return fields->items ? 0 : -ENOMEM;
}

static inline void lull__fields_add(lull__fields *fields, const char *name, const char *value,
                                    unsigned kind)
{
    fields->items[fields->count++] =
        (lull__h2_header){name, value, strlen(name), strlen(value), kind};
}

static inline void lull__fields_add_meta(lull__fields *fields, const lull__metadata *meta)
{
    for (const lull__meta_entry *each = meta->first; each; each = each->next)
        fields->items[fields->count++] = (lull__h2_header){
            each->meta.key, each->meta.value, each->key_size, each->meta.size, LULL__H2_COPY};
}
