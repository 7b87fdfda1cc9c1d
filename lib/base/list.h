/* An intrusive, circular, doubly linked list. A head and a node have the same type. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

typedef struct lull__list {
    struct lull__list *previous, *next;
} lull__list;

static inline void lull__list_init(lull__list *list)
{
    list->previous = list->next = list;
}

/* For a node: whether it is in no list. */
static inline bool lull__list_is_empty(const lull__list *list)
{
    return list->next == list;
}

static inline void lull__list_append(lull__list *list, lull__list *node)
{
    node->previous = list->previous;
    node->next = list;
    list->previous->next = node;
    list->previous = node;
}

/* Harmless on a node that is initialised and in no list. */
static inline void lull__list_remove(lull__list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    lull__list_init(node);
}

/* The body may remove `node`, and no other. */
#define LULL__LIST_FOREACH(node, list)                                                      \
    for (lull__list * (node) = (list)->next, *node##_next = (node)->next; (node) != (list); \
         (node) = node##_next, node##_next = (node)->next)
