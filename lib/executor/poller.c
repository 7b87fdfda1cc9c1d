/* The only home of a loop's libevent base, its wake-up descriptor and its timer descriptor. */
#include "executor/poller.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "executor/executor.h"

/* An epoll instance and the two ends of a pipe for signals. */
enum { DESCRIPTORS_PER_BASE = 3 };

/* A wake-up that takes longer had to wait for a CPU. */
#define LONGEST_WAKE_TIME (LULL__MS(1) / 10)
enum { WAKE_TIMES_AVERAGED = 8 };

struct lull__poller {
    struct event_base *base;
    struct event *wake_event, *timer_event;
    int wake_fd, timer_fd;
    lull__time timer_due;
    _Atomic lull__time woken_at;
    lull__time wake_time;
};

/* An event for each direction, so that changing one is a single system call. */
struct lull__watch {
    lull_executor *loop;
    struct event *readable, *writable;
    unsigned events;
    lull__watch_fn *ready;
    void *arg;
};

/* libevent exits the process if it cannot open its pipe, so make sure first that it can. */
static int check_spare_descriptors(int fd)
{
    int spares[DESCRIPTORS_PER_BASE];
    size_t count = 0;
    while (count < LULL__COUNT(spares) && (spares[count] = fcntl(fd, F_DUPFD_CLOEXEC, 0)) >= 0)
        count++;
    int r = count == LULL__COUNT(spares) ? 0 : -errno;
    while (count > 0)
        close(spares[--count]);
    return r;
}

/* No locks, as one thread uses it. No precise timers, which cost a system call on every turn. */
static struct event_base *new_base(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    event_config_require_features(config, EV_FEATURE_ET);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

static void on_own_descriptor(evutil_socket_t fd, short what, void *arg)
{
    (void)what;
    lull__poller *poller = arg;
    if (fd == poller->timer_fd) {
        poller->timer_due = LULL__NEVER;
        return;
    }
    lull__time woken_at = atomic_load_explicit(&poller->woken_at, memory_order_relaxed);
    lull__time took = LULL__MIN(lull__now() - woken_at, LONGEST_WAKE_TIME);
    poller->wake_time += (took - poller->wake_time) / WAKE_TIMES_AVERAGED;
}

/* Edge-triggered: each write and each expiry is reported anew, so neither is ever read. */
static int watch_own_descriptor(lull__poller *poller, int fd, struct event **event)
{
    *event = event_new(poller->base, fd, EV_READ | EV_ET | EV_PERSIST, on_own_descriptor, poller);
    return *event && event_add(*event, NULL) == 0 ? 0 : -ENOMEM;
}

static int open_poller(lull__poller *poller)
{
    poller->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (poller->wake_fd < 0)
        return -errno;
    poller->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (poller->timer_fd < 0)
        return -errno;
    int r = check_spare_descriptors(poller->wake_fd);
    if (r < 0)
        return r;
    poller->base = new_base();
    if (!poller->base)
        return -ENOMEM;
    r = watch_own_descriptor(poller, poller->wake_fd, &poller->wake_event);
    return r < 0 ? r : watch_own_descriptor(poller, poller->timer_fd, &poller->timer_event);
}

int lull__poller_new(lull__poller **ret)
{
    lull__poller *poller = malloc(sizeof *poller);
    if (!poller)
        return -ENOMEM;
    *poller = (lull__poller){.wake_fd = -1, .timer_fd = -1, .timer_due = LULL__NEVER};
    int r = open_poller(poller);
    if (r < 0) {
        lull__poller_free(poller);
        return r;
    }
    *ret = poller;
    return 0;
}

static void free_event(struct event *event)
{
    if (event)
        event_free(event);
}

void lull__poller_free(lull__poller *poller)
{
    if (!poller)
        return;
    free_event(poller->wake_event);
    free_event(poller->timer_event);
    if (poller->base)
        event_base_free(poller->base);
    if (poller->wake_fd >= 0)
        close(poller->wake_fd);
    if (poller->timer_fd >= 0)
        close(poller->timer_fd);
    free(poller);
}

void lull__poller_wait(lull__poller *poller, lull__time until)
{
    /* A timer that is due too soon is left alone: one idle turn is cheaper than moving it often. */
    if (until > 0 && until < poller->timer_due) {
        struct itimerspec due = {.it_value = lull__timespec(until)};
        timerfd_settime(poller->timer_fd, TFD_TIMER_ABSTIME, &due, NULL);
        poller->timer_due = until;
    }
    event_base_loop(poller->base, until > 0 ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

void lull__poller_wake(lull__poller *poller)
{
    atomic_store_explicit(&poller->woken_at, lull__now(), memory_order_relaxed);
    eventfd_write(poller->wake_fd, 1);
}

lull__time lull__poller_wake_time(const lull__poller *poller)
{
    return poller->wake_time;
}

struct event_base *lull__loop_event_base(lull_executor *loop)
{
    return loop->poller->base;
}

static void on_ready(evutil_socket_t fd, short what, void *arg)
{
    (void)fd;
    const lull__watch *watch = arg;
    lull__loop_handle_io(watch->loop, watch->ready, watch->arg,
                         what & EV_READ ? LULL__READABLE : LULL__WRITABLE);
}

int lull__watch_new(lull__watch **ret, lull_executor *loop, int fd, lull__watch_fn *ready,
                    void *arg)
{
    lull__watch *watch = malloc(sizeof *watch);
    if (!watch)
        return -ENOMEM;
    *watch = (lull__watch){.loop = loop, .ready = ready, .arg = arg};
    watch->readable = event_new(loop->poller->base, fd, EV_READ | EV_PERSIST, on_ready, watch);
    watch->writable = event_new(loop->poller->base, fd, EV_WRITE | EV_PERSIST, on_ready, watch);
    if (!watch->readable || !watch->writable) {
        lull__watch_free(watch);
        return -ENOMEM;
    }
    *ret = watch;
    return 0;
}

static int set_direction(lull__watch *watch, struct event *event, unsigned direction,
                         unsigned events)
{
    if (!((watch->events ^ events) & direction))
        return 0;
    errno = 0;
    if (!(events & direction))
        event_del(event);
    else if (event_add(event, NULL) < 0)
        return errno ? -errno : -ENOMEM;
    watch->events ^= direction;
    return 0;
}

int lull__watch_set(lull__watch *watch, unsigned events)
{
    int r = set_direction(watch, watch->readable, LULL__READABLE, events);
    return r < 0 ? r : set_direction(watch, watch->writable, LULL__WRITABLE, events);
}

void lull__watch_free(lull__watch *watch)
{
    if (!watch)
        return;
    free_event(watch->readable);
    free_event(watch->writable);
    free(watch);
}
