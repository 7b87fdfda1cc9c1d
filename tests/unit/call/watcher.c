/* Streams in callback style, and streams in a drain. */
#include "tests/unit/call/rig.h"

enum { NOTES = 600, SIZE = 20000 };

/* One end of a chat. It sends NOTES notes, and receives as many. */
typedef struct {
    bool is_client, is_inside;
    uint32_t sent, received;
    int ending;
    atomic_int readies, drains, closes;
    sem_t event, closed;
} party;

static void party_init(party *self, bool is_client)
{
    *self = (party){.is_client = is_client, .ending = -EAGAIN};
    sem_init(&self->event, 0, 0);
    sem_init(&self->closed, 0, 0);
}

static void check_manners(party *self, lull_call *call)
{
    ck_assert(lull_executor_is_current(lull_call_loop(call)));
    ck_assert(!self->is_inside && self->closes == 0);
}

static void count_ready(lull_call *call, void *arg)
{
    party *self = arg;
    check_manners(self, call);
    self->readies++;
    sem_post(&self->event);
}

static void count_drain(lull_call *call, void *arg)
{
    party *self = arg;
    check_manners(self, call);
    ck_assert(lull_call_draining(call));
    self->drains++;
    sem_post(&self->event);
}

static void count_close(lull_call *call, void *arg)
{
    party *self = arg;
    check_manners(self, call);
    ck_assert_int_ne(lull_call_code(call), LULL_PENDING);
    self->closes++;
    sem_post(&self->closed);
}

static void converse(lull_call *call, void *arg)
{
    party *self = arg;
    check_manners(self, call);
    self->is_inside = true;
    while (self->sent < NOTES && lull_call_writable(call)) {
        ASSERT_OK(lull_call_send(call, note(self->sent, SIZE), LULL_NOWAIT));
        if (++self->sent == NOTES && self->is_client)
            ASSERT_OK(lull_call_close_send(call));
    }
    const Calls__Note *got = NULL;
    while ((self->ending = calls_calls_chat_recv_request(call, &got, LULL_NOWAIT)) > 0)
        ck_assert_uint_eq(got->number, self->received++);
    if (!self->is_client && self->ending == 0 && self->sent == NOTES)
        lull_call_finish(call, LULL_OK, NULL);
    self->is_inside = false;
}

static const lull_watcher talker = {sizeof talker, .ready = converse, .closed = count_close};
static const lull_watcher counter = {sizeof counter, count_ready, count_drain, count_close};

static void start_talking(lull_call *call, void *self)
{
    ASSERT_OK(lull_call_watch(call, &talker, self));
}

TEST_EACH(watchers_alone_hold_both_ends_of_a_chat, 2)
{
    party client, handler;
    party_init(&client, true);
    party_init(&handler, false);
    rig_make(NULL);
    ASSERT_OK(lull_server_add_raw(server, NULL, start_talking, &handler,
                                  _i ? lull_server_workers(server) : LULL_ON_LOOP));
    rig_start(NULL, NULL);
    lull_method method = *calls_calls_chat_method;
    method.path = "/calls.Other/Chat";
    ASSERT_OK(lull_channel_start(channel, &method, NULL,
                                 CALL_OPTIONS(.watcher = &talker, .watcher_arg = &client), NULL));
    sem_wait(&client.closed);
    sem_wait(&handler.closed);
    rig_down();
    ck_assert(client.sent == NOTES && client.received == NOTES && client.closes == 1);
    ck_assert(handler.sent == NOTES && handler.received == NOTES && handler.closes == 1);
}

static void watch_both(party ends[2], lull_call *calls[2])
{
    party_init(&ends[0], true);
    party_init(&ends[1], false);
    calls[0] = dial(LULL_BIDI_STREAMING, CALL_OPTIONS(.watcher = &counter, .watcher_arg = ends));
    calls[1] = answer();
    ASSERT_OK(lull_call_watch(calls[1], &counter, &ends[1]));
    sem_wait(&ends[0].event);
    sem_wait(&ends[1].event);
}

TEST_EACH(ready_comes_at_first_and_on_request_and_does_not_spin, 2)
{
    party ends[2];
    lull_call *calls[2];
    rig_up();
    watch_both(ends, calls);
    ASSERT_OK(lull_call_send(calls[!_i], note(0, 0), LULL_WAIT));
    round_trip();
    round_trip();
    int before = ends[_i].readies;
    round_trip();
    ck_assert_int_eq(ends[_i].readies, before);
    lull_call_wake(calls[_i]);
    while (ends[_i].readies == before)
        sem_wait(&ends[_i].event);
    lull_call_cancel(calls[0]);
    rig_down();
    ck_assert(ends[0].closes == 1 && ends[1].closes == 1 && ends[1].drains == 0);
}

TEST(a_call_takes_one_watcher_while_it_is_open)
{
    party ends[2];
    lull_call *calls[2];
    rig_up();
    watch_both(ends, calls);
    ck_assert_int_eq(lull_call_watch(calls[1], &counter, NULL), -EALREADY);
    ck_assert_int_eq(lull_call_watch(calls[1], NULL, NULL), -EINVAL);
    lull_call_cancel(calls[0]);

    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    lull_call_cancel(call);
    ASSERT_OUTCOME(served, LULL_CANCELLED, "");
    round_trip();
    ck_assert_int_eq(lull_call_watch(served, &counter, NULL), -ECANCELED);
    rig_down();
}

TEST(a_client_is_closed_only_after_its_last_response_was_received)
{
    party ends[2];
    lull_call *calls[2];
    rig_up();
    watch_both(ends, calls);
    ASSERT_OK(lull_call_reply(calls[1], note(1, 0)));
    sem_wait(&ends[1].closed);
    round_trip();
    ck_assert(ends[0].closes == 0 && lull_call_code(calls[0]) == LULL_PENDING);
    expect_note(calls[0], 1, 0);
    ck_assert_int_eq(receive(calls[0], LULL_WAIT), 0);
    sem_wait(&ends[0].closed);
    rig_down();
}

TEST(both_watchers_hear_once_of_a_drain_and_the_stream_goes_on)
{
    party ends[2];
    lull_call *calls[2];
    rig_up();
    watch_both(ends, calls);
    ck_assert(!lull_call_draining(calls[0]) && !lull_call_draining(calls[1]));
    ASSERT_OK(lull_server_drain(server, lull_sec(50)));
    for (size_t i = 0; i < 2; i++) {
        while (ends[i].drains == 0)
            sem_wait(&ends[i].event);
        ASSERT_OK(lull_call_send(calls[i], note(1, 0), LULL_WAIT));
        expect_note(calls[!i], 1, 0);
    }
    succeed(calls[1], LULL_BIDI_STREAMING);
    ASSERT_OUTCOME(calls[0], LULL_OK, "");
    rig_down();
    ck_assert(ends[0].drains == 1 && ends[1].drains == 1);
}

TEST_EACH(a_drain_ends_only_the_waits_that_ask_for_it, 2)
{
    rig_up();
    lull_call *ends[2] = {dial(LULL_BIDI_STREAMING, NULL)};
    ends[1] = answer();
    lull_call *self = ends[_i], *peer = ends[!_i];
    uint32_t count = fill(self, 0, SIZE);
    ASSERT_OK(lull_server_drain(server, lull_sec(50)));
    ck_assert_int_eq(receive(self, LULL_WAIT_OR_DRAIN), -ESHUTDOWN);
    int r;
    while ((r = lull_call_send(self, note(count, SIZE), LULL_WAIT_OR_DRAIN)) == 0)
        count++;
    ck_assert_int_eq(r, -ESHUTDOWN);

    for (uint32_t i = 0; i < count; i++)
        expect_note(peer, i, SIZE);
    ASSERT_OK(lull_call_send(peer, note(1, 0), LULL_WAIT_OR_DRAIN));
    expect_note(self, 1, 0);
    succeed(ends[1], LULL_BIDI_STREAMING);
    ASSERT_OUTCOME(ends[0], LULL_OK, "");
    rig_down();
}
