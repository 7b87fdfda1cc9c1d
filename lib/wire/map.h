/* Maps, which protobuf-c knows only as arrays of entries. */
#pragma once

#include <protobuf-c/protobuf-c.h>

/* Of the entries with one key, keeps the last, in the place of the first. No string key is NULL.
 * Errors: -ENOMEM. */
int lull__map_keep_last(ProtobufCMessage **entries, size_t *count);
