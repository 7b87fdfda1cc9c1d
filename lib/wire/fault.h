/* Reasons that name a field, such as "pkg.Parcel.stops[1].city is not valid UTF-8". They are built
 * from the inside out while a walk unwinds, so that a walk that succeeds pays nothing. */
#pragma once

#include "base/log.h"
#include "wire/field.h"

/* Starts a reason with what is wrong, such as "is NULL". Returns `error`. */
__attribute__((cold)) int lull__fault(lull__reason *reason, int error, const char *what);

/* The same for a string that lull__field_admits_string() turned down. */
__attribute__((cold)) int lull__fault_string(lull__reason *reason, const uint8_t *text,
                                             size_t size);

/* Puts a field in front, with `index` if it is repeated, unless that is SIZE_MAX. A path that grows
 * too long loses its middle. Returns `error`. */
__attribute__((cold)) int lull__fault_within(lull__reason *reason, int error,
                                             const lull__field *field, size_t index);

/* Finishes the reason for `error`, which needs no lull__fault() if it is -ENOMEM, and returns it.
 */
__attribute__((cold)) int lull__fault_finish(lull__reason *reason, int error,
                                             const ProtobufCMessageDescriptor *type);
