/* The look at a user's message before protobuf-c packs it. */
#pragma once

#include "base/log.h"
#include "wire/field.h"

/* The most that a field adds to its value's bytes: a tag, and a length or a number. */
enum { LULL__FIELD_BOUND = 15 };

typedef struct {
    uint64_t bound; /* the encoding is no longer than this */
    size_t submessages;
    bool needs_retouch; /* protobuf-c would leave something out; see lull__retouch() */
    lull__reason *reason;
} lull__inspection;

/* Checks that protobuf-c can pack `message` safely and that peers will accept it. `inspection`
 * starts zeroed but for `reason`. Errors, with a fault to finish: -EBADMSG; -EMSGSIZE. */
int lull__inspect(const ProtobufCMessage *message, lull__inspection *inspection);

/* Whether protobuf-c leaves out this field although it is set: -0.0, or the chosen member of a
 * oneof if that is NULL. */
bool lull__inspect_is_dropped(const ProtobufCMessage *message, const lull__field *field);
