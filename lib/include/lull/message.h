/* What lull-rpcgen records of a field beyond what protobuf-c does. */
#ifndef LULL_MESSAGE_H
#define LULL_MESSAGE_H

#include <lull/base.h>
#include <protobuf-c/protobuf-c.h>

/* Bits of ProtobufCFieldDescriptor's `flags`, well above protobuf-c's own. */
#define LULL_FIELD_UTF8 (1u << 16)        /* a string that must be valid UTF-8 */
#define LULL_FIELD_MAP (1u << 17)         /* a repeated field of map entries */
#define LULL_FIELD_CLOSED_ENUM (1u << 18) /* a number that the enum lacks is an unknown field */

#endif
