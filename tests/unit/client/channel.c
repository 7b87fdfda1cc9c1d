#include <errno.h>
#include <sched.h>
#include <stdio.h>

#include "tests/support/allocation.h"
#include "tests/support/census.h"
#include "tests/unit/client/fixture.h"

static const Hello__Request REQUEST = HELLO__REQUEST__INIT;
static greeter server;
static lull_channel *channel;

TEST(bad_options_are_refused_by_name)
{
    lull_executor *pool = NULL;
    ck_assert_int_eq(lull_worker_pool_new(&pool, 1, 1), 0);
    const struct {
        const lull_channel_options *options;
        const char *named;
    } cases[] = {
        {CHANNEL_OPTIONS(.balancing = (lull_balancing)9), "`balancing`"},
        {CHANNEL_OPTIONS(.balancing = LULL_PICK_FIRST, .health_service = ""), "`health_service`"},
        {CHANNEL_OPTIONS(.loops = pool), "`loops`"},
        {CHANNEL_OPTIONS(.keepalive_time = lull_no_time()), "negative"},
        {CHANNEL_OPTIONS(.retry_tokens = 1001), "`retry_tokens`"},
        {CHANNEL_OPTIONS(.retry_tokens = 1, .retry_token_ratio = -1), "`retry_token_ratio`"},
        {CHANNEL_OPTIONS(.authority = "a\r\nb: c"), "authority \"a"},
        {CHANNEL_OPTIONS(.authority = ""), "authority \"\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_int_eq(lull_channel_new(&channel, "localhost:1", cases[i].options), -EINVAL);
        ck_assert_msg(unit_logged(cases[i].named), "%s", cases[i].named);
    }
    ck_assert_int_eq(lull_executor_free(pool), 0);
}
END_TEST

TEST(an_unused_channel_starts_no_thread)
{
    int descriptors = count_descriptors();
    channel = channel_to("localhost:1", NULL);
    ck_assert_int_eq(count_threads(), 0);
    ck_assert_int_eq(lull_channel_close(channel, lull_forever()), 0);
    ck_assert_int_eq(lull_channel_close(NULL, lull_forever()), 0);
    ck_assert_int_eq(count_descriptors(), descriptors);
}
END_TEST

TEST(the_first_call_fixes_interceptors_and_policies)
{
    int descriptors = count_descriptors();
    greeter_start(&server, 0);
    channel = channel_to(server.address, NULL);
    ck_assert_int_eq(greet(channel, NULL), LULL_OK);
    ck_assert_int_eq(
        lull_channel_add_interceptor(channel, LULL_OPTIONS(lull_interceptor, .end = NULL), NULL),
        -EBUSY);
    ck_assert_int_eq(
        lull_channel_add_retry_policy(channel, LULL_OPTIONS(lull_retry_policy, .codes = 0)),
        -EBUSY);
    ck_assert_int_eq(lull_channel_close(channel, lull_no_time()), 0);
    greeter_stop(&server);
    ck_assert_int_eq(count_descriptors(), descriptors);
}
END_TEST

/* Runs on the channel's loop, until the channel is closing. */
static void call_again(lull_call *call, void *arg)
{
    (void)call;
    int r = hello_greeter_say_hello_async(channel, &REQUEST, NULL, call_again, arg, NULL);
    if (r < 0) {
        *(int *)arg = r;
        hello_greeter_say_hello_reply(server.held, &(Hello__Reply)HELLO__REPLY__INIT);
    }
}

TEST(closing_refuses_new_calls_and_waits_for_open_ones)
{
    greeter_start(&server, 0);
    channel = channel_to(server.address, NULL);
    lull_call *call = start_held(channel, &server);
    int refusal = 0;
    call_again(NULL, &refusal);
    ck_assert_int_eq(lull_channel_close(channel, lull_forever()), 0);
    ck_assert_int_eq(refusal, -ESHUTDOWN);
    ck_assert_ptr_nonnull(hello_greeter_say_hello_response(call));
    lull_call_cancel(call);
    lull_call_wake(call);
    lull_call_unref(call);
    greeter_stop(&server);
}
END_TEST

TEST_EACH(closing_cancels_the_calls_left_at_its_timeout, 2)
{
    greeter_start(&server, 0);
    channel = channel_to(server.address, CHANNEL_OPTIONS(.health_service = _i ? "" : NULL));
    lull_call *call = start_held(channel, &server);
    ck_assert_int_eq(lull_channel_close(channel, lull_ms(20)), -ETIMEDOUT);
    ck_assert_int_eq(lull_call_code(call), LULL_CANCELLED);
    lull_call_unref(call);
    while (lull_call_code(server.held) == LULL_PENDING)
        sched_yield();
    greeter_stop(&server);
}
END_TEST

static void try_to_block(lull_call *call, void *arg)
{
    int *results = arg;
    results[0] = lull_channel_close(channel, lull_forever());
    results[1] = hello_greeter_say_hello_wait(channel, &REQUEST, NULL, &call);
}

TEST(a_loop_may_not_block)
{
    channel = channel_to("unix:/nonexistent", NULL);
    int results[2] = {0};
    ck_assert_int_eq(
        hello_greeter_say_hello_async(channel, &REQUEST, NULL, try_to_block, results, NULL), 0);
    ck_assert_int_eq(lull_channel_close(channel, lull_forever()), 0);
    ck_assert_int_eq(results[0], -EDEADLK);
    ck_assert_int_eq(results[1], -EDEADLK);
}
END_TEST

TEST_EACH(a_loop_that_shuts_down_ends_the_calls, 2)
{
    lull_executor *loop = NULL;
    ck_assert_int_eq(lull_loop_new(&loop), 0);
    greeter_start(&server, 0);
    channel = channel_to(server.address,
                         CHANNEL_OPTIONS(.loops = loop, .health_service = _i ? "" : NULL));
    lull_call *call = start_held(channel, &server);
    stop_loop(loop);
    ck_assert_int_eq(lull_call_wait(call), 0);
    ck_assert_int_ne(lull_call_code(call), LULL_OK);
    lull_call_unref(call);
    ck_assert_int_eq(hello_greeter_say_hello_wait(channel, &REQUEST, NULL, &call), -ESHUTDOWN);
    ck_assert_int_eq(lull_channel_close(channel, lull_forever()), 0);
    ck_assert_int_eq(lull_executor_free(loop), 0);
    greeter_stop(&server);
}
END_TEST

TEST_EACH(any_one_failed_allocation_costs_at_most_one_call, 3)
{
    static const char *const hosts[] = {"localhost", "127.0.0.1", "ipv4:127.0.0.1"};
    greeter_start(&server, 0);
    char target[64];
    (void)snprintf(target, sizeof target, "%s:%d", hosts[_i], server.port);
    const lull_channel_options *options =
        CHANNEL_OPTIONS(.health_service = _i == 1 ? "" : NULL, .reconnect_backoff = lull_ms(1));
    const lull_retry_policy *policy = LULL_OPTIONS(lull_retry_policy, .methods = "/other.Service/");
    bool has_failed = true;
    for (int nth = 1; has_failed; nth++) {
        fail_allocation_anywhere(nth);
        channel = NULL;
        bool is_made = lull_channel_new(&channel, target, options) >= 0 &&
                       lull_channel_add_retry_policy(channel, policy) >= 0;
        lull_code code = is_made ? greet(channel, NULL) : LULL_PENDING;
        bool works = code == LULL_OK ||
                     (is_made && greet(channel, CALL_OPTIONS(.wait_for_ready = true)) == LULL_OK);
        lull_channel_close(channel, lull_forever());
        has_failed = allocation_failed(); /* first, as Check allocates too */
        ck_assert(works || !is_made);
        ck_assert(has_failed || code == LULL_OK);
    }
    greeter_stop(&server);
}
END_TEST
