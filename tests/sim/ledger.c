/* What each end saw of each call. */
#include "tests/sim/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/world.h"

#define PAYLOAD (&google__protobuf__bytes_value__descriptor)
#define METHODS(service)                                                        \
    {                                                                           \
        {"/" service "/Unary", LULL_UNARY, PAYLOAD, PAYLOAD},                   \
            {"/" service "/Upload", LULL_CLIENT_STREAMING, PAYLOAD, PAYLOAD},   \
            {"/" service "/Download", LULL_SERVER_STREAMING, PAYLOAD, PAYLOAD}, \
            {"/" service "/Chat", LULL_BIDI_STREAMING, PAYLOAD, PAYLOAD},       \
    }

enum { OFFSETS = 4093 };

const lull_method LEDGER_METHODS[2][4] = {METHODS("sim.Here"), METHODS("sim.There")};

ledger_state ledger;

/* Each message is its own slice of this. */
static uint8_t noise[MAX_MESSAGE_BYTES + OFFSETS];

__attribute__((constructor)) static void make_noise(void)
{
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)lull__random_below(256);
}

void ledger_begin(const plan *run)
{
    ledger.n_open = run->n_calls;
    ledger.start = lull__now();
    for (size_t i = 0; i < run->n_calls; i++) {
        record *call = &ledger.records[i];
        *call = (record){
            .id = i,
            .plan = &run->calls[i],
            .handler = {.record = call, .is_handler = true},
            .caller = {.record = call},
            .closed_on_leaving = LULL__NEVER,
            .code = LULL_PENDING,
        };
    }
}

record *ledger_find(lull_call *served)
{
    const char *id = lull_call_get_meta(served, LULL_HEADERS, CALL_ID_KEY, 0, NULL);
    EXPECT(id, "a call has lost its metadata");
    return &ledger.records[strtoul(id, NULL, 10)];
}

void ledger_end_call(record *call, lull_code code, const char *why)
{
    trace("call %zu ends for its client: %s %s", call->id, lull_code_name(code), why);
    EXPECT(call->code == LULL_PENDING && code != LULL_PENDING, "call %zu ended twice", call->id);
    call->code = code;
    call->ended_at = lull__now();
    ledger.n_open--;
}

const lull_method *ledger_method(const record *call)
{
    return &LEDGER_METHODS[call->plan->is_elsewhere][call->plan->kind];
}

/* ---- Messages ---- */

static payload nth_message(const record *call, bool is_response, size_t nth)
{
    const flow_plan *flow = is_response ? &call->plan->responses : &call->plan->requests;
    payload message = GOOGLE__PROTOBUF__BYTES_VALUE__INIT;
    message.value.data = noise + (call->id * 131 + nth * 2 + is_response) % OFFSETS;
    message.value.len = flow->size / (1 + nth % 3);
    return message;
}

const flow_plan *party_output(const party *end)
{
    return end->is_handler ? &end->record->plan->responses : &end->record->plan->requests;
}

payload party_next_message(party *end)
{
    return nth_message(end->record, end->is_handler, end->sent++);
}

void party_take_message(party *end, const payload *message)
{
    ProtobufCBinaryData due = nth_message(end->record, !end->is_handler, end->received++).value;
    EXPECT(message && message->value.len == due.len &&
               (!due.len || memcmp(message->value.data, due.data, due.len) == 0),
           "call %zu: message %zu to its %s is wrong", end->record->id, end->received,
           end->is_handler ? "handler" : "client");
}

/* ---- An end that lull runs ---- */

static bool streams(const party *end, bool output)
{
    bool responses = end->is_handler == output;
    return end->record->plan->kind & (responses ? LULL_SERVER_STREAMING : LULL_CLIENT_STREAMING);
}

void party_begin(party *end, lull_call *call)
{
    end->call = call;
    end->next_send_at = lull__now() + party_output(end)->first_after;
    end->has_received_all = end->is_handler && !streams(end, false);
}

static void receive_all(party *end, lull_call *call)
{
    const ProtobufCMessage *message = NULL;
    int r = 0;
    while ((r = lull_call_recv(call, PAYLOAD, &message, LULL_NOWAIT)) > 0)
        party_take_message(end, (const payload *)message);
    EXPECT(r == 0 || r == -EAGAIN || r == -ECANCELED, "a receive gave %d", r);
    end->has_received_all = r == 0;
}

static void wake(void *arg, uint64_t value)
{
    (void)value;
    party *end = arg;
    end->wake_is_set = false;
    if (end->call)
        lull_call_wake(end->call);
}

static bool is_due(party *end)
{
    if (lull__now() < end->next_send_at && !end->wake_is_set) {
        end->wake_is_set = true;
        world_at(end->next_send_at, wake, end, 0);
    }
    return lull__now() >= end->next_send_at;
}

/* Whether the whole stream is sent. */
static bool send_stream(party *end, lull_call *call)
{
    const flow_plan *flow = party_output(end);
    while (end->sent < flow->count || end->is_endless) {
        if (!is_due(end) || !lull_call_writable(call))
            return false;
        payload message = party_next_message(end);
        int r = lull_call_send(call, &message.base, LULL_NOWAIT);
        EXPECT(r == 0 || r == -ECANCELED, "a send gave %d", r);
        if (r < 0)
            return false;
        end->next_send_at = lull__now() + flow->gap;
    }
    return true;
}

void party_proceed(lull_call *call, void *arg)
{
    party *end = arg;
    if (streams(end, false) && !end->has_received_all)
        receive_all(end, call);
    if (end->has_sent_all || (streams(end, true) && !send_stream(end, call)))
        return;

    if (!end->is_handler) {
        end->has_sent_all = !streams(end, true) || lull_call_close_send(call) == 0;
    } else if ((!end->has_received_all && !end->record->plan->is_curt) || end->is_stuck) {
        return;
    } else if (streams(end, true)) {
        end->has_sent_all = lull_call_finish(call, LULL_OK, NULL) == 0;
    } else if (is_due(end)) {
        payload message = party_next_message(end);
        end->has_sent_all = lull_call_reply(call, &message.base) == 0;
    }
}
