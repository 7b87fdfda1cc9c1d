/* A ring of tasks with many senders and one reader, and a locked backlog for when it is full.
 *
 * A sender claims a slot with one compare-and-swap on `tail`. The same word says whether the loop
 * is asleep and whether the ring is bypassed, so neither can change unnoticed during a send. Once a
 * task has overflowed, all do until the loop has emptied the ring, which keeps them in order. */
#include "executor/inbox.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Positions count in steps, above the flags, and may wrap. */
enum { ASLEEP = 1, BYPASSED = 2, FLAGS = 3, STEP = 4, LAP = STEP * LULL__INBOX_SLOTS };

/* How often the loop gives slots back, and how far ahead a sender fetches those it will write. */
enum { RETURN_EVERY = LAP / 8, FETCH_AHEAD = STEP * 32 };

int lull__inbox_new(lull__inbox **ret)
{
    lull__inbox *inbox = aligned_alloc(alignof(lull__inbox), sizeof *inbox);
    if (!inbox)
        return -ENOMEM;
    memset(inbox, 0, sizeof *inbox);
    inbox->limit = LAP;
    inbox->lock = LULL__BRIEF_LOCK;
    *ret = inbox;
    return 0;
}

void lull__inbox_free(lull__inbox *inbox)
{
    if (!inbox)
        return;
    lull__backlog_free(&inbox->overflow);
    lull__backlog_free(&inbox->taken);
    pthread_mutex_destroy(&inbox->lock);
    free(inbox);
}

static lull__inbox_slot *slot_at(lull__inbox *inbox, size_t position)
{
    return &inbox->ring[position / STEP % LULL__INBOX_SLOTS];
}

/* Before the task can run: from then on, only `wakers` keeps the inbox alive for its sender. */
static int claim_wake(lull__inbox *inbox, size_t tail)
{
    if (!(tail & ASLEEP))
        return 0;
    atomic_fetch_add(&inbox->wakers, 1);
    return 1;
}

/* -EAGAIN if the task must overflow. */
static int add_to_ring(lull__inbox *inbox, lull_task_fn *function, void *arg, bool quietly)
{
    size_t kept = quietly ? ASLEEP : 0;
    size_t tail = atomic_load_explicit(&inbox->tail, memory_order_acquire);
    size_t position;
    do {
        /* Acquires the loop's clearing of the slots below the limit. */
        size_t limit = atomic_load_explicit(&inbox->limit, memory_order_acquire);
        position = tail & ~(size_t)FLAGS;
        if ((tail & BYPASSED) || position == limit)
            return -EAGAIN;
    } while (!atomic_compare_exchange_weak(&inbox->tail, &tail, (position + STEP) | (tail & kept)));

    int wake = claim_wake(inbox, tail & ~kept);
    __builtin_prefetch(slot_at(inbox, position + FETCH_AHEAD), 1);
    lull__inbox_slot *slot = slot_at(inbox, position);
    slot->arg = arg;
    atomic_store_explicit(&slot->function, function, memory_order_release);
    return wake;
}

static void run_embedded(void *arg, int status)
{
    lull__task *task = arg;
    task->run(task, status);
}

static int add_to_overflow(lull__inbox *inbox, lull_task_fn *function, void *arg)
{
    int r = 0;
    pthread_mutex_lock(&inbox->lock);
    if (inbox->closed)
        r = -ESHUTDOWN;
    else if (function == run_embedded)
        lull__backlog_add_task(&inbox->overflow, arg);
    else
        r = lull__backlog_add_function(&inbox->overflow, function, arg);
    if (r >= 0 && !(inbox->tail & BYPASSED)) {
        atomic_fetch_or(&inbox->tail, BYPASSED);
        r = claim_wake(inbox, atomic_fetch_and(&inbox->tail, ~(size_t)ASLEEP));
    }
    pthread_mutex_unlock(&inbox->lock);
    return r;
}

int lull__inbox_add_function(lull__inbox *inbox, lull_task_fn *function, void *arg, bool quietly)
{
    int r = add_to_ring(inbox, function, arg, quietly);
    return r >= 0 ? r : add_to_overflow(inbox, function, arg);
}

int lull__inbox_add_task(lull__inbox *inbox, lull__task *task)
{
    return lull__inbox_add_function(inbox, run_embedded, task, false);
}

bool lull__inbox_rouse(lull__inbox *inbox)
{
    return (inbox->tail & ASLEEP) && (atomic_fetch_and(&inbox->tail, ~(size_t)ASLEEP) & ASLEEP);
}

static void take_overflow(lull__inbox *inbox)
{
    lull__backlog empty = inbox->taken;
    pthread_mutex_lock(&inbox->lock);
    inbox->taken = inbox->overflow;
    inbox->overflow = empty;
    if (!inbox->closed)
        atomic_fetch_and(&inbox->tail, ~(size_t)BYPASSED);
    pthread_mutex_unlock(&inbox->lock);
}

/* Working in batches keeps the loop off the heels of a fast sender, where the two would take each
 * cache line from one another. */
bool lull__inbox_collect(lull__inbox *inbox)
{
    if (!lull__backlog_is_empty(&inbox->taken))
        return true;
    size_t tail = inbox->tail;
    inbox->batch_end = tail & ~(size_t)FLAGS;
    if (tail == (inbox->head | BYPASSED))
        take_overflow(inbox);
    return inbox->head != inbox->batch_end || !lull__backlog_is_empty(&inbox->taken);
}

static bool run_from_ring(lull__inbox *inbox, int status)
{
    lull__inbox_slot *slot = slot_at(inbox, inbox->head);
    lull_task_fn *function = atomic_load_explicit(&slot->function, memory_order_acquire);
    if (!function) {
        sched_yield(); /* its sender was interrupted just after claiming it */
        return false;
    }
    void *arg = slot->arg;
    atomic_store_explicit(&slot->function, NULL, memory_order_relaxed);
    inbox->head += STEP;
    if (inbox->head % RETURN_EVERY == 0)
        atomic_store_explicit(&inbox->limit, inbox->head + LAP, memory_order_release);
    function(arg, status);
    return true;
}

bool lull__inbox_run_one(lull__inbox *inbox, int status)
{
    if (lull__backlog_is_empty(&inbox->taken))
        return inbox->head != inbox->batch_end && run_from_ring(inbox, status);
    lull__backlog_run_one(&inbox->taken, status);
    if (lull__backlog_is_empty(&inbox->taken))
        lull__backlog_recycle(&inbox->taken);
    return true;
}

bool lull__inbox_is_empty(const lull__inbox *inbox)
{
    return lull__backlog_is_empty(&inbox->taken) && inbox->tail == inbox->head;
}

bool lull__inbox_fall_asleep(lull__inbox *inbox)
{
    /* A look at the next slot leaves the senders' cache line alone. */
    if (!lull__backlog_is_empty(&inbox->taken) || slot_at(inbox, inbox->head)->function)
        return false;
    size_t empty = inbox->head;
    inbox->fell_asleep = atomic_compare_exchange_strong(&inbox->tail, &empty, empty | ASLEEP);
    return inbox->fell_asleep;
}

void lull__inbox_wake_up(lull__inbox *inbox)
{
    if (inbox->fell_asleep && (inbox->tail & ASLEEP))
        atomic_fetch_and(&inbox->tail, ~(size_t)ASLEEP);
    inbox->fell_asleep = false;
}

void lull__inbox_close(lull__inbox *inbox)
{
    pthread_mutex_lock(&inbox->lock);
    inbox->closed = true;
    atomic_fetch_or(&inbox->tail, BYPASSED);
    pthread_mutex_unlock(&inbox->lock);
}
