/* Back-pressure. */
#include "tests/unit/call/rig.h"

enum { SIZE = 65536 };

TEST_EACH(a_stalled_reader_stops_its_sender_and_no_other_stream, 2)
{
    enum { STALLED = 8 };
    lull_call *ends[STALLED + 1][2];
    uint32_t sent[STALLED];
    rig_up();
    for (size_t i = 0; i <= STALLED; i++) {
        ends[i][0] = dial(LULL_BIDI_STREAMING, NULL);
        ends[i][1] = answer();
        ck_assert_uint_eq(lull_call_connection_id(ends[i][1]), lull_call_connection_id(ends[0][1]));
    }
    for (size_t i = 0; i < STALLED; i++)
        sent[i] = fill(ends[i][_i], 0, SIZE);

    for (uint32_t i = 0; i < 100; i++) {
        ASSERT_OK(lull_call_send(ends[STALLED][_i], note(i, SIZE), LULL_WAIT));
        expect_note(ends[STALLED][!_i], i, SIZE);
    }
    for (size_t i = 0; i < STALLED; i++) {
        ck_assert(!lull_call_writable(ends[i][_i]));
        ASSERT_OK(lull_call_send(ends[i][!_i], note(1, 0), LULL_WAIT));
        expect_note(ends[i][_i], 1, 0);
        for (uint32_t j = 0; j < sent[i]; j++)
            expect_note(ends[i][!_i], j, SIZE);
        ASSERT_OK(lull_call_send(ends[i][_i], note(0, 0), LULL_WAIT));
        expect_note(ends[i][!_i], 0, 0);
    }
    rig_down();
}

TEST_EACH(streams_that_are_cancelled_unread_give_their_window_back, 2)
{
    rig_up();
    /* Each leaves a stream's window unread, and together they pass the connection's. */
    for (int i = 0; i < 300; i++) {
        lull_call *ends[2] = {dial(LULL_BIDI_STREAMING, NULL)};
        ends[1] = answer();
        ASSERT_OK(lull_call_send(ends[_i], note(0, LULL__MIB(1) - 100), LULL_WAIT));
        round_trip();
        lull_call_cancel(ends[!_i]);
        ASSERT_OUTCOME(ends[_i], LULL_CANCELLED, "");
        drop(ends[0]);
        drop(ends[1]);
    }
    rig_down();
}
