/* What the parts of drain-server share. proto/drain.proto says what its handlers do. */
#ifndef LULL_TESTS_DRAIN_HANDLERS_H
#define LULL_TESTS_DRAIN_HANDLERS_H

#include "drain.lull.h"

typedef Drain__V1__Job job;
typedef Drain__V1__Result result;

#define GATE_POLL_MS 10

/* Their `arg` is the channel to the backend, or NULL. */
extern const drain_v1_on_loop_handlers on_loop_handlers;
extern const drain_v1_on_worker_handlers on_worker_handlers;

int ledger_open(const char *path);
void ledger_append(lull_call *call);

bool gate_is_open(void);
void sleep_ms(uint32_t count);

/* Blocks for the job's gate and its work. */
void work(const job *request);

result make_result(const job *request, uint32_t sequence);

/* Answers `call` with the outcome of `forwarded`. */
void pass_on(lull_call *call, lull_call *forwarded);

/* Blocks until the threads of the THREAD manner have ended. */
void join_reply_threads(void);

#endif
