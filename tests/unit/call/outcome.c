/* How calls end. */
#include "tests/unit/call/rig.h"

TEST_EACH(every_failure_arrives_with_its_message, KINDS)
{
    rig_up();
    for (lull_code code = LULL_CANCELLED; code < LULL_CODE_COUNT; code++) {
        lull_call *call = dial((lull_method_kind)_i, NULL), *served = answer();
        ck_assert(lull_call_code(call) == LULL_PENDING && lull_call_code(served) == LULL_PENDING);
        ck_assert_str_eq(lull_call_message(call), "");
        ASSERT_OK(lull_call_finish(served, code, " %d%% of\r\n%s ", 100, "Åsa's ☺"));
        ASSERT_OUTCOME(call, code, "");
        ck_assert_str_eq(lull_call_message(call), " 100% of\r\nÅsa's ☺ ");
        ck_assert_int_eq(lull_call_code(served), code);
        ck_assert_ptr_null(lull_call_response(call));
    }
    rig_down();
}

TEST(a_very_long_message_is_shortened_and_keeps_its_code)
{
    rig_up();
    lull_call *call = dial(LULL_UNARY, NULL);
    ASSERT_OK(lull_call_finish(answer(), LULL_NOT_FOUND, "start%100000d", 1));
    ASSERT_OUTCOME(call, LULL_NOT_FOUND, "start");
    rig_down();
}

static void assert_all_is_refused(lull_call *call)
{
    ck_assert_int_eq(lull_call_finish(call, LULL_DATA_LOSS, "second"), -ECANCELED);
    ck_assert_int_eq(lull_call_send(call, note(0, 0), LULL_WAIT), -ECANCELED);
    ck_assert_int_eq(lull_call_add_meta(call, LULL_HEADERS, "late", "", 0), -ECANCELED);
    lull_call_cancel(call);
    ASSERT_OUTCOME(call, LULL_ABORTED, "first");
}

TEST(the_first_outcome_wins)
{
    rig_up();
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    ASSERT_OK(lull_call_finish(served, LULL_ABORTED, "first"));
    ck_assert_int_eq(lull_call_reply(served, note(0, 0)), -ECANCELED);
    ck_assert_int_eq(lull_call_send_headers(served), -ECANCELED);
    ck_assert_int_eq(lull_call_add_detail(served, note(0, 0)), -ECANCELED);
    ASSERT_OUTCOME(call, LULL_ABORTED, "first");
    ck_assert_int_eq(lull_call_close_send(call), -ECANCELED);
    assert_all_is_refused(served);
    assert_all_is_refused(call);
    rig_down();
}

TEST(a_failure_follows_the_messages_before_it_and_is_no_clean_end)
{
    rig_up();
    lull_call *call = dial(LULL_SERVER_STREAMING, NULL), *served = answer();
    uint32_t count = fill(served, 0, 50000);
    ASSERT_OK(lull_call_finish(served, LULL_DATA_LOSS, "the disk"));
    for (uint32_t i = 0; i < count; i++)
        expect_note(call, i, 50000);
    ck_assert_int_eq(receive(call, LULL_WAIT), -ECANCELED);
    ASSERT_OUTCOME(call, LULL_DATA_LOSS, "the disk");
    rig_down();
}

TEST(waiting_discards_what_was_not_received)
{
    rig_up();
    lull_call *call = dial(LULL_SERVER_STREAMING, NULL), *served = answer();
    fill(served, 0, 50000);
    succeed(served, LULL_SERVER_STREAMING);
    ASSERT_OUTCOME(call, LULL_OK, "");
    rig_down();
}

TEST_EACH(a_server_that_drops_a_call_answers_internal, KINDS)
{
    rig_up();
    lull_call *call = dial((lull_method_kind)_i, NULL), *served = lull_call_ref(answer());
    drop(served);
    round_trip();
    ck_assert_int_eq(lull_call_code(call), LULL_PENDING);
    lull_call_unref(served);
    ASSERT_OUTCOME(call, LULL_INTERNAL, "");
    rig_down();
}

TEST_EACH(ok_without_the_one_response_is_a_failure, 2)
{
    rig_up();
    lull_call *call = dial((lull_method_kind)_i, NULL), *served = answer();
    lull_call_finish(served, LULL_OK, NULL);
    drop(served);
    ASSERT_OUTCOME(call, LULL_INTERNAL, "");
    rig_down();
}

TEST_EACH(a_client_cancels_by_saying_so_by_finishing_or_by_dropping, 3 * KINDS)
{
    lull_method_kind kind = (lull_method_kind)(_i / 3);
    rig_up();
    lull_call *call = dial(kind, NULL), *served = answer();
    if (_i % 3 == 0) {
        lull_call_cancel(call);
        ASSERT_OUTCOME(call, LULL_CANCELLED, "");
    } else if (_i % 3 == 1) {
        ASSERT_OK(lull_call_finish(call, LULL_ABORTED, "never mind"));
        ASSERT_OUTCOME(call, LULL_ABORTED, "never mind");
    } else {
        drop(call);
    }
    if (kind & LULL_CLIENT_STREAMING)
        ck_assert_int_eq(receive(served, LULL_WAIT), -ECANCELED);
    ASSERT_OUTCOME(served, LULL_CANCELLED, "");
    ck_assert_int_eq(lull_call_reply(served, note(0, 0)), -ECANCELED);
    round_trip();
    rig_down();
}

TEST_EACH(a_server_that_cancels_drops_what_is_queued, 2)
{
    rig_up();
    lull_call *call = dial(LULL_SERVER_STREAMING, NULL), *served = answer();
    uint32_t sent = _i ? fill(served, 0, 50000) : 1, received = 0;
    lull_call_cancel(served);
    ASSERT_OUTCOME(served, LULL_CANCELLED, "");
    int r;
    while ((r = receive(call, LULL_WAIT)) > 0)
        received++;
    ck_assert(r == -ECANCELED && received < sent);
    ASSERT_OUTCOME(call, LULL_CANCELLED, "");
    rig_down();
}

TEST(an_early_answer_reaches_a_client_that_is_still_sending)
{
    rig_up();
    lull_call *call = dial(LULL_CLIENT_STREAMING, NULL), *served = answer();
    fill(call, 0, 50000);
    ASSERT_OK(lull_call_reply(served, note(9, 0)));
    int r;
    while ((r = lull_call_send(call, note(0, 50000), LULL_WAIT)) == 0)
        ;
    ck_assert(r == -ECANCELED || r == -EPIPE);
    ASSERT_OUTCOME(call, LULL_OK, "");
    ck_assert_uint_eq(calls_calls_upload_response(call)->number, 9);
    rig_down();
}

TEST(calls_outlast_their_channel_and_their_server)
{
    rig_up();
    lull_call *call = lull_call_ref(dial(LULL_UNARY, NULL)), *served = lull_call_ref(answer());
    ASSERT_OK(lull_call_reply(served, note(3, 100000)));
    ASSERT_OUTCOME(call, LULL_OK, "");
    rig_down();
    ck_assert_uint_eq(calls_calls_unary_response(call)->number, 3);
    ck_assert_str_eq(lull_call_peer(call), server_address);
    lull_call *ends[] = {call, served};
    for (size_t i = 0; i < 2; i++) {
        lull_call_wake(ends[i]);
        lull_call_cancel(ends[i]);
        ASSERT_OUTCOME(ends[i], LULL_OK, "");
        ck_assert_str_eq(lull_call_method(ends[i]), "/calls.Calls/Unary");
        lull_call_unref(ends[i]);
    }
}

static int add_hint(lull_call *call, const char *text)
{
    Calls__Hint hint = CALLS__HINT__INIT;
    hint.text = (char *)text;
    return lull_call_add_detail(call, &hint.base);
}

TEST(a_rich_status_holds_details_of_several_types)
{
    rig_up();
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    ASSERT_OK(add_hint(served, "first"));
    ASSERT_OK(lull_call_add_detail(served, note(5, 0)));
    ck_assert_int_eq(add_hint(served, "\xff"), -EBADMSG);
    ck_assert_int_eq(lull_call_add_detail(served, note(0, 100000)), -EMSGSIZE);
    ASSERT_OK(add_hint(served, "second"));
    ASSERT_OK(lull_call_finish(served, LULL_NOT_FOUND, "plain"));
    ASSERT_OUTCOME(call, LULL_NOT_FOUND, "plain");

    const ProtobufCMessage *found[3];
    ASSERT_OK(lull_call_get_detail(call, &calls__hint__descriptor, 0, &found[0]));
    ASSERT_OK(lull_call_get_detail(call, &calls__hint__descriptor, 1, &found[1]));
    ASSERT_OK(lull_call_get_detail(call, &calls__note__descriptor, 0, &found[2]));
    ck_assert_int_eq(lull_call_get_detail(call, &calls__hint__descriptor, 2, &found[0]), -ENOENT);
    ck_assert_str_eq(((const Calls__Hint *)found[0])->text, "first");
    ck_assert_str_eq(((const Calls__Hint *)found[1])->text, "second");
    ck_assert_uint_eq(((const Calls__Note *)found[2])->number, 5);
    rig_down();
}

TEST(details_do_not_go_with_ok_and_may_be_malformed)
{
    const ProtobufCMessage *found;
    rig_up();
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    ASSERT_OK(add_hint(served, "unused"));
    succeed(served, LULL_UNARY);
    ASSERT_OUTCOME(call, LULL_OK, "");
    ck_assert_int_eq(lull_call_get_detail(call, &calls__hint__descriptor, 0, &found), -ENOENT);

    call = dial(LULL_UNARY, NULL);
    served = answer();
    ASSERT_OK(lull_call_add_meta(served, LULL_TRAILERS, "grpc-status-details-bin", "\xff", 1));
    ASSERT_OK(lull_call_finish(served, LULL_NOT_FOUND, NULL));
    ASSERT_OUTCOME(call, LULL_NOT_FOUND, "");
    ck_assert_int_eq(lull_call_get_detail(call, &calls__hint__descriptor, 0, &found), -EBADMSG);
    rig_down();
}
