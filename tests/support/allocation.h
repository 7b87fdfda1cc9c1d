/* Failed allocations, for a program that lists allocation.c and links with $(FAILING_ALLOCATIONS).
 * Only the allocations that lull itself makes count. */
#pragma once

#include <stdbool.h>

/* Makes the calling thread's `nth` allocation from now fail, counting from 1. */
void fail_allocation(int nth);

/* The same, counting those of all threads together. */
void fail_allocation_anywhere(int nth);

/* Lets all succeed again. Whether one had failed. */
bool allocation_failed(void);
