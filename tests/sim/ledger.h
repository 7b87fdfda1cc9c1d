/* What each end saw of each call, and the messages that they exchange. */
#pragma once

#include <lull/google/protobuf/wrappers.pb-c.h>

#include "tests/sim/plan.h"

enum { LEAVING_PORT = 1, STAYING_PORT = 2 };
#define CALL_ID_KEY "call-id"

typedef Google__Protobuf__BytesValue payload;

typedef struct record record;

/* One end of a call. */
typedef struct {
    record *record;
    bool is_handler;
    size_t sent, received;
    bool has_sent_all, has_received_all;

    /* For an end that lull runs. */
    lull_call *call;
    lull__time next_send_at;
    bool is_endless, is_stuck, wake_is_set;
} party;

struct record {
    size_t id;
    const call_plan *plan;
    party handler, caller;

    int ran_on;                   /* the port of the server whose handler it reached, or 0 */
    bool reached_leaving;         /* the leaving server took its headers */
    lull__time closed_on_leaving; /* LULL__NEVER until then */

    lull_code code; /* as its client saw it */
    lull__time ended_at;
    bool was_cancelled;
    struct client *plain_client;
    endpoint *socket; /* a plain client's latest */
};

typedef struct {
    record records[MAX_CALLS];
    size_t n_open;
    lull__time start;
} ledger_state;

extern ledger_state ledger;

void ledger_begin(const plan *run);
record *ledger_find(lull_call *served);
void ledger_end_call(record *call, lull_code code, const char *why);

const lull_method *ledger_method(const record *call);

/* The eight methods: four kinds on the connection's loop, and four elsewhere. */
extern const lull_method LEDGER_METHODS[2][4];

const flow_plan *party_output(const party *end);

/* The next message to send, which this counts as sent. */
payload party_next_message(party *end);

/* Fails unless this is the message that the other end sent next. */
void party_take_message(party *end, const payload *message);

/* Starts the streams of an end that lull runs. */
void party_begin(party *end, lull_call *call);

/* A watcher's `ready`: receives what has come, and sends what is due. */
void party_proceed(lull_call *call, void *arg);
