/* The simulated machine. */
#include "tests/sim/world.h"

#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "executor/executor.h"
#include "executor/thread.h"
#include "tests/sim/leaks.h"
#include "tests/sim/poller.h"

enum { MAX_LOOPS = 32, MAX_EVENTS = 1 << 18, MAX_STEPS_AT_ONE_TIME = 1000000, STALL_ODDS = 8 };
#define START LULL__SEC(1000)

typedef struct {
    lull__time when;
    uint64_t order, value;
    world_fn *function;
    void *arg;
} event;

typedef struct {
    lull_executor *loop;
    lull__time stalled_until;
} loop_thread;

static struct {
    lull__time now, longest_stall, stalls_end;
    uint64_t chance, order, steps_at_this_time;
    loop_thread threads[MAX_LOOPS];
    size_t n_threads, n_events, processors;
} world = {.now = START};

static event heap[MAX_EVENTS];

bool world_is_traced;

lull__time lull__now(void)
{
    return world.now;
}

/* SplitMix64. */
int64_t lull__random_below(int64_t bound)
{
    uint64_t bits = world.chance += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bound > 0 ? (int64_t)((bits ^ bits >> 31) % (uint64_t)bound) : 0;
}

LULL_PRINTF(1, 0) static void print_line(const char *format, va_list arguments)
{
    fprintf(stderr, "%10.6f ", lull__seconds(world.now - START));
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void trace(const char *format, ...)
{
    if (!world_is_traced)
        return;
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void world_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    abort();
}

static void trace_log(void *arg, lull_log_level level, const char *line)
{
    (void)arg, (void)level;
    trace("lull: %s", line);
}

void world_begin(uint64_t seed)
{
    memset(&world, 0, sizeof world);
    world.now = START;
    world.processors = 1;
    world.chance = seed;
    world.chance = (uint64_t)lull__random_below(INT64_MAX);
    lull_log_set_handler(LULL_LOG_DEBUG, trace_log, NULL);
    leaks_begin();
}

void world_end(void)
{
    world_run_until(LULL__NEVER);
    EXPECT(world.n_threads == 0, "%zu loops never terminated", world.n_threads);
    size_t leaked = leaks_end();
    EXPECT(leaked == 0, "%zu allocations leaked", leaked);
}

/* ---- Events ---- */

static bool is_before(const event *a, const event *b)
{
    return a->when != b->when ? a->when < b->when : a->order < b->order;
}

void world_at(lull__time when, world_fn *function, void *arg, uint64_t value)
{
    EXPECT(world.n_events < MAX_EVENTS, "too many events wait");
    event added = {LULL__MAX(when, world.now), world.order++, value, function, arg};
    size_t at = world.n_events++;
    for (; at && is_before(&added, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
}

static void run_first_event(void)
{
    event first = heap[0], last = heap[--world.n_events];
    size_t at = 0;
    for (size_t child = 1; child < world.n_events; at = child, child = 2 * at + 1) {
        child += child + 1 < world.n_events && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    first.function(first.arg, first.value);
}

/* ---- Threads ---- */

/* A loop is turned from world_step(). Any other thread, such as a hook's, runs to its end now. */
int lull__thread_start(pthread_t *ret, const char *name, void *(*run)(void *), void *arg)
{
    *ret = 0;
    if (strcmp(name, "lull-loop") != 0 && strcmp(name, "lull-pool") != 0) {
        run(arg);
        return 0;
    }
    EXPECT(world.n_threads < MAX_LOOPS, "too many loops");
    world.threads[world.n_threads++] = (loop_thread){.loop = arg};
    return 0;
}

void lull__thread_join(pthread_t thread)
{
    (void)thread;
}

/* The linker sends lull's waits here, so that the rest of the world goes on while it blocks. */
int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock);
int __wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
                                  const struct timespec *until);

static bool step_unlocked(pthread_mutex_t *lock, lull__time limit)
{
    EXPECT(!lull__loop_current(), "a loop blocks");
    pthread_mutex_unlock(lock);
    bool stepped = world_step(limit);
    pthread_mutex_lock(lock);
    return stepped;
}

int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    (void)condition;
    EXPECT(step_unlocked(lock, LULL__NEVER), "a wait can never end");
    return 0;
}

int __wrap_pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock,
                                  const struct timespec *until)
{
    (void)condition, (void)clock;
    return step_unlocked(lock, LULL__SEC(until->tv_sec) + until->tv_nsec) ? 0 : ETIMEDOUT;
}

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *set);

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *set)
{
    (void)process;
    CPU_ZERO_S(size, set);
    for (size_t i = 0; i < world.processors; i++)
        CPU_SET_S(i, size, set);
    return 0;
}

void world_set_processors(unsigned count)
{
    world.processors = count;
}

void world_retire(lull_executor *executor)
{
    MUST(lull_executor_shutdown_gracefully(executor, lull_ns(0), lull_sec(1)));
    MUST(lull_future_await(lull_executor_termination(executor), lull_sec(2)));
    MUST(lull_executor_free(executor));
}

/* ---- Taking turns ---- */

void world_stall_loops(lull__time longest, lull__time until)
{
    world.longest_stall = longest;
    world.stalls_end = until;
}

static bool may_stall(void)
{
    return world.longest_stall && world.now < world.stalls_end;
}

bool world_poll_misses(void)
{
    return may_stall() && one_in(3);
}

static lull__time next_turn(const loop_thread *candidate)
{
    lull_executor *loop = candidate->loop;
    lull__time when = lull__alarms_next(&loop->alarms);
    if (loop->check_at)
        when = LULL__MIN(when, loop->check_at);
    if (!lull__loop_is_idle(loop) || poller_has_news(loop->poller))
        when = 0;
    return LULL__MAX(when, candidate->stalled_until);
}

static void turn(loop_thread *chosen)
{
    if (may_stall() && chosen->stalled_until < world.now && one_in(STALL_ODDS)) {
        lull__time until = world.now + lull__random_below(world.longest_stall);
        chosen->stalled_until = LULL__MIN(until, world.stalls_end);
    } else if (!lull__loop_turn(chosen->loop)) {
        *chosen = world.threads[--world.n_threads];
    }
}

bool world_step(lull__time limit)
{
    /* Of all that is due first, one is drawn. NULL stands for the first event. */
    lull__time first = world.n_events ? heap[0].when : LULL__NEVER;
    loop_thread *chosen = NULL;
    int64_t ties = 1;
    for (size_t i = 0; i < world.n_threads; i++) {
        lull__time when = next_turn(&world.threads[i]);
        when = LULL__MAX(when, world.now);
        if (when < first)
            ties = 0;
        if (when <= first && when != LULL__NEVER && one_in(++ties)) {
            first = when;
            chosen = &world.threads[i];
        }
    }
    if (first == LULL__NEVER || first > limit) {
        world.now = limit == LULL__NEVER ? world.now : LULL__MAX(world.now, limit);
        return false;
    }

    world.steps_at_this_time = first > world.now ? 0 : world.steps_at_this_time + 1;
    EXPECT(world.steps_at_this_time < MAX_STEPS_AT_ONE_TIME, "a loop spins");
    world.now = first;
    if (chosen)
        turn(chosen);
    else
        run_first_event();
    return true;
}

void world_run_until(lull__time limit)
{
    while (world_step(limit))
        continue;
}
