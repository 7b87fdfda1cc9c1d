/* A server, and calls to it, that use every feature and pass every failure on. Nothing here
 * allocates, so each failed allocation is lull's. */
#pragma once

#include <lull/lull.h>

#include "drain.lull.h"

/* Check's own assertions allocate even when they pass, and would take the failure for themselves.
 */
#define EXPECT(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))
_Noreturn void fail_test(const char *file, int line, const char *condition);

/* The allocation that is to fail, for that message. */
extern int current_allocation;

typedef struct {
    bool tls, on_worker;
    bool careful; /* the channel checks its server's health, and has a retry policy */
    lull_method_kind kind;
    lull_compression compression;
    lull_code ending; /* a failure comes with a rich status */
    size_t payload;   /* the size of each message */
} plan;

typedef struct {
    lull_server *server;
    char target[32];
} test_server;

/* Makes and starts a server. On failure too, pass it to stop_server(). */
int start_server(test_server *ret, bool tls);

/* Drains it, if it was started, and frees it. Returns its report. */
lull_drain_report stop_server(test_server *server);

/* On failure too, close the channel. */
int open_channel(lull_channel **ret, const test_server *server, const plan *how);

/* Starts the call, which is then at the point where its requests could be sent. */
int begin_call(lull_channel *channel, const plan *how, lull_call **ret);

/* Carries the call to its end and releases it. Whether it ended as planned, in which case all that
 * it brought was checked. */
bool finish_call(lull_call *call, const plan *how);

/* Adds the services whose handlers echo what they get. */
int serve_echoes(lull_server *server);

#define ECHO_KEY "echo-bin"
#define ENDING_KEY "ending"
enum { STREAM_LENGTH = 2, MAX_PAYLOAD = 300000 };
