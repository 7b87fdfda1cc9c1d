/* Failed allocations, for a program that lists allocation.c and links with $(FAILING_ALLOCATIONS).
 * Only the calling thread's allocations count, and only those that lull itself makes. */
#pragma once

#include <stdbool.h>

/* Makes the `nth` allocation from now fail, counting from 1. */
void fail_allocation(int nth);

/* Lets all succeed again. Whether one had failed. */
bool allocation_failed(void);
