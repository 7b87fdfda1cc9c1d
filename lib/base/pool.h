/* Memory for the call path: malloc behind free lists that belong to one thread.
 * Memory may be freed on any thread. A thread with no free lists goes straight to malloc. */
#pragma once

#include <stddef.h>

void *lull__pool_alloc(size_t size) __attribute__((malloc));
void *lull__pool_realloc(void *memory, size_t size);
void lull__pool_free(void *memory);

/* The bytes that may be used, which can be more than were asked for. */
size_t lull__pool_capacity(const void *memory);

/* Gives the calling thread free lists, if there is memory for them. */
void lull__pool_attach(void);

/* Gives back to malloc all that is in the calling thread's lists. */
void lull__pool_trim(void);

/* Frees the calling thread's lists. A thread that attached calls this before it ends. */
void lull__pool_detach(void);
