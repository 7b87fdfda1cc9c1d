/* Making protobuf-c send the fields that it would leave out although they are set. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"

/* A copy of a message that passed lull__inspect(), with each such field among its unknown fields,
 * which protobuf-c sends as they are. It shares strings and bytes with the original. NULL if memory
 * ran out. */
ProtobufCMessage *lull__retouch(const ProtobufCMessage *message, lull__arena *arena);
