/* gzip and deflate, for calls and for single messages. */
#include "tests/unit/call/rig.h"

enum { SIZE = 100000, LIMIT = LULL__MIB(4) };

TEST_EACH(each_direction_has_its_own_compression, 3 * 3)
{
    lull_compression up = (lull_compression)(_i / 3), down = (lull_compression)(_i % 3);
    rig_up();
    lull_call *call = dial_with(LULL_UNARY, note(1, SIZE), CALL_OPTIONS(.compression = up));
    lull_call *served = answer();
    ck_assert_uint_eq(request()->data.len, SIZE);
    ck_assert_int_eq(lull_call_was_compressed(served), up != LULL_IDENTITY);
    ASSERT_OK(lull_call_set_compression(served, down));
    ASSERT_OK(lull_call_reply(served, note(2, SIZE)));
    ASSERT_OUTCOME(call, LULL_OK, "");
    ck_assert_uint_eq(calls_calls_unary_response(call)->data.len, SIZE);
    ck_assert_int_eq(lull_call_was_compressed(call), down != LULL_IDENTITY);
    rig_down();
}

TEST_EACH(compression_is_turned_off_and_on_between_messages, 2)
{
    rig_up();
    lull_call *ends[2] = {dial(LULL_BIDI_STREAMING, CALL_OPTIONS(.compression = LULL_DEFLATE))};
    ends[1] = answer();
    ASSERT_OK(lull_call_set_compression(ends[1], LULL_GZIP));
    for (uint32_t i = 0; i < 4; i++) {
        ASSERT_OK(lull_call_send(ends[_i], note(i, SIZE), LULL_WAIT));
        lull_call_compress_messages(ends[_i], i % 2);
    }
    for (uint32_t i = 0; i < 4; i++) {
        expect_note(ends[!_i], i, SIZE);
        ck_assert_int_eq(lull_call_was_compressed(ends[!_i]), i % 2 == 0);
    }
    rig_down();
}

TEST(compression_is_chosen_by_a_server_before_its_headers)
{
    rig_up();
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    ck_assert_int_eq(lull_call_set_compression(call, LULL_GZIP), -EINVAL);
    ck_assert_int_eq(lull_call_set_compression(served, (lull_compression)3), -EINVAL);
    ck_assert_int_eq(
        calls_calls_chat_start(channel, CALL_OPTIONS(.compression = (lull_compression)3), &call),
        -EINVAL);
    ASSERT_OK(lull_call_send_headers(served));
    ck_assert_int_eq(lull_call_set_compression(served, LULL_GZIP), -EALREADY);
    rig_down();
}

TEST_EACH(the_limit_applies_after_decompression, 2 * 2)
{
    lull_compression compression = _i % 2 ? LULL_GZIP : LULL_DEFLATE;
    const lull_call_options *options = CALL_OPTIONS(.compression = compression);
    rig_up();
    if (_i / 2) {
        lull_call *call = dial(LULL_CLIENT_STREAMING, options), *served = answer();
        ASSERT_OK(lull_call_send(call, note(0, LIMIT - 5), LULL_WAIT));
        expect_note(served, 0, LIMIT - 5);
        ASSERT_OK(lull_call_send(call, note(0, LIMIT - 4), LULL_WAIT));
        ck_assert_int_eq(receive(served, LULL_WAIT), -ECANCELED);
        ASSERT_OUTCOME(call, LULL_RESOURCE_EXHAUSTED, "4194304");
    } else {
        lull_call *call = dial_with(LULL_UNARY, note(0, LIMIT - 4), options);
        ASSERT_OUTCOME(call, LULL_RESOURCE_EXHAUSTED, "4194304");
    }

    lull_call *call = dial(_i / 2 ? LULL_SERVER_STREAMING : LULL_UNARY, NULL), *served = answer();
    ASSERT_OK(lull_call_set_compression(served, compression));
    ASSERT_OK(lull_call_reply(served, note(0, LIMIT - 4)));
    if (_i / 2)
        ck_assert_int_eq(receive(call, LULL_WAIT), -ECANCELED);
    ASSERT_OUTCOME(call, LULL_RESOURCE_EXHAUSTED, "4194304");
    rig_down();
}
