/* Servers in the test's own process, for a channel to call. */
#pragma once

#include <lull/lull.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "hello.lull.h"
#include "tests/support/unit.h"

#define CHANNEL_OPTIONS(...) LULL_OPTIONS(lull_channel_options, __VA_ARGS__)
#define CALL_OPTIONS(...) LULL_OPTIONS(lull_call_options, __VA_ARGS__)

/* Greets at once, except that it keeps a call for "hold" in `held` and posts `holding`. */
typedef struct {
    lull_server *server;
    int port;
    char address[32];
    atomic_int calls;
    lull_call *held;
    sem_t holding;
} greeter;

/* On `port`, or with 0 on a free one. */
void greeter_start(greeter *self, int port);

/* Drains it, and checks that no call was cut off. */
void greeter_stop(greeter *self);

lull_channel *channel_to(const char *target, const lull_channel_options *options);

/* A call that `server` has in `held`. */
lull_call *start_held(lull_channel *channel, greeter *server);

/* The outcome of a blocking call. */
lull_code greet(lull_channel *channel, const lull_call_options *options);

void stop_loop(lull_executor *loop);
