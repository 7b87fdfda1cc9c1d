/* The order of a loop's work, and its fairness to I/O. */
#include "executor/loop.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/random.h"
#include "tests/unit/executor/fixture.h"

static lull_executor *loop;

enum { SENDERS = 3, TASKS_EACH = 30000 };

typedef struct numbered {
    lull__task task;
    const struct numbered **expected;
} numbered;

static void check_order(void *arg, int status)
{
    const numbered *task = arg;
    if (status == 0 && *task->expected == task)
        *task->expected = task + 1;
}

static void check_order_embedded(lull__task *task, int status)
{
    check_order(LULL__CONTAINER(task, numbered, task), status);
}

typedef struct {
    pthread_t thread;
    numbered tasks[TASKS_EACH];
    const numbered *expected;
} sender;

static void *send_both_kinds(void *arg)
{
    sender *self = arg;
    self->expected = self->tasks;
    for (numbered *task = self->tasks; task < self->tasks + TASKS_EACH; task++) {
        *task = (numbered){.task.run = check_order_embedded, .expected = &self->expected};
        if (lull__random_below(2))
            lull_executor_submit(loop, check_order, task);
        else
            lull__executor_post(loop, &task->task);
    }
    return NULL;
}

/* First with a loop that keeps up, then with one that is held until its ring has overflowed. */
TEST_EACH(the_tasks_of_each_thread_run_in_the_order_given, 2)
{
    static sender senders[SENDERS];
    loop = make(LOOP);
    gate barrier;
    gate_init(&barrier);
    if (_i)
        hold(loop, &barrier);
    for (sender *each = senders; each < senders + SENDERS; each++)
        ck_assert_int_eq(pthread_create(&each->thread, NULL, send_both_kinds, each), 0);
    for (sender *each = senders; each < senders + SENDERS; each++) {
        pthread_join(each->thread, NULL);
        let_go(&barrier);
    }
    stop(loop);
    for (sender *each = senders; each < senders + SENDERS; each++)
        ck_assert_ptr_eq(each->expected, each->tasks + TASKS_EACH);
}

TEST(no_wake_up_is_lost_as_the_loop_falls_asleep)
{
    loop = make(LOOP);
    tally calls = {0};
    for (int i = 0; i < 3000; i++)
        run_on(loop, count, &calls);
    stop(loop);
    ASSERT_TALLY(calls, 3000, 0);
}

static int ends[2];
static lull__watch *watch;
static unsigned seen_events;
static sem_t seen;

static void on_ready(void *arg, unsigned events)
{
    (void)arg;
    seen_events |= events;
    lull__watch_free(watch);
    sem_post(&seen);
}

static void start_watching(void *arg, int status)
{
    (void)status;
    ck_assert_ptr_eq(lull__loop_current(), loop);
    ck_assert_int_eq(lull__watch_new(&watch, loop, ends[0], on_ready, NULL), 0);
    ck_assert_int_eq(lull__watch_set(watch, LULL__READABLE | LULL__WRITABLE), 0);
    ck_assert_int_eq(lull__watch_set(watch, *(unsigned *)arg), 0);
}

static void watch_socket(unsigned events)
{
    loop = make(LOOP);
    sem_init(&seen, 0, 0);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    run_on(loop, start_watching, &events);
}

TEST_EACH(a_watch_reports_what_it_was_set_to_and_may_free_itself, 2)
{
    unsigned events = _i ? LULL__READABLE : LULL__WRITABLE;
    watch_socket(events);
    ck_assert_int_eq(write(ends[1], "x", 1), 1);
    sem_wait(&seen);
    stop(loop);
    ck_assert_uint_eq(seen_events, events);
}

static void defer_until_io(lull__task *task, int status)
{
    (void)status;
    if (!seen_events)
        lull__loop_defer(loop, task);
}

static void post_until_io(lull__task *task, int status)
{
    (void)status;
    if (!seen_events)
        lull__executor_post(loop, task);
}

TEST_EACH(tasks_that_never_end_do_not_starve_io, 2)
{
    watch_socket(LULL__READABLE);
    lull__task endless = {.run = _i ? defer_until_io : post_until_io};
    ck_assert_int_eq(lull__executor_post(loop, &endless), 0);
    tally calls = {0};
    run_on(loop, count, &calls);
    ck_assert_int_eq(write(ends[1], "x", 1), 1);
    sem_wait(&seen);
    stop(loop);
    ck_assert_uint_eq(seen_events, LULL__READABLE);
}

/* ---- Work that a round of deferred tasks hands to other executors ---- */

enum { MANY_TARGETS = 12 };

static struct {
    lull__task task;
    void (*then)(void);
    lull_executor *targets[MANY_TARGETS];
    sem_t ran;
    gate barrier;
} hand_out;

static void submit_to_each(lull__task *task, int status)
{
    (void)task, (void)status;
    for (size_t i = 0; i < MANY_TARGETS; i++)
        ck_assert_int_eq(lull_executor_submit(hand_out.targets[i], signal_semaphore, &hand_out.ran),
                         0);
    if (hand_out.then)
        hand_out.then();
}

static void defer_handing_out(void *arg, int status)
{
    (void)arg, (void)status;
    lull__loop_defer(loop, &hand_out.task);
}

static void start_round(int kind, void (*then)(void))
{
    loop = make(LOOP);
    hand_out.task.run = submit_to_each;
    hand_out.then = then;
    sem_init(&hand_out.ran, 0, 0);
    gate_init(&hand_out.barrier);
    for (size_t i = 0; i < MANY_TARGETS; i++) {
        tally started = {0};
        hand_out.targets[i] = make(kind);
        run_on(hand_out.targets[i], count, &started);
    }
    ck_assert_int_eq(lull_executor_submit(loop, defer_handing_out, NULL), 0);
}

static void end_round(void)
{
    for (size_t i = 0; i < MANY_TARGETS; i++)
        sem_wait(&hand_out.ran);
    stop(loop);
    for (size_t i = 0; i < MANY_TARGETS; i++)
        stop(hand_out.targets[i]);
}

TEST_EACH(every_executor_that_a_round_gave_a_task_runs_it, KINDS)
{
    start_round(_i, NULL);
    end_round();
}
END_TEST

static void stall(void)
{
    wait_at_gate(&hand_out.barrier, 0);
}

TEST_EACH(a_round_that_stalls_holds_up_no_other_sender, KINDS)
{
    tally other = {0};
    start_round(_i, stall);
    sem_wait(&hand_out.barrier.entered);
    for (size_t i = 0; i < MANY_TARGETS; i++)
        run_on(hand_out.targets[i], count, &other);
    ASSERT_TALLY(other, MANY_TARGETS, 0);
    let_go(&hand_out.barrier);
    end_round();
}
END_TEST

static void replace_first_target(void)
{
    lull_executor_shutdown_gracefully(hand_out.targets[0], NO_DELAY, AN_HOUR);
    while (lull_executor_free(hand_out.targets[0]) == -EBUSY)
        sched_yield();
    hand_out.targets[0] = make(LOOP);
}

TEST(a_round_can_free_a_loop_that_it_gave_a_task)
{
    start_round(LOOP, replace_first_target);
    end_round();
}
END_TEST
