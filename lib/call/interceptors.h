/* A server's or a channel's interceptors, in order. A zeroed list is empty. */
#pragma once

#include <lull/call.h>

typedef struct {
    struct lull__interceptor {
        lull_interceptor functions;
        void *arg;
    } * items; /* free() it */
    size_t count;
} lull__interceptors;

int lull__interceptors_add(lull__interceptors *list, const lull_interceptor *interceptor,
                           void *arg);

/* Runs `begin` until one turns the call down. Returns how many were reached. */
size_t lull__interceptors_begin(const lull__interceptors *list, lull_call *call);
void lull__interceptors_end(const lull__interceptors *list, size_t reached, lull_call *call);
