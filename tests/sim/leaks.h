/* Counts the memory that lull takes and does not give back. The linker sends its allocations here.
 */
#pragma once

#include <stddef.h>

void leaks_begin(void);

/* How many allocations since leaks_begin() are still held. */
size_t leaks_end(void);
