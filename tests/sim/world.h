/* The simulated machine: a clock, chance, and every loop of the process, all on one thread.
 * It stands in for base/clock.c, base/random.c and executor/thread.c. */
#pragma once

#include "base/log.h"
#include "base/random.h"
#include "executor/loop.h"

typedef void world_fn(void *arg, uint64_t value);

/* Starts a run. From here on, all that happens follows from the seed. */
void world_begin(uint64_t seed);

/* Until `until`, a loop that has work may have to wait up to `longest` for a processor. */
void world_stall_loops(lull__time longest, lull__time until);

/* How many processors lull finds. */
void world_set_processors(unsigned count);

/* Whether a descriptor became ready just too late for the poll that is under way. */
bool world_poll_misses(void);

/* Calls `function` outside of every loop, as another thread would. Ties go in the order given. */
void world_at(lull__time when, world_fn *function, void *arg, uint64_t value);

/* Runs one turn or one event, after moving the clock if nothing is due. False if nothing is left
 * to happen by `limit`; then the clock stands there, unless that is LULL__NEVER. */
bool world_step(lull__time limit);
void world_run_until(lull__time limit);

/* Shuts the executor down and frees it. */
void world_retire(lull_executor *executor);

/* Fails if a loop is still alive, or memory is still held. */
void world_end(void);

static inline bool one_in(int64_t count)
{
    return lull__random_below(count) == 0;
}

extern bool world_is_traced;
void trace(const char *format, ...) LULL_PRINTF(1, 2);

_Noreturn void world_fail(const char *format, ...) LULL_PRINTF(1, 2);

#define EXPECT(condition, ...) ((condition) ? (void)0 : world_fail(__VA_ARGS__))

/* For a call into lull that has no reason to fail. */
#define MUST(result) EXPECT((result) >= 0, "%s:%d: %s failed", __FILE__, __LINE__, #result)
