/* gzip and deflate for messages. Any thread. */
#pragma once

#include <lull/call.h>

#include "base/block.h"
#include "base/log.h"

#define LULL__ACCEPTED_ENCODINGS "identity,deflate,gzip"

/* The value of grpc-encoding. */
const char *lull__compression_name(lull_compression compression);

/* Reads grpc-encoding: a lull_compression, or -ENOTSUP. */
int lull__compression_parse(const char *text, size_t size);

/* Reads grpc-accept-encoding: a set with bit (1 << compression) for each that we know. */
unsigned lull__compression_parse_list(const char *text, size_t size);

/* Compresses into a new block, after `headroom` bytes as in lull__encode(). Errors: -ENOMEM. */
int lull__compress(lull_compression compression, lull_bytes bytes, size_t headroom,
                   lull__block **ret);

/* Decompresses into a new block. Errors, each with a reason: -EBADMSG; -ENOMEM; -EMSGSIZE as soon
 * as the result passes `max_size`. */
int lull__decompress(lull_compression compression, lull_bytes bytes, size_t max_size,
                     lull__block **ret, lull__reason *reason);
