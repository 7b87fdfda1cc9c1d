/* Fails each allocation of a server and a channel in turn, on whichever thread makes it. What goes
 * wrong must be reported, and what is reported as right must be whole. Leaks show under ASan. */
#include <errno.h>
#include <event2/event.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"
#include "tests/support/allocation.h"
#include "tests/support/census.h"
#include "tests/support/unit.h"
#include "tests/unit/memory/fixture.h"

/* Threads take turns differently each time, so one run without a failure is not yet the end. */
enum { CLEAN_RUNS = 2, LEAST_ALLOCATIONS = 3 };

/* `run` calls fail_allocation_anywhere(nth), and returns allocation_failed(). */
static void fail_each_in_turn(bool (*run)(int nth, const void *arg), const void *arg)
{
    for (int clean = 0; clean < CLEAN_RUNS;)
        clean = run(++current_allocation, arg) ? 0 : clean + 1;
    ck_assert_int_ge(current_allocation - CLEAN_RUNS, LEAST_ALLOCATIONS);
    printf("failed each of %d allocations\n", current_allocation - CLEAN_RUNS);
}

__attribute__((constructor)) static void count_the_allocations_of_libevent(void)
{
    event_set_mem_functions(malloc, realloc, free);
}

static bool make_and_free_a_server(int nth, const void *tls)
{
    int descriptors = count_descriptors();
    test_server server;
    fail_allocation_anywhere(nth);
    int r = start_server(&server, *(const bool *)tls);
    stop_server(&server);
    bool failed = allocation_failed();
    EXPECT(r == 0 || (failed && r == -ENOMEM));
    EXPECT(count_descriptors() == descriptors);
    return failed;
}

TEST(while_a_server_is_made_started_drained_and_freed)
{
    fail_each_in_turn(make_and_free_a_server, &(bool){true});
}

static const plan PLANS[] = {
    {.kind = LULL_UNARY, .payload = 10},
    {.kind = LULL_UNARY, .payload = 10, .tls = true},
    {.kind = LULL_UNARY, .payload = 10, .careful = true},
    {.kind = LULL_UNARY, .payload = 10, .ending = LULL_NOT_FOUND},
    {.kind = LULL_UNARY, .payload = MAX_PAYLOAD, .on_worker = true},
    {.kind = LULL_UNARY, .payload = 40000, .compression = LULL_DEFLATE},
    {.kind = LULL_CLIENT_STREAMING, .payload = 40000},
    {.kind = LULL_CLIENT_STREAMING, .payload = 10, .on_worker = true},
    {.kind = LULL_SERVER_STREAMING, .payload = 10},
    {.kind = LULL_SERVER_STREAMING, .payload = 40000, .on_worker = true},
    {.kind = LULL_BIDI_STREAMING, .payload = 10, .compression = LULL_GZIP},
    {.kind = LULL_BIDI_STREAMING, .payload = 40000, .on_worker = true},
};

typedef struct {
    test_server server;
    const plan *how;
} setting;

static bool call_on_a_new_channel(const setting *at)
{
    lull_channel *channel = NULL;
    lull_call *call = NULL;
    int r = open_channel(&channel, &at->server, at->how);
    if (r >= 0)
        r = begin_call(channel, at->how, &call);
    EXPECT(r == 0 || r == -ENOMEM);
    bool as_planned = r == 0 && finish_call(call, at->how);
    EXPECT(lull_channel_close(channel, lull_forever()) == 0);
    return as_planned;
}

static bool make_a_call(int nth, const void *at)
{
    fail_allocation_anywhere(nth);
    bool as_planned = call_on_a_new_channel(at);
    bool failed = allocation_failed();
    EXPECT(as_planned || failed);
    return failed;
}

TEST_EACH(while_a_channel_is_made_called_and_closed, LULL__COUNT(PLANS))
{
    int descriptors = count_descriptors();
    setting at = {.how = &PLANS[_i]};
    EXPECT(start_server(&at.server, at.how->tls) == 0);
    fail_each_in_turn(make_a_call, &at);
    EXPECT(call_on_a_new_channel(&at));
    EXPECT(stop_server(&at.server).aborted == 0);
    EXPECT(count_descriptors() == descriptors);
}

static bool drain_during_a_call(int nth, const void *arg)
{
    const plan *how = arg;
    int descriptors = count_descriptors();
    test_server server;
    lull_channel *channel = NULL;
    lull_call *first = NULL, *call = NULL;
    EXPECT(start_server(&server, how->tls) == 0);
    EXPECT(open_channel(&channel, &server, how) == 0);
    /* Streams reach a server in order, so once the later one is over, the other is open. */
    EXPECT(begin_call(channel, how, &call) == 0);
    EXPECT(begin_call(channel, how, &first) == 0);
    EXPECT(finish_call(first, how));

    fail_allocation_anywhere(nth);
    EXPECT(lull_server_drain(server.server, lull_ns(0)) == 0);
    bool as_planned = finish_call(call, how);
    EXPECT(lull_channel_close(channel, lull_forever()) == 0);
    lull_drain_report report = stop_server(&server);
    bool failed = allocation_failed();
    EXPECT(failed || (as_planned && report.aborted == 0));
    EXPECT(count_descriptors() == descriptors);
    return failed;
}

TEST(while_a_server_drains_with_a_call_open)
{
    fail_each_in_turn(drain_during_a_call, &(plan){.kind = LULL_CLIENT_STREAMING, .payload = 10});
}
