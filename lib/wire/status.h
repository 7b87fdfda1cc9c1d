/* A call's status on the wire: its code, its message and its rich details. */
#pragma once

#include <lull/service.h>

#include "base/arena.h"
#include "base/log.h"

/* gRPC's C core takes 8 KiB of trailers. They hold the message percent-encoded, and then the
 * message and the details again in base64. */
enum { LULL__STATUS_MESSAGE_BYTES = 1536, LULL__STATUS_DETAILS_BYTES = 3072 };

/* The value of grpc-status, as a static string. */
const char *lull__status_format_code(lull_code code);

/* LULL_UNKNOWN for anything that is not a known code. */
lull_code lull__status_parse_code(const char *text, size_t size);

/* The code for a response that has an HTTP status and no grpc-status. */
lull_code lull__status_from_http(int http_status);

/* The code for a stream that was reset with this HTTP/2 error. */
lull_code lull__status_from_reset(uint32_t error);

/* To and from the percent-encoded grpc-message. NULL only if memory ran out. A long message is cut
 * between characters, so that its trailers stay within what stock clients accept. */
const char *lull__status_encode_message(const char *message, lull__arena *arena);
const char *lull__status_decode_message(const char *text, size_t size, lull__arena *arena);

/* Appends `detail` to `details`, which starts zeroed and lives in `arena`.
 * Errors: those of lull__encode(); -EMSGSIZE if the details would not fit in trailers. */
int lull__status_add_detail(lull_bytes *details, const ProtobufCMessage *detail, lull__arena *arena,
                            lull__reason *reason);

/* Makes the google.rpc.Status for grpc-status-details-bin. Errors: -ENOMEM. */
int lull__status_pack(lull_code code, const char *message, lull_bytes details, lull__arena *arena,
                      lull_bytes *ret);

/* Finds the `nth` detail of `type` in a google.rpc.Status. Errors: -ENOENT, -EBADMSG, -ENOMEM. */
int lull__status_find_detail(lull_bytes status, const ProtobufCMessageDescriptor *type, size_t nth,
                             lull__arena *arena, const ProtobufCMessage **ret);
