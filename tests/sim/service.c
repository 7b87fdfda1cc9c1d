/* The handlers of both servers. */
#include "tests/sim/service.h"

#include <stdio.h>

#include "tests/sim/ledger.h"
#include "tests/sim/world.h"

/* Longer than any drain, so that the reply comes after the server is gone. */
#define STUCK_TIME LULL__SEC(40)

static void reply_from_another_thread(void *arg, uint64_t value)
{
    (void)value;
    party *end = arg;
    payload message = party_next_message(end);
    end->has_sent_all = lull_call_reply(end->call, &message.base) == 0;
    lull_call_unref(end->call);
    end->call = NULL;
}

static void on_drain(lull_call *call, void *arg)
{
    party *end = arg;
    trace("call %zu is told to move", end->record->id);
    end->is_endless = false;
    party_proceed(call, end);
}

static void on_closed(lull_call *call, void *arg)
{
    (void)call;
    ((party *)arg)->call = NULL;
}

/* A service's `handlers` are its server's port. */
static bool invoke(const void *handlers, size_t method, lull_call *call,
                   const ProtobufCMessage *request, void *arg)
{
    (void)arg;
    static const lull_watcher watcher = {sizeof watcher, party_proceed, on_drain, on_closed};
    record *served = ledger_find(call);
    party *end = &served->handler;
    EXPECT(!served->ran_on, "promise 2: call %zu ran twice", served->id);
    EXPECT(method == served->plan->kind, "call %zu reached the wrong method", served->id);
    served->ran_on = *(const int *)handlers;
    trace("call %zu runs on port %d, from %s", served->id, served->ran_on, lull_call_peer(call));

    party_begin(end, call);
    end->is_endless = served->plan->is_endless && served->ran_on == LEAVING_PORT;
    end->is_stuck = served->plan->is_stuck && served->ran_on == LEAVING_PORT;
    if (request)
        party_take_message(end, (const payload *)request);

    if (method != LULL_UNARY) {
        if (lull_call_watch(call, &watcher, end) < 0)
            end->call = NULL;
    } else if (end->is_stuck || party_output(end)->first_after) {
        lull_call_ref(call);
        world_at(end->is_stuck ? lull__now() + STUCK_TIME : end->next_send_at,
                 reply_from_another_thread, end, 0);
    } else {
        party_proceed(call, end);
        end->call = NULL;
    }
    return true;
}

static void note_begin(lull_call *call, void *arg)
{
    (void)arg;
    ledger_find(call)->reached_leaving = true;
}

static void note_end(lull_call *call, void *arg)
{
    (void)arg;
    record *served = ledger_find(call);
    trace("call %zu ends on the leaving server: %s %s", served->id,
          lull_code_name(lull_call_code(call)), lull_call_message(call));
    served->closed_on_leaving = lull__now();
}

void service_start(lull_server *server, int port, lull_executor *elsewhere)
{
    static const lull_service here = {"sim.Here", LEDGER_METHODS[0], 4, invoke, sizeof port, {0}};
    static const lull_service there = {"sim.There", LEDGER_METHODS[1], 4, invoke, sizeof port, {0}};
    static const lull_interceptor witness = {sizeof witness, note_begin, note_end};
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    MUST(lull_server_add_service(server, &here, &port, NULL, LULL_ON_LOOP));
    MUST(lull_server_add_service(server, &there, &port, NULL, elsewhere));
    if (port == LEAVING_PORT)
        MUST(lull_server_add_interceptor(server, &witness, NULL));
    MUST(lull_server_listen(server, address, NULL));
    MUST(lull_server_start(server));
}
