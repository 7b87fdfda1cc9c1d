/* Starting lull's threads. */
#pragma once

#include <pthread.h>

/* Starts a joinable thread with that name, on which no asynchronous signal is delivered. */
int lull__thread_start(pthread_t *ret, const char *name, void *(*run)(void *), void *arg);

/* Waits for the thread to end. */
void lull__thread_join(pthread_t thread);
