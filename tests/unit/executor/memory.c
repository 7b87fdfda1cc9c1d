/* Any one failed allocation gives -ENOMEM, and leaves nothing behind. */
#include <event2/event.h>
#include <stdlib.h>

#include "executor/inbox.h"
#include "tests/support/allocation.h"
#include "tests/unit/executor/fixture.h"

/* Counts the tasks that were accepted, of which there are four if all goes well. */
static int use(lull_executor *executor, tally *calls, int *accepted)
{
    int results[] = {
        lull_executor_submit(executor, count, calls),
        lull_executor_add_shutdown_hook(executor, count, calls),
        lull_executor_schedule(executor, AN_HOUR, NO_DELAY, count, calls, NULL),
        lull_future_listen(lull_executor_termination(executor), count, calls),
    };
    int r = 0;
    for (size_t i = 0; i < LULL__COUNT(results); i++) {
        *accepted += results[i] == 0;
        r = LULL__MIN(r, results[i]);
    }
    return r;
}

TEST_EACH(each_allocation_may_fail, KINDS)
{
    event_set_mem_functions(malloc, realloc, free);
    int descriptors = count_descriptors();
    int nth = 0;
    for (bool failed = true; failed;) {
        lull_executor *executor = NULL;
        tally calls = {0};
        int accepted = 0;
        fail_allocation(++nth);
        int r = try_to_make(_i, &executor);
        if (r == 0)
            r = use(executor, &calls, &accepted);
        failed = allocation_failed();

        ck_assert_msg(r == 0 || (failed && r == -ENOMEM), "allocation %d gave %d", nth, r);
        if (executor)
            stop(executor);
        ck_assert_int_eq(calls.ran + calls.cancelled, accepted);
        ck_assert_msg(count_descriptors() == descriptors, "allocation %d left descriptors", nth);
    }
    ck_assert_int_gt(nth, 8);
}

static void check_status(lull__task *task, int status)
{
    (void)task;
    ck_assert_int_eq(status, 0);
}

TEST(a_full_ring_needs_memory_for_a_function_but_none_for_an_embedded_task)
{
    lull_executor *loop = make(LOOP);
    gate barrier;
    gate_init(&barrier);
    hold(loop, &barrier);
    tally calls = {0};
    int accepted = 0;
    int r;
    fail_allocation(1);
    while ((r = lull_executor_submit(loop, count, &calls)) == 0)
        accepted++;
    ck_assert(allocation_failed() && r == -ENOMEM && accepted < LULL__INBOX_SLOTS);

    lull__task task = {.run = check_status};
    fail_allocation(1);
    r = lull__executor_post(loop, &task);
    ck_assert(!allocation_failed() && r == 0);
    let_go(&barrier);
    stop(loop);
    ASSERT_TALLY(calls, accepted, 0);
}
