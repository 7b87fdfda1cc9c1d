/* lull's own client. */
#include <stdio.h>

#include "tests/sim/client.h"
#include "tests/sim/world.h"

static void open_channel(client *caller)
{
    MUST(lull_channel_new(&caller->channel, "ipv4:127.0.0.1:1,127.0.0.1:2",
                          LULL_OPTIONS(lull_channel_options, .loops = caller->loop,
                                       .balancing = caller->plan->balancing)));
}

static void on_closed(lull_call *call, void *arg)
{
    party *end = arg;
    lull_code code = lull_call_code(call);
    if (code == LULL_OK && !(end->record->plan->kind & LULL_SERVER_STREAMING))
        party_take_message(end, (const payload *)lull_call_response(call));
    ledger_end_call(end->record, code, lull_call_message(call));
    lull_call_unref(end->call);
    end->call = NULL;
}

static void start_call(client *caller, record *call)
{
    static const lull_watcher watcher = {sizeof watcher, party_proceed, NULL, on_closed};
    char id[24];
    lull_meta meta = {CALL_ID_KEY, id, (size_t)snprintf(id, sizeof id, "%zu", call->id)};
    bool has_request = !(call->plan->kind & LULL_CLIENT_STREAMING);
    payload request = has_request ? party_next_message(&call->caller) : (payload){0};
    lull_call *started = NULL;
    MUST(lull_channel_start(
        caller->channel, ledger_method(call), has_request ? &request.base : NULL,
        LULL_OPTIONS(lull_call_options, .timeout = lull_ns(call->plan->timeout), .meta = &meta,
                     .n_meta = 1, .watcher = &watcher, .watcher_arg = &call->caller),
        &started));
    party_begin(&call->caller, started);
}

static void cancel_call(client *caller, record *call)
{
    (void)caller;
    lull_call_cancel(call->caller.call);
}

static void close_channel(client *caller)
{
    MUST(lull_channel_close(caller->channel, lull_sec(1)));
}

const client_kind CHANNEL_CLIENT = {open_channel, start_call, cancel_call, close_channel};
