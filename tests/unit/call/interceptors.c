/* Interceptors, on a server and on a channel. */
#include "tests/unit/call/rig.h"

static char letters[] = "abc";

/* One end's record: a letter for each `begin`, and its capital for each `end`. */
static char trace[16];
static size_t trace_size;
static const char *path = "/calls.Calls/Unary";
static char refuser;
static lull_code seen_code;
static sem_t ended;

static void begin(lull_call *call, void *letter)
{
    ck_assert(lull_executor_is_current(lull_call_loop(call)));
    ck_assert_str_eq(lull_call_method(call), path);
    trace[trace_size++] = *(char *)letter;
    lull_call_add_meta(call, LULL_HEADERS, "via", letter, 1);
    ASSERT_OK(lull_call_set_data(call, letters, letter));
    if (*(char *)letter == refuser)
        ASSERT_OK(lull_call_finish(call, LULL_UNAUTHENTICATED, "no token"));
}

static void end(lull_call *call, void *letter)
{
    ck_assert(lull_executor_is_current(lull_call_loop(call)));
    trace[trace_size++] = (char)(*(char *)letter - 'a' + 'A');
    seen_code = lull_call_code(call);
    if (letter == letters)
        sem_post(&ended);
}

static void rig_with_three(bool on_server)
{
    sem_init(&ended, 0, 0);
    const lull_interceptor *interceptor =
        LULL_OPTIONS(lull_interceptor, .begin = begin, .end = end);
    const lull_interceptor *idle = LULL_OPTIONS(lull_interceptor, .begin = NULL);
    rig_make(NULL);
    ASSERT_OK(lull_server_add_interceptor(server, idle, NULL));
    for (size_t i = 0; on_server && i < 3; i++)
        ASSERT_OK(lull_server_add_interceptor(server, interceptor, &letters[i]));
    rig_start(NULL, NULL);
    ck_assert_int_eq(lull_server_add_interceptor(server, idle, NULL), -EBUSY);
    ASSERT_OK(lull_channel_add_interceptor(channel, idle, NULL));
    for (size_t i = 0; !on_server && i < 3; i++)
        ASSERT_OK(lull_channel_add_interceptor(channel, interceptor, &letters[i]));
}

static void expect_trace(const char *expected, lull_code code)
{
    sem_wait(&ended);
    ck_assert_str_eq(trace, expected);
    ck_assert_int_eq(seen_code, code);
}

TEST_EACH(interceptors_nest_and_pass_on_metadata_and_data, 2)
{
    rig_with_three(_i);
    lull_call *ends[2] = {dial(LULL_UNARY, NULL)};
    ends[1] = answer();
    ck_assert_int_eq(
        lull_channel_add_interceptor(channel, LULL_OPTIONS(lull_interceptor, .end = end), NULL),
        -EBUSY);
    ck_assert_ptr_eq(lull_call_get_data(ends[_i], letters), &letters[2]);
    succeed(ends[1], LULL_UNARY);
    ASSERT_OUTCOME(ends[0], LULL_OK, "");
    expect_trace("abcCBA", LULL_OK);
    ck_assert_str_eq(lull_call_get_meta(ends[!_i], LULL_HEADERS, "via", 0, NULL), "a");
    ck_assert_str_eq(lull_call_get_meta(ends[!_i], LULL_HEADERS, "via", 2, NULL), "c");
    rig_down();
}

TEST_EACH(an_interceptor_that_refuses_a_call_keeps_it_from_the_rest, 2)
{
    refuser = 'b';
    rig_with_three(_i);
    lull_call *call = dial(LULL_UNARY, NULL);
    ASSERT_OUTCOME(call, LULL_UNAUTHENTICATED, "no token");
    expect_trace("abBA", LULL_UNAUTHENTICATED);
    ck_assert_int_eq(unanswered(), 0);
    rig_down();
}

TEST_EACH(interceptors_see_the_end_of_a_cancelled_call, 2)
{
    rig_with_three(_i);
    lull_call *call = dial(LULL_UNARY, NULL);
    answer();
    lull_call_cancel(call);
    expect_trace("abcCBA", LULL_CANCELLED);
    rig_down();
}

TEST_EACH(interceptors_see_a_malformed_request_and_an_unknown_method, 2 * 2)
{
    if (_i / 2)
        path = "/calls.Calls/Absent";
    rig_with_three(_i % 2);
    lull_call *call;
    ASSERT_OK(lull_channel_start_bytes(channel, &(lull_method){.path = path},
                                       &(lull_bytes){"\xff", 1}, NULL, &call));
    keep(call);
    expect_trace("abcCBA", _i / 2 ? LULL_UNIMPLEMENTED : LULL_INTERNAL);
    rig_down();
}
