/* What the layers above use of an event loop. Nothing here allocates, unless it returns an error.
 * Functions are for the loop's own thread, unless they say otherwise. */
#pragma once

#include <lull/executor.h>

#include "base/clock.h"
#include "base/list.h"

/* The loop that runs the calling thread, or NULL. Any thread. */
lull_executor *lull__loop_current(void);

/* The loops of a group; a loop has one, itself; a worker pool has none. Any thread. */
size_t lull__executor_loop_count(const lull_executor *executor);
lull_executor *lull__executor_loop(lull_executor *executor, size_t nth);

/* The part of lull_executor_free() that joins the threads, with its errors. It may be repeated. */
int lull__executor_join(lull_executor *executor);

/* The time as last read: when the loop woke up, or at lull__loop_refresh_now(). */
lull__time lull__loop_now(const lull_executor *loop);
lull__time lull__loop_refresh_now(lull_executor *loop);

/* Memory for one read, shared by all on the loop, and so valid until the callback returns. */
#define LULL__LOOP_SCRATCH_BYTES LULL__KIB(256)
uint8_t *lull__loop_scratch(lull_executor *loop);

/* For libevent's own services (DNS, HTTP). Deferred tasks run after their callbacks too. */
struct event_base *lull__loop_event_base(lull_executor *loop);

/* ---- Tasks, embedded in their owners. A task is in at most one queue, and may be queued again,
 * or freed, as soon as `run` begins. ---- */

typedef struct lull__task {
    struct lull__task *next;
    void (*run)(struct lull__task *task, int status);
} lull__task;

/* As lull_executor_submit(), on any executor. Any thread. */
int lull__executor_post(lull_executor *executor, lull__task *task);

/* lull__executor_post() in two halves, so that the caller can drop a lock before the system call.
 * On 1 it must call lull__loop_wake(), and the loop stays valid until it has. Any thread. */
int lull__loop_enqueue(lull_executor *loop, lull__task *task);
void lull__loop_wake(lull_executor *loop);

/* Runs `task`, in order and with status 0, as soon as the current I/O callback, batch of alarms or
 * batch of posted tasks is over. Tasks that keep deferring each other cannot starve I/O. */
void lull__loop_defer(lull_executor *loop, lull__task *task);

/* ---- Alarms, embedded in their owners ---- */

typedef struct lull__alarm {
    struct lull__alarm *child, *next, *previous;
    lull_executor *loop;
    lull__time when; /* LULL__NEVER unless set */
    void (*ring)(struct lull__alarm *alarm);
} lull__alarm;

/* Any thread. */
static inline void lull__alarm_init(lull__alarm *alarm, lull_executor *loop,
                                    void (*ring)(lull__alarm *))
{
    *alarm = (lull__alarm){.loop = loop, .when = LULL__NEVER, .ring = ring};
}

/* Rings once, never early, with lull__loop_now() at or past `when`. LULL__NEVER clears it. An
 * owner clears its alarm before it frees it. */
void lull__alarm_set(lull__alarm *alarm, lull__time when);

/* ---- Descriptors, level-triggered ---- */

enum { LULL__READABLE = 1, LULL__WRITABLE = 2 };

typedef struct lull__watch lull__watch;
typedef void lull__watch_fn(void *arg, unsigned events);

/* Watches for nothing at first. */
int lull__watch_new(lull__watch **ret, lull_executor *loop, int fd, lull__watch_fn *ready,
                    void *arg);

/* Free of cost if nothing changes. */
int lull__watch_set(lull__watch *watch, unsigned events);

/* Before the descriptor is closed. Fine with NULL, and inside the watch's own callback. */
void lull__watch_free(lull__watch *watch);

/* ---- Resources: what a loop closes when it starts to shut down ---- */

typedef struct lull__resource {
    lull__list link;                                /* lull__list_remove() unregisters */
    void (*close)(struct lull__resource *resource); /* already unregistered; may defer tasks */
} lull__resource;

/* -ESHUTDOWN once the loop is shutting down. */
int lull__loop_register(lull_executor *loop, lull__resource *resource);
