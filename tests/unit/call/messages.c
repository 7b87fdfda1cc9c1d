/* Sending and receiving. */
#include <pthread.h>

#include "tests/unit/call/rig.h"

static const size_t sizes[] = {0, 1, 16379, 0, 16384, 70000, LULL__MIB(3), 5};

TEST_EACH(a_unary_call_carries_a_message_each_way, LULL__COUNT(sizes))
{
    rig_up();
    lull_call *call = dial_with(LULL_UNARY, note(1, sizes[_i]), NULL), *served = answer();
    ck_assert(request()->number == 1 && request()->data.len == sizes[_i]);
    ck_assert_ptr_null(lull_call_response(call));
    ASSERT_OK(lull_call_reply(served, note(2, sizes[_i])));
    ASSERT_OUTCOME(call, LULL_OK, "");
    const Calls__Note *response = calls_calls_unary_response(call);
    ck_assert(response->number == 2 && response->data.len == sizes[_i]);

    ASSERT_OUTCOME(served, LULL_OK, "");
    ck_assert_uint_eq(request()->number, 1);
    ck_assert_str_eq(lull_call_method(call), "/calls.Calls/Unary");
    ck_assert_str_eq(lull_call_method(served), "/calls.Calls/Unary");
    rig_down();
}

static void pass_notes(lull_call *from, lull_call *to)
{
    ck_assert_int_eq(receive(to, LULL_NOWAIT), -EAGAIN);
    for (uint32_t i = 0; i < LULL__COUNT(sizes); i++) {
        ASSERT_OK(lull_call_send(from, note(i, sizes[i]), LULL_WAIT));
        expect_note(to, i, sizes[i]);
    }
}

TEST_EACH(streams_carry_messages_in_order_and_end_cleanly, KINDS - 1)
{
    lull_method_kind kind = (lull_method_kind)(_i + 1);
    rig_up();
    lull_call *call = dial(kind, NULL), *served = answer();
    if (kind & LULL_CLIENT_STREAMING) {
        pass_notes(call, served);
        ASSERT_OK(lull_call_close_send(call));
        ck_assert_int_eq(receive(served, LULL_WAIT), 0);
        ck_assert_int_eq(receive(served, LULL_NOWAIT), 0);
    }
    ck_assert_int_eq(lull_call_send(call, note(0, 0), LULL_WAIT), -EPIPE);
    if (kind & LULL_SERVER_STREAMING)
        pass_notes(served, call);
    succeed(served, kind);
    if (kind & LULL_SERVER_STREAMING)
        ck_assert_int_eq(receive(call, LULL_WAIT), 0);
    ASSERT_OUTCOME(call, LULL_OK, "");
    ck_assert_int_eq(!lull_call_response(call), kind != LULL_CLIENT_STREAMING);
    rig_down();
}

TEST(a_reply_is_also_the_last_message_of_a_stream)
{
    rig_up();
    lull_call *call = dial(LULL_SERVER_STREAMING, NULL), *served = answer();
    ASSERT_OK(lull_call_send(served, note(0, 9), LULL_NOWAIT));
    ASSERT_OK(lull_call_reply(served, note(1, 9)));
    expect_note(call, 0, 9);
    expect_note(call, 1, 9);
    ck_assert_int_eq(receive(call, LULL_WAIT), 0);
    rig_down();
}

TEST(a_received_message_lasts_until_the_next_receive_even_past_the_end_of_its_call)
{
    rig_up();
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    ASSERT_OK(lull_call_send(call, note(7, 100000), LULL_WAIT));
    const Calls__Note *got = NULL;
    ck_assert_int_eq(calls_calls_chat_recv_request(served, &got, LULL_WAIT), 1);
    lull_call_cancel(call);
    ASSERT_OUTCOME(served, LULL_CANCELLED, "");
    round_trip();
    ck_assert(got->number == 7 && got->data.data[99999] == 0);
    rig_down();
}

TEST(raw_calls_and_handlers_take_any_bytes)
{
    rig_make(NULL);
    char path[] = "/raw.Raw/Named";
    ASSERT_OK(lull_server_add_raw(server, path, hand_over, NULL, lull_server_workers(server)));
    ck_assert_int_eq(lull_server_add_raw(server, path, hand_over, NULL, NULL), -EEXIST);
    ck_assert_int_eq(lull_server_add_raw(server, "/calls.Calls/Chat", hand_over, NULL, NULL),
                     -EEXIST);
    ASSERT_OK(lull_server_add_raw(server, NULL, hand_over, NULL, LULL_ON_LOOP));
    ck_assert_int_eq(lull_server_add_raw(server, NULL, hand_over, NULL, NULL), -EEXIST);
    path[1] = '?';
    rig_start(NULL, NULL);

    const char *paths[] = {"/raw.Raw/Named", "/any.Thing/Else"};
    for (size_t i = 0; i < 2; i++) {
        lull_call *call;
        memcpy(path, paths[i], sizeof path - 1);
        ASSERT_OK(lull_channel_start_bytes(channel, &(lull_method){.path = path},
                                           &(lull_bytes){"\xff\0\xff", 3}, NULL, &call));
        path[1] = '?';
        keep(call);
        lull_call *served = answer();
        ck_assert_int_eq(strncmp(lull_call_method(served), paths[i], sizeof path - 1), 0);
        lull_bytes got;
        ck_assert_int_eq(lull_call_recv_bytes(served, &got, LULL_WAIT), 1);
        ck_assert(got.size == 3 && memcmp(got.data, "\xff\0\xff", 3) == 0);
        ck_assert_ptr_null(lull_call_response_bytes(call).data);
        got.size = 3 * i;
        ASSERT_OK(lull_call_reply_bytes(served, got));
        ASSERT_OUTCOME(call, LULL_OK, "");
        got = lull_call_response_bytes(call);
        ck_assert(got.data && got.size == 3 * i && memcmp(got.data, "\xff\0\xff", got.size) == 0);
    }
    rig_down();
}

TEST_EACH(a_malformed_message_in_a_stream_fails_the_call_after_those_before_it, 2)
{
    rig_up();
    lull_call *ends[2] = {dial(LULL_BIDI_STREAMING, NULL)};
    ends[1] = answer();
    lull_call *from = ends[_i], *to = ends[!_i];
    ASSERT_OK(lull_call_send_bytes(from, (lull_bytes){"\x18\x07", 2}, LULL_WAIT));
    ASSERT_OK(lull_call_send_bytes(from, (lull_bytes){"\x0a\x01\xff", 3}, LULL_WAIT));
    expect_note(to, 7, 0);
    ck_assert_int_eq(receive(to, LULL_WAIT), -ECANCELED);
    ASSERT_OUTCOME(to, LULL_INTERNAL, "text");
    ASSERT_OUTCOME(from, _i ? LULL_CANCELLED : LULL_INTERNAL, "");
    rig_down();
}

TEST(a_message_that_cannot_be_encoded_is_refused_and_named)
{
    Calls__Note bad = CALLS__NOTE__INIT;
    bad.text = (char *)"\xff";
    rig_up();
    lull_call *call = NULL;
    ck_assert_int_eq(calls_calls_download_start(channel, &bad, NULL, &call), -EBADMSG);
    ck_assert_ptr_null(call);

    call = dial(LULL_BIDI_STREAMING, NULL);
    lull_call *served = answer();
    ck_assert_int_eq(lull_call_send(call, &bad.base, LULL_WAIT), -EBADMSG);
    ck_assert_int_eq(lull_call_send(served, &bad.base, LULL_WAIT), -EBADMSG);
    ck_assert(unit_logged("text"));
    ck_assert_int_eq(lull_call_send_bytes(call, (lull_bytes){"", LULL__MIB(4096)}, LULL_WAIT),
                     -EMSGSIZE);
    pass_notes(call, served);

    ck_assert_int_eq(lull_call_reply(served, &bad.base), -EBADMSG);
    ASSERT_OUTCOME(call, LULL_INTERNAL, "");
    rig_down();
}

TEST_EACH(each_end_has_its_own_limit_on_what_it_receives, 2 * KINDS)
{
    enum { LIMIT = 1000, NOTE_OVERHEAD = 3 };
    lull_method_kind kind = (lull_method_kind)(_i / 2);
    size_t size = LIMIT - NOTE_OVERHEAD + (size_t)(_i % 2);
    lull_code code = _i % 2 ? LULL_RESOURCE_EXHAUSTED : LULL_OK;
    rig_make(SERVER_OPTIONS(.max_message_bytes = 2 * LIMIT));
    rig_start(NULL, CHANNEL_OPTIONS(.max_message_bytes = LIMIT));

    lull_call *call = dial(kind, NULL);
    ASSERT_OK(lull_call_reply(answer(), note(0, size)));
    ASSERT_OUTCOME(call, code, code ? "1000" : "");

    bool uploads = kind & LULL_CLIENT_STREAMING;
    call = dial_with(kind, uploads ? NULL : note(0, LIMIT + size), NULL);
    lull_call *served = uploads || !code ? answer() : NULL;
    if (uploads) {
        ASSERT_OK(lull_call_send(call, note(0, LIMIT + size), LULL_WAIT));
        ck_assert_int_eq(receive(served, LULL_WAIT), code ? -ECANCELED : 1);
    }
    if (!code)
        succeed(served, kind);
    ASSERT_OUTCOME(call, code, code ? "2000" : "");
    ck_assert_int_eq(unanswered(), 0);
    rig_down();
}

static void try_to_block(lull_call *call, void *arg)
{
    (void)arg;
    lull_call *other = NULL;
    for (lull_wait wait = LULL_WAIT; wait <= LULL_WAIT_OR_DRAIN; wait++) {
        ck_assert_int_eq(lull_call_send(call, note(0, 0), wait), -EDEADLK);
        ck_assert_int_eq(receive(call, wait), -EDEADLK);
    }
    ck_assert_int_eq(lull_call_wait(call), -EDEADLK);
    ck_assert_int_eq(
        lull_channel_call_wait(channel, calls_calls_unary_method, note(0, 0), NULL, &other),
        -EDEADLK);
    ck_assert_ptr_null(other);
}

TEST(blocking_is_refused_on_a_loop_and_harms_nothing)
{
    rig_up();
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    on_loop(call, try_to_block, NULL);
    on_loop(served, try_to_block, NULL);
    pass_notes(call, served);
    pass_notes(served, call);
    rig_down();
}

enum { SENDERS = 4, EACH = 500 };

static void *send_many(void *call)
{
    static atomic_size_t senders;
    size_t size = 1000 * senders++;
    for (uint32_t i = 0; i < EACH; i++)
        if (lull_call_send(call, note(i, size), LULL_WAIT) < 0)
            ck_abort();
    return NULL;
}

TEST_EACH(several_threads_can_send_on_one_call, 2)
{
    rig_up();
    lull_call *ends[2] = {dial(LULL_BIDI_STREAMING, NULL)};
    ends[1] = answer();
    pthread_t threads[SENDERS];
    for (size_t i = 0; i < SENDERS; i++)
        ASSERT_OK(pthread_create(&threads[i], NULL, send_many, ends[_i]));
    uint32_t next[SENDERS] = {0};
    for (int i = 0; i < SENDERS * EACH; i++) {
        const Calls__Note *got = NULL;
        ck_assert_int_eq(calls_calls_chat_recv_request(ends[!_i], &got, LULL_WAIT), 1);
        ck_assert_uint_eq(got->number, next[got->data.len / 1000]++);
    }
    for (size_t i = 0; i < SENDERS; i++)
        pthread_join(threads[i], NULL);
    rig_down();
}

TEST(arguments_that_make_no_sense_are_refused)
{
    rig_up();
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    const ProtobufCMessage *got;
    ck_assert_int_eq(lull_call_send(NULL, note(0, 0), LULL_WAIT), -EINVAL);
    ck_assert_int_eq(lull_call_send(call, NULL, LULL_WAIT), -EINVAL);
    ck_assert_int_eq(lull_call_send_bytes(call, (lull_bytes){NULL, 1}, LULL_WAIT), -EINVAL);
    ck_assert_int_eq(lull_call_recv(call, NULL, &got, LULL_NOWAIT), -EINVAL);
    ck_assert_int_eq(lull_call_recv_bytes(call, NULL, LULL_NOWAIT), -EINVAL);
    ck_assert_int_eq(lull_call_close_send(served), -EINVAL);
    ck_assert_int_eq(lull_call_reply(call, note(0, 0)), -EINVAL);
    ck_assert_int_eq(lull_call_send_headers(call), -EINVAL);
    ck_assert_int_eq(lull_call_finish(call, LULL_OK, NULL), -EINVAL);
    ck_assert_int_eq(lull_call_finish(served, LULL_PENDING, NULL), -EINVAL);
    ck_assert_int_eq(lull_call_finish(served, (lull_code)LULL_CODE_COUNT, NULL), -EINVAL);
    lull_call_unref(NULL);
    pass_notes(call, served);
    rig_down();
}
