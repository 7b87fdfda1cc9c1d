/* The careful reading of a message that the scan did not pass: either it says what is wrong, or it
 * writes the message again in a form that protobuf-c reads rightly. */
#pragma once

#include "base/log.h"
#include "wire/cursor.h"

/* What protobuf keeps as an unknown field, but protobuf-c would refuse or take for a known one,
 * is wrapped whole in a field with this number. No .proto file may use it. */
enum { LULL__WRAPPER_FIELD = 19000 };

typedef struct {
    uint8_t *bytes; /* from the pool; the caller frees it, also after a failure */
    size_t size;
} lull__rewritten;

/* `out` starts zeroed. With `in_place`, each `bytes` value is replaced by a ProtobufCBinaryData
 * that points to it. What is unpacked from the result needs lull__repair(). Errors: -EBADMSG, with
 * a fault to finish; -EMSGSIZE if `max_memory` cannot be enough; -ENOMEM. */
int lull__rewrite(const ProtobufCMessageDescriptor *type, lull__cursor bytes, bool in_place,
                  size_t max_memory, lull__rewritten *out, lull__reason *reason);
