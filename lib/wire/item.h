/* Header values that are lists: items between commas, with optional spaces (RFC 9110, 5.6.1). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t size;
} lull__item;

static inline lull__item lull__item_trim(const char *text, size_t size)
{
    while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\t'))
        size--;
    for (; size > 0 && (*text == ' ' || *text == '\t'); size--)
        text++;
    return (lull__item){text, size};
}

/* Takes the first item, which may be empty, off `list`. After the last, `list->text` is NULL. */
static inline lull__item lull__item_take(lull__item *list)
{
    const char *text = list->text;
    const char *comma = list->size ? memchr(text, ',', list->size) : NULL;
    size_t size = comma ? (size_t)(comma - text) : list->size;
    *list = comma ? (lull__item){comma + 1, list->size - size - 1} : (lull__item){NULL, 0};
    return lull__item_trim(text, size);
}
