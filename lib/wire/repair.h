/* Putting right, in a message that protobuf-c has unpacked, what bytes could not tell it. */
#pragma once

#include "base/log.h"
#include "wire/field.h"

typedef struct {
    bool rewritten, in_place; /* how lull__rewrite() was called, if at all */
    ProtobufCAllocator *allocator;
    lull__reason *reason;
} lull__repairs;

/* Leaves each map with one whole entry for each key, and undoes the disguises of lull__rewrite().
 * Errors: -ENOMEM; -EBADMSG, with a fault to finish, also if the allocator fails. */
int lull__repair(ProtobufCMessage *message, const lull__repairs *repairs);
