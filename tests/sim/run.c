/* Plays a plan. */
#include "tests/sim/run.h"

#include "tests/sim/client.h"
#include "tests/sim/service.h"
#include "tests/sim/world.h"

/* By then even the slowest link has carried every call. */
#define LONGEST_RUN LULL__SEC(3600)
/* More than any handler's or client's pause, or the wait for a PING's ack and the linger after it.
 */
#define LONGEST_SILENCE LULL__SEC(7)

static struct {
    lull_server *leaving, *staying;
    lull_executor *borrowed, *shared; /* the leaving server's loops; the loop for all the rest */
    client clients[MAX_CLIENTS];
    lull__time terminated_at;
} stage;

static const client_kind *kind_of(const client *caller)
{
    return caller->plan->kind == CLIENT_PLAIN ? &PLAIN_CLIENT : &CHANNEL_CLIENT;
}

static void start_call(void *arg, uint64_t value)
{
    (void)value;
    record *call = arg;
    client *caller = &stage.clients[call->plan->client];
    trace("call %zu starts", call->id);
    kind_of(caller)->start_call(caller, call);
}

static void cancel_call(void *arg, uint64_t value)
{
    (void)value;
    record *call = arg;
    if (call->code != LULL_PENDING)
        return;
    client *caller = &stage.clients[call->plan->client];
    trace("call %zu is cancelled", call->id);
    call->was_cancelled = true;
    kind_of(caller)->cancel_call(caller, call);
}

static void strike(void *arg, uint64_t value)
{
    client *caller = arg;
    trace("client %d meets its fault", (int)value);
    if (caller->plan->fault == FAULT_RESET)
        network_cut(caller->host, LEAVING_PORT);
    else
        network_deafen(caller->host, lull__now() + caller->plan->deaf_for);
}

static void note_termination(void *arg, int status)
{
    (void)arg, (void)status;
    stage.terminated_at = lull__now();
}

static void start_servers(const plan *run)
{
    MUST(lull_loop_new(&stage.shared));
    world_set_processors(LULL__MAX(run->loops, 1));
    MUST(lull_loop_group_new(&stage.borrowed, 0));
    MUST(lull_server_new(
        &stage.leaving,
        LULL_OPTIONS(lull_server_options, .loops = run->borrows_loops ? stage.borrowed : NULL,
                     .max_streams = run->max_streams, .max_buffered_bytes = run->max_buffered,
                     .max_connection_age = lull_ns(run->max_age),
                     .max_connection_idle = lull_ns(run->max_idle),
                     .drain_timeout = lull_ns(run->timeout), .drain_quiet = lull_ns(run->quiet),
                     .drain_max_redirect = lull_ns(run->max_redirect))));
    MUST(lull_server_new(&stage.staying, LULL_OPTIONS(lull_server_options, .loops = stage.shared)));
    service_start(stage.leaving, LEAVING_PORT, stage.shared);
    service_start(stage.staying, STAYING_PORT, stage.shared);
    MUST(lull_future_listen(lull_server_termination(stage.leaving), note_termination, NULL));
}

static void start_clients(const plan *run)
{
    for (size_t i = 0; i < run->n_clients; i++) {
        client *caller = &stage.clients[i];
        *caller = (client){.plan = &run->clients[i],
                           .routing_changes = ledger.start + run->drain_at + run->routing_lag};
        MUST(lull_loop_new(&caller->loop));
        caller->host = network_add_host(caller->loop, caller->plan->read_pause);
        kind_of(caller)->open(caller);
        if (caller->plan->fault)
            world_at(ledger.start + caller->plan->fault_at, strike, caller, i);
    }
    for (size_t i = 0; i < run->n_calls; i++) {
        const call_plan *call = &run->calls[i];
        world_at(ledger.start + call->start, start_call, &ledger.records[i], 0);
        if (call->cancel_after)
            world_at(ledger.start + call->start + call->cancel_after, cancel_call,
                     &ledger.records[i], 0);
    }
}

static bool has_cause_to_wait(const plan *run)
{
    for (size_t i = 0; i < run->n_clients; i++)
        if (lull__now() <= stage.clients[i].host->deaf_until + LONGEST_SILENCE)
            return true;
    for (size_t i = 0; i < run->n_calls; i++)
        if (ledger.records[i].handler.is_stuck)
            return true;
    return false;
}

static void drain(const plan *run, outcome *result)
{
    lull__time start = ledger.start + run->drain_at;
    /* No server can be on time if it is not given a processor when its time is up. */
    world_stall_loops(run->longest_stall, start + run->timeout / 2);
    world_run_until(start);
    trace("the drain begins");
    MUST(lull_server_drain(stage.leaving, lull_ns(0)));
    while (!stage.terminated_at && world_step(start + run->timeout))
        EXPECT(lull__now() < LULL__MAX(start, network.read_at[LEAVING_PORT]) + LONGEST_SILENCE ||
                   has_cause_to_wait(run),
               "the drain waits for nothing");
    EXPECT(stage.terminated_at, "promise 3: the drain is not over at its timeout");
    result->drain_time = stage.terminated_at - start;

    /* A process would exit here, so nothing may be left for later. */
    lull_server_report(stage.leaving, &result->report);
    for (size_t i = 0; i < network.n_endpoints; i++) {
        const endpoint *end = &network.endpoints[i];
        EXPECT(!end->is_held || end->is_client || end->port != LEAVING_PORT,
               "socket %zu is open after the drain", i);
    }
    MUST(lull_server_free(stage.leaving));
}

static void clear_stage(const plan *run)
{
    for (size_t i = 0; i < run->n_clients; i++) {
        kind_of(&stage.clients[i])->close(&stage.clients[i]);
        world_retire(stage.clients[i].loop);
    }
    MUST(lull_server_drain(stage.staying, lull_ns(0)));
    MUST(lull_future_await(lull_server_termination(stage.staying), lull_sec(25)));
    MUST(lull_server_free(stage.staying));
    world_retire(stage.borrowed);
    world_retire(stage.shared);
    network_end();
    world_end();
}

outcome run_plan(const plan *run)
{
    outcome result = {.report.size = sizeof result.report};
    stage.terminated_at = 0;
    plan_trace(run);
    network_begin(&run->network);
    ledger_begin(run);
    start_servers(run);
    start_clients(run);
    drain(run, &result);
    while (ledger.n_open && world_step(ledger.start + LONGEST_RUN))
        continue;
    verdict_give(run, &result);
    clear_stage(run);
    return result;
}
