/* Messages to and from bytes, through protobuf-c, with the checks that it lacks. Any thread. */
#pragma once

#include <lull/service.h>

#include "base/arena.h"
#include "base/block.h"
#include "base/log.h"

/* Decodes into `arena`; the result does not point into `bytes`. Errors, each with a reason:
 * -EBADMSG if malformed or nested too deeply; -EMSGSIZE if the result would take more than
 * `max_memory`; -ENOMEM. */
int lull__decode(const ProtobufCMessageDescriptor *type, lull_bytes bytes, size_t max_memory,
                 lull__arena *arena, const ProtobufCMessage **ret, lull__reason *reason);

/* As lull__decode(), but large `bytes` values may be left where they are. Returns 1 if so, and then
 * `bytes` must last as long as the result; 0 if not. */
int lull__decode_in_place(const ProtobufCMessageDescriptor *type, lull_bytes bytes,
                          size_t max_memory, lull__arena *arena, const ProtobufCMessage **ret,
                          lull__reason *reason);

/* Encodes into a new block, after `headroom` bytes that count in its size and are left unset.
 * Errors, each with a reason: -EBADMSG; -EMSGSIZE at 2 GiB; -ENOMEM. */
int lull__encode(const ProtobufCMessage *message, size_t headroom, lull__block **ret,
                 lull__reason *reason);
