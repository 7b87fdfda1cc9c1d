/* The grpc-timeout header. */
#pragma once

#include "base/clock.h"

enum { LULL__TIMEOUT_TEXT_BYTES = 10 };

/* A span, which stops at LULL__NEVER, or -EINVAL. */
lull__time lull__timeout_parse(const char *text, size_t size);

/* Writes a positive span, rounded up, with a NUL after it. Returns its length. */
size_t lull__timeout_format(lull__time span, char text[LULL__TIMEOUT_TEXT_BYTES]);
