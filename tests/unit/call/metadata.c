/* Headers and trailers. */
#include "tests/unit/call/rig.h"

static const lull_meta entries[] = {
    {"word", "one", 3}, {"raw-bin", "\0\xff,", 3}, {"Word", "two, three", 10}, {"empty", "", 0}};

static void add_entries(lull_call *call, lull_section section)
{
    for (size_t i = 0; i < LULL__COUNT(entries); i++)
        ASSERT_OK(
            lull_call_add_meta(call, section, entries[i].key, entries[i].value, entries[i].size));
}

static void expect_entries(lull_call *call, lull_section section)
{
    size_t size;
    ck_assert_str_eq(lull_call_get_meta(call, section, "word", 0, NULL), "one");
    ck_assert_str_eq(lull_call_get_meta(call, section, "WORD", 1, NULL), "two, three");
    ck_assert_ptr_null(lull_call_get_meta(call, section, "word", 2, NULL));
    ck_assert_ptr_null(lull_call_get_meta(call, section, "wor", 0, NULL));
    ck_assert_str_eq(lull_call_get_meta(call, section, "empty", 0, NULL), "");
    ck_assert_mem_eq(lull_call_get_meta(call, section, "raw-bin", 0, &size), "\0\xff,", 4);
    ck_assert_uint_eq(size, 3);

    size_t seen = 0;
    for (const lull_meta *each = NULL; (each = lull_call_next_meta(call, section, each));) {
        if (strcmp(each->key, "user-agent") == 0)
            continue;
        ck_assert_uint_lt(seen, LULL__COUNT(entries));
        ck_assert_int_eq(strcasecmp(each->key, entries[seen++].key), 0);
    }
    ck_assert_uint_eq(seen, LULL__COUNT(entries));
}

TEST_EACH(each_section_arrives_in_order_with_a_success_or_a_failure, 2 * KINDS)
{
    lull_method_kind kind = (lull_method_kind)(_i / 2);
    rig_up();
    lull_call *call = dial(kind, CALL_OPTIONS(.meta = entries, .n_meta = LULL__COUNT(entries)));
    lull_call *served = answer();
    expect_entries(served, LULL_HEADERS);
    ck_assert_ptr_null(lull_call_next_meta(served, LULL_TRAILERS, NULL));
    ck_assert_ptr_null(lull_call_next_meta(call, LULL_HEADERS, NULL));

    add_entries(served, LULL_TRAILERS);
    add_entries(served, LULL_HEADERS);
    if (_i % 2)
        ASSERT_OK(lull_call_finish(served, LULL_NOT_FOUND, "no"));
    else
        succeed(served, kind);
    ASSERT_OUTCOME(call, _i % 2 ? LULL_NOT_FOUND : LULL_OK, "");
    expect_entries(call, LULL_HEADERS);
    expect_entries(call, LULL_TRAILERS);
    rig_down();
}

TEST(trailers_alone_are_not_taken_for_headers)
{
    rig_up();
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    add_entries(served, LULL_TRAILERS);
    ASSERT_OK(lull_call_finish(served, LULL_NOT_FOUND, NULL));
    ASSERT_OUTCOME(call, LULL_NOT_FOUND, "");
    ck_assert_ptr_null(lull_call_next_meta(call, LULL_HEADERS, NULL));
    expect_entries(call, LULL_TRAILERS);
    rig_down();
}

TEST(headers_can_go_ahead_and_wake_the_client)
{
    sem_t ready;
    sem_init(&ready, 0, 0);
    rig_up();
    lull_call *call = dial(
        LULL_SERVER_STREAMING,
        CALL_OPTIONS(.watcher = LULL_OPTIONS(lull_watcher, .ready = post), .watcher_arg = &ready));
    lull_call *served = answer();
    sem_wait(&ready);
    add_entries(served, LULL_HEADERS);
    ASSERT_OK(lull_call_send_headers(served));
    ck_assert_int_eq(lull_call_add_meta(served, LULL_HEADERS, "late", "", 0), -EALREADY);
    while (!lull_call_next_meta(call, LULL_HEADERS, NULL))
        sem_wait(&ready);
    expect_entries(call, LULL_HEADERS);
    lull_call_cancel(call);
    rig_down();
}

TEST(headers_are_closed_by_the_first_message_and_trailers_are_not)
{
    rig_up();
    lull_call *call = dial(LULL_BIDI_STREAMING, NULL), *served = answer();
    ck_assert_int_eq(lull_call_add_meta(call, LULL_HEADERS, "late", "", 0), -EALREADY);
    ck_assert_int_eq(lull_call_add_meta(call, LULL_TRAILERS, "never", "", 0), -EINVAL);
    ASSERT_OK(lull_call_send(served, note(0, 0), LULL_WAIT));
    ck_assert_int_eq(lull_call_add_meta(served, LULL_HEADERS, "late", "", 0), -EALREADY);
    add_entries(served, LULL_TRAILERS);
    succeed(served, LULL_BIDI_STREAMING);
    ASSERT_OUTCOME(call, LULL_OK, "");
    expect_entries(call, LULL_TRAILERS);
    rig_down();
}

TEST(a_bad_entry_is_refused_and_named_at_both_ends)
{
    const lull_meta bad[] = {{"grpc-status", "0", 1},  {":path", "/", 1},
                             {"te", "x", 1},           {"two words", "x", 1},
                             {"line", "a\r\nb: c", 7}, {"text", "\xc3\xa5", 2}};
    rig_up();
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer(), *other = NULL;
    for (size_t i = 0; i < LULL__COUNT(bad); i++) {
        ck_assert_int_eq(
            lull_call_add_meta(served, LULL_TRAILERS, bad[i].key, bad[i].value, bad[i].size),
            -EINVAL);
        ck_assert(unit_logged(bad[i].key));
        ck_assert_int_eq(
            calls_calls_chat_start(channel, CALL_OPTIONS(.meta = &bad[i], .n_meta = 1), &other),
            -EINVAL);
    }
    succeed(served, LULL_UNARY);
    ASSERT_OUTCOME(call, LULL_OK, "");
    ck_assert_ptr_null(lull_call_next_meta(call, LULL_TRAILERS, NULL));
    rig_down();
}

TEST(a_section_past_the_limit_of_either_end_costs_only_its_call)
{
    static const char large[100000];
    rig_make(SERVER_OPTIONS(.max_header_bytes = 2000));
    rig_start(NULL, CHANNEL_OPTIONS(.max_header_bytes = 2000));
    lull_call *other = dial(LULL_UNARY, NULL), *other_served = answer();

    lull_call *call =
        dial(LULL_UNARY, CALL_OPTIONS(.meta = &(lull_meta){"a-bin", large, 2000}, .n_meta = 1));
    ASSERT_OUTCOME(call, LULL_RESOURCE_EXHAUSTED, "");
    for (lull_section section = LULL_HEADERS; section <= LULL_TRAILERS; section++) {
        call = dial(LULL_UNARY, NULL);
        lull_call *served = answer();
        ck_assert_int_eq(lull_call_add_meta(served, section, "a-bin", large, sizeof large),
                         -EMSGSIZE);
        ASSERT_OK(lull_call_add_meta(served, section, "a-bin", large, 2000));
        succeed(served, LULL_UNARY);
        ASSERT_OUTCOME(call, LULL_RESOURCE_EXHAUSTED, "");
    }
    succeed(other_served, LULL_UNARY);
    ASSERT_OUTCOME(other, LULL_OK, "");
    rig_down();
}
