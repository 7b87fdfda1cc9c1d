/* What lull-rpcgen adds to protobuf-c's description of a field, in `reserved_flags`.
 * Generated code holds these numbers, so they never change. */
#pragma once

enum {
    LULL__FIELD_UTF8 = 1,   /* a string that must be valid UTF-8 */
    LULL__FIELD_CLOSED = 2, /* an enum whose unlisted values count as unknown fields */
    LULL__FIELD_MAP = 4
};
