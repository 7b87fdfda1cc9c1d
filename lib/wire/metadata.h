/* One section of a call's custom metadata, kept in an arena. A zeroed section is empty. */
#pragma once

#include <lull/call.h>

#include "base/arena.h"
#include "base/log.h"

typedef struct lull__meta_entry {
    lull_meta meta; /* the key and the value each have a NUL after them */
    size_t key_size;
    struct lull__meta_entry *next;
} lull__meta_entry;

typedef struct {
    lull__meta_entry *first, *last;
    size_t count;
    size_t bytes; /* as HTTP/2 counts a header list */
} lull__metadata;

/* Keeps a header from the peer for the user: a "-bin" value is split at commas and decoded.
 * Errors: -EBADMSG for bad base64; -ENOMEM. */
int lull__metadata_receive(lull__metadata *section, lull__arena *arena, const char *key,
                           size_t key_size, const char *value, size_t size);

/* Keeps an entry from the user as it goes on the wire: the key in lower case, a "-bin" value in
 * base64. Errors, each with a reason: -EINVAL for a forbidden character, or a key that gRPC or
 * HTTP/2 reserves (grpc-status-details-bin, grpc-retry-pushback-ms, grpc-trace-bin and
 * grpc-tags-bin are allowed); -EMSGSIZE if the section would pass 60 KiB; -ENOMEM. */
int lull__metadata_add(lull__metadata *section, lull__arena *arena, const lull_meta *entry,
                       lull__reason *reason);

/* The `nth` entry with `key`, in any case, or NULL. */
const lull_meta *lull__metadata_find(const lull__metadata *section, const char *key, size_t nth);
