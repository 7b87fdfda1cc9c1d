/* Deadlines and cancellation, and how they pass on to the calls that a handler makes. */
#include "tests/unit/call/rig.h"

#define AN_HOUR lull_sec(3600)
#define SOON lull_ms(50)

static void assert_time_left(lull_call *call, lull_duration timeout)
{
    int64_t left = lull_call_time_left(call).ns;
    /* grpc-timeout has eight digits, and is rounded up. */
    ck_assert_int_le(left, timeout.ns + lull_ms(1).ns);
    ck_assert_int_gt(left, timeout.ns - lull_sec(60).ns);
}

TEST(a_handler_sees_the_time_that_is_left)
{
    rig_up();
    ck_assert_int_eq(lull_call_time_left(dial(LULL_UNARY, NULL)).ns, lull_forever().ns);
    ck_assert_int_eq(lull_call_time_left(answer()).ns, lull_forever().ns);
    assert_time_left(dial(LULL_UNARY, CALL_OPTIONS(.timeout = AN_HOUR)), AN_HOUR);
    assert_time_left(answer(), AN_HOUR);
    rig_down();
}

/* On a busy machine a deadline can pass before the handler runs, so this tries longer ones. */
static lull_call *expire(lull_method_kind kind, void (*meanwhile)(lull_call *call))
{
    for (lull_duration timeout = SOON; unanswered() == 0; timeout.ns *= 2) {
        lull_call *call = dial(kind, CALL_OPTIONS(.timeout = timeout));
        if (meanwhile)
            meanwhile(call);
        ASSERT_OUTCOME(call, LULL_DEADLINE_EXCEEDED, "");
        ck_assert_int_eq(lull_call_time_left(call).ns, lull_no_time().ns);
    }
    return answer();
}

TEST_EACH(a_deadline_ends_the_call_at_both_ends, KINDS)
{
    rig_up();
    lull_call *served = expire((lull_method_kind)_i, NULL);
    ASSERT_OK(lull_call_wait(served));
    /* The client's reset races the server's own timer. */
    ck_assert(lull_call_code(served) == LULL_DEADLINE_EXCEEDED ||
              lull_call_code(served) == LULL_CANCELLED);
    ck_assert_int_eq(lull_call_reply(served, note(0, 0)), -ECANCELED);
    rig_down();
}

static void block_in_receive(lull_call *call)
{
    ck_assert_int_eq(receive(call, LULL_WAIT), -ECANCELED);
}

static void block_in_send(lull_call *call)
{
    int r;
    while ((r = lull_call_send(call, note(0, 100000), LULL_WAIT)) == 0)
        ;
    ck_assert_int_eq(r, -ECANCELED);
}

TEST_EACH(a_deadline_frees_a_thread_that_is_blocked, 2)
{
    rig_up();
    expire(LULL_BIDI_STREAMING, _i ? block_in_send : block_in_receive);
    rig_down();
}

TEST(a_call_with_no_time_never_runs)
{
    rig_up();
    round_trip();
    lull_call *call = dial(LULL_UNARY, CALL_OPTIONS(.timeout = lull_no_time()));
    ASSERT_OUTCOME(call, LULL_DEADLINE_EXCEEDED, "");
    round_trip();
    ck_assert_int_eq(unanswered(), 0);
    rig_down();
}

TEST(a_child_has_the_earlier_of_two_deadlines)
{
    rig_up();
    dial(LULL_UNARY, CALL_OPTIONS(.timeout = AN_HOUR));
    lull_call *parent = answer();
    const lull_duration own[] = {{0}, lull_sec(7200), lull_sec(600)};
    for (size_t i = 0; i < LULL__COUNT(own); i++) {
        dial(LULL_UNARY, CALL_OPTIONS(.parent = parent, .timeout = own[i]));
        assert_time_left(answer(), i == 2 ? own[i] : AN_HOUR);
    }
    rig_down();
}

TEST(a_child_of_a_call_that_has_expired_fails_the_same_way)
{
    rig_up();
    lull_call *parent = expire(LULL_UNARY, NULL);
    ASSERT_OK(lull_call_wait(parent));
    lull_call *child = dial(LULL_UNARY, CALL_OPTIONS(.parent = parent));
    ASSERT_OK(lull_call_wait(child));
    ck_assert(lull_call_code(child) == LULL_DEADLINE_EXCEEDED ||
              lull_call_code(child) == lull_call_code(parent));
    rig_down();
}

TEST(cancellation_passes_down_every_level_and_not_up)
{
    rig_up();
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    lull_call *sibling = dial(LULL_UNARY, CALL_OPTIONS(.parent = served));
    lull_call *sibling_served = answer();
    lull_call *child = dial(LULL_BIDI_STREAMING, CALL_OPTIONS(.parent = served));
    lull_call *child_served = answer();
    lull_call *grandchild = dial(LULL_UNARY, CALL_OPTIONS(.parent = child_served));
    lull_call *grandchild_served = answer();

    lull_call_cancel(sibling);
    ASSERT_OUTCOME(sibling_served, LULL_CANCELLED, "");
    ck_assert(lull_call_code(served) == LULL_PENDING && lull_call_code(child) == LULL_PENDING);

    lull_call_cancel(call);
    ASSERT_OUTCOME(grandchild_served, LULL_CANCELLED, "");
    ASSERT_OUTCOME(grandchild, LULL_CANCELLED, "");
    ASSERT_OUTCOME(child, LULL_CANCELLED, "");

    lull_call *late = dial(LULL_UNARY, CALL_OPTIONS(.parent = served));
    ASSERT_OUTCOME(late, LULL_CANCELLED, "");
    round_trip();
    ck_assert_int_eq(unanswered(), 0);
    rig_down();
}

TEST(a_child_sees_the_data_of_its_parent_unless_it_has_its_own)
{
    static char key, other_key, value, other_value;
    rig_up();
    dial(LULL_UNARY, NULL);
    lull_call *parent = answer();
    ck_assert_ptr_null(lull_call_get_data(parent, &key));
    ASSERT_OK(lull_call_set_data(parent, &key, &other_value));
    ASSERT_OK(lull_call_set_data(parent, &key, &value));
    lull_call *child = dial(LULL_UNARY, CALL_OPTIONS(.parent = parent));
    ck_assert_ptr_eq(lull_call_get_data(child, &key), &value);
    ck_assert_ptr_null(lull_call_get_data(child, &other_key));
    ASSERT_OK(lull_call_set_data(child, &key, &other_value));
    ck_assert_ptr_eq(lull_call_get_data(child, &key), &other_value);
    ck_assert_ptr_eq(lull_call_get_data(parent, &key), &value);
    rig_down();
}
