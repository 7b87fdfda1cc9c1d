/* Small plans whose outcome is known exactly. Each run also gets the whole verdict. */
#include "tests/sim/run.h"
#include "tests/sim/world.h"
#include "tests/support/unit.h"

#define DRAIN_AT LULL__SEC(1)

/* One unary call of a plain client, which starts half a second before the drain. */
static plan one_call(void)
{
    return (plan){
        .network = {LULL__MS(10), 0, LULL__KIB(64), LULL__KIB(16), LULL__KIB(16), false, 0},
        .drain_at = DRAIN_AT,
        .timeout = LULL__SEC(25),
        .clients = {{.kind = CLIENT_PLAIN}},
        .calls = {{.start = DRAIN_AT / 2, .requests.count = 1, .responses.count = 1}},
        .n_clients = 1,
        .n_calls = 1,
    };
}

static outcome play(const plan *run)
{
    world_begin(1);
    return run_plan(run);
}

/* The call is over for the server before the drain begins, but its status is not written yet. */
TEST(a_slow_reader_that_keeps_sending_gets_its_whole_reply)
{
    plan run = one_call();
    run.clients[0] = (client_plan){CLIENT_PLAIN, .window = 1 << 20, .is_chatty = true,
                                   .read_pause = LULL__MS(200)};
    run.calls[0].responses.size = LULL__KIB(512);
    outcome result = play(&run);
    ck_assert(result.answered == 1 && result.report.completed == 1);
}
END_TEST

TEST(calls_that_cross_the_first_goaway_are_served)
{
    plan run = one_call();
    run.network.delay = LULL__MS(100);
    run.calls[0].start = 0;
    for (run.n_calls = 1; run.n_calls < 30; run.n_calls++) {
        run.calls[run.n_calls] = run.calls[0];
        run.calls[run.n_calls].start = DRAIN_AT + LULL__MS(20) * (lull__time)run.n_calls;
    }
    outcome result = play(&run);
    ck_assert(result.answered == 30 && result.report.rejected == 0);
    ck_assert_uint_ge(result.report.completed, 4);
}
END_TEST

TEST(a_connection_in_the_accept_queue_is_served)
{
    plan run = one_call();
    run.network.accept_lag = LULL__MS(200);
    run.routing_lag = LULL__SEC(10);
    run.clients[0].is_eager = true;
    run.calls[0].start = DRAIN_AT + LULL__MS(1900);
    outcome result = play(&run);
    ck_assert(result.answered == 1 && result.report.completed == 1);
}
END_TEST

TEST(a_client_that_hears_nothing_is_rejected_and_served_elsewhere)
{
    plan run = one_call();
    run.clients[0] = (client_plan){CLIENT_PLAIN, .fault = FAULT_DEAF, .fault_at = DRAIN_AT,
                                   .deaf_for = LULL__SEC(8)};
    run.calls[run.n_calls++] = run.calls[0];
    run.calls[1].start = DRAIN_AT + LULL__MS(5500);
    outcome result = play(&run);
    ck_assert(result.answered == 2 && result.report.rejected == 1);
    ck_assert_int_eq(ledger.records[1].ran_on, STAYING_PORT);
}
END_TEST

TEST_EACH(a_handler_that_never_answers_is_aborted_in_time, 4)
{
    plan run = one_call();
    run.calls[0].kind = (lull_method_kind)_i;
    run.calls[0].is_stuck = true;
    outcome result = play(&run);
    ck_assert_int_eq(ledger.records[0].code, LULL_UNAVAILABLE);
    ck_assert(result.report.aborted == 1 && result.drain_time > LULL__SEC(24));
}
END_TEST

TEST(a_reply_that_only_the_servers_kernel_has_is_aborted)
{
    plan run = one_call();
    run.clients[0] = (client_plan){CLIENT_PLAIN, .fault = FAULT_DEAF, .fault_at = DRAIN_AT,
                                   .deaf_for = LULL__SEC(30)};
    run.calls[0].responses = (flow_plan){1, LULL__KIB(40), .first_after = LULL__SEC(1)};
    outcome result = play(&run);
    ck_assert(result.report.aborted == 1 && result.report.completed == 0);
}
END_TEST

TEST(an_endless_stream_moves_once_the_listener_is_closed)
{
    plan run = one_call();
    run.clients[0].kind = CLIENT_CHANNEL;
    run.calls[0].kind = LULL_SERVER_STREAMING;
    run.calls[0].is_endless = true;
    run.calls[0].responses.gap = LULL__MS(100);
    outcome result = play(&run);
    ck_assert(result.answered == 1 && result.drain_time < LULL__SEC(3));
    ck_assert_uint_ge(ledger.records[0].caller.received, 20);
}
END_TEST

static uint64_t digest_of_seed(uint64_t seed)
{
    plan drawn;
    world_begin(seed);
    plan_draw(&drawn);
    run_plan(&drawn);
    return (uint64_t)lull__now() ^ (uint64_t)lull__random_below(INT64_MAX);
}

/* Every choice draws on chance, so a run that went otherwise would end with other numbers. */
TEST(a_seed_gives_the_same_run_whatever_ran_before)
{
    uint64_t digests[50];
    for (size_t i = 0; i < LULL__COUNT(digests); i++)
        digests[i] = digest_of_seed(i);
    for (size_t i = LULL__COUNT(digests); i-- > 0;)
        ck_assert_uint_eq(digest_of_seed(i), digests[i]);
}
END_TEST
