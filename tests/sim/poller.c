/* A loop's watches, over the simulated network. */
#include "tests/sim/poller.h"

#include <errno.h>
#include <stdlib.h>

#include "executor/executor.h"
#include "tests/sim/network.h"
#include "tests/sim/world.h"

struct lull__poller {
    lull__list watches;
    bool woken;
};

struct lull__watch {
    lull__list link;
    lull_executor *loop;
    int fd;
    unsigned events, due;
    lull__watch_fn *ready;
    void *arg;
};

static lull__watch *watch_of(lull__list *link)
{
    return LULL__CONTAINER(link, lull__watch, link);
}

static unsigned ready_events(const lull__watch *watch)
{
    return watch->events & network_readiness(watch->fd);
}

int lull__poller_new(lull__poller **ret)
{
    lull__poller *poller = calloc(1, sizeof *poller);
    if (!poller)
        return -ENOMEM;
    lull__list_init(&poller->watches);
    *ret = poller;
    return 0;
}

void lull__poller_free(lull__poller *poller)
{
    EXPECT(!poller || lull__list_is_empty(&poller->watches), "a watch outlives its loop");
    free(poller);
}

bool poller_has_news(const lull__poller *poller)
{
    LULL__LIST_FOREACH (link, &poller->watches)
        if (ready_events(watch_of(link)))
            return true;
    return poller->woken;
}

/* A callback may change or free any watch, so each search starts afresh. */
static bool call_one(lull__poller *poller)
{
    LULL__LIST_FOREACH (link, &poller->watches) {
        lull__watch *watch = watch_of(link);
        unsigned due = watch->due & watch->events;
        if (!due)
            continue;
        if (due == (LULL__READABLE | LULL__WRITABLE))
            due = one_in(2) ? LULL__READABLE : LULL__WRITABLE;
        watch->due &= ~due;
        lull__loop_handle_io(watch->loop, watch->ready, watch->arg, due);
        return true;
    }
    return false;
}

void lull__poller_wait(lull__poller *poller, lull__time until)
{
    (void)until;
    poller->woken = false;
    LULL__LIST_FOREACH (link, &poller->watches) {
        lull__watch *watch = watch_of(link);
        watch->due = ready_events(watch);
        if (watch->due && world_poll_misses())
            watch->due = 0;
    }
    while (call_one(poller))
        continue;
}

/* The clock stands still while a loop polls, so a vigil would never end. */
lull__time lull__poller_wake_time(const lull__poller *poller)
{
    (void)poller;
    return 0;
}

void lull__poller_wake(lull__poller *poller)
{
    poller->woken = true;
}

struct event_base *lull__loop_event_base(lull_executor *loop)
{
    (void)loop;
    world_fail("DNS and the admin port are not simulated");
}

int lull__watch_new(lull__watch **ret, lull_executor *loop, int fd, lull__watch_fn *ready,
                    void *arg)
{
    lull__watch *watch = malloc(sizeof *watch);
    if (!watch)
        return -ENOMEM;
    *watch = (lull__watch){.loop = loop, .fd = fd, .ready = ready, .arg = arg};
    lull__list_append(&loop->poller->watches, &watch->link);
    *ret = watch;
    return 0;
}

int lull__watch_set(lull__watch *watch, unsigned events)
{
    watch->events = events;
    return 0;
}

void lull__watch_free(lull__watch *watch)
{
    if (watch)
        lull__list_remove(&watch->link);
    free(watch);
}
