/* The quick look that decides whether protobuf-c may be given a message as it is. */
#pragma once

#include "wire/cursor.h"

typedef struct {
    bool has_maps;
    size_t blob_bytes; /* in `bytes` values that are large enough to be worth not copying */
} lull__survey;

/* True if protobuf-c either reads the message rightly or refuses it safely. Anything else, legal or
 * not, is for lull__rewrite(). Adds to `survey`. */
bool lull__scan(const ProtobufCMessageDescriptor *type, lull__cursor bytes, lull__survey *survey);
