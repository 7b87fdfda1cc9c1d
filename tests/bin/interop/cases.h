/* The cases of gRPC's interoperability tests. One that fails says why, and exits with 1. */
#pragma once

#include <lull/client.h>

typedef struct {
    const char *name;
    void (*run)(lull_channel *channel);
} test_case;

/* Ends with a zeroed case. */
extern const test_case test_cases[];

/* A channel to the server that the flags name, and its end. */
lull_channel *open_channel(void);
void close_channel(lull_channel *channel);
