/* The thread that talks to a registry. */
#include "discovery/errand.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/backoff.h"
#include "base/macros.h"
#include "executor/sync.h"
#include "executor/thread.h"

#define STUCK_AFTER LULL__SEC(1)
/* With its jitter, the longest stays below 2 s. */
static const lull__backoff AFTER_FAILURES = {LULL__MS(100), LULL__MS(1600), 2};

static void release_all(lull__errand *errand)
{
    close(errand->bell);
    pthread_cond_destroy(&errand->changed);
    pthread_mutex_destroy(&errand->lock);
    errand->release(errand);
}

static void *run_thread(void *arg)
{
    lull__errand *errand = arg;
    errand->run(errand);

    pthread_mutex_lock(&errand->lock);
    bool abandoned = errand->state == LULL__ERRAND_ABANDONED;
    errand->state = LULL__ERRAND_DONE;
    pthread_cond_broadcast(&errand->changed);
    pthread_mutex_unlock(&errand->lock);
    if (abandoned)
        release_all(errand);
    return NULL;
}

int lull__errand_start(lull__errand *errand, lull__errand_fn *run, lull__errand_fn *release)
{
    *errand = (lull__errand){.run = run,
                             .release = release,
                             .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                             .cutoff = LULL__NEVER,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    if (errand->bell < 0)
        return -errno;
    int r = lull__thread_start(&errand->thread, "lull-registry", run_thread, errand);
    if (r < 0)
        close(errand->bell);
    return r;
}

void lull__errand_wake(lull__errand *errand)
{
    eventfd_write(errand->bell, 1);
}

void lull__errand_stop(lull__errand *errand)
{
    errand->stopping = true;
    lull__errand_wake(errand);
}

static lull__time cpu_time(pthread_t thread)
{
    clockid_t clock;
    struct timespec used = {0};
    if (pthread_getcpuclockid(thread, &clock) == 0)
        clock_gettime(clock, &used);
    return LULL__SEC(used.tv_sec) + used.tv_nsec;
}

/* A thread that is only slow must not be left behind: it may be inside OpenSSL, which the process's
 * exit takes apart. */
static bool wait_unless_stuck(lull__errand *errand)
{
    lull__time used = cpu_time(errand->thread);
    lull__time deadline = lull__now() + STUCK_AFTER;
    return lull__condition_wait(&errand->changed, &errand->lock, deadline) ||
           cpu_time(errand->thread) != used;
}

void lull__errand_end(lull__errand *errand)
{
    pthread_t thread = errand->thread;
    lull__errand_stop(errand);

    pthread_mutex_lock(&errand->lock);
    while (errand->state == LULL__ERRAND_RUNNING && wait_unless_stuck(errand))
        continue;
    bool done = errand->state == LULL__ERRAND_DONE;
    errand->state = LULL__ERRAND_ABANDONED;
    pthread_mutex_unlock(&errand->lock);

    if (done) {
        lull__thread_join(thread);
        release_all(errand);
    } else {
        pthread_detach(thread);
    }
}

int lull__errand_ms_left(lull__errand *errand, lull__time deadline)
{
    lull__time cutoff = errand->cutoff;
    lull__time left = LULL__MIN(deadline, cutoff) - lull__now();
    if (errand->stopping || left <= 0)
        return 0;
    return (int)LULL__MIN((left - 1) / LULL__MS(1) + 1, INT_MAX);
}

void lull__errand_hush(lull__errand *errand)
{
    eventfd_t count;
    eventfd_read(errand->bell, &count);
}

bool lull__errand_wait(lull__errand *errand, int fd, lull__time deadline)
{
    struct pollfd fds[] = {{.fd = errand->bell, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    int ms = lull__errand_ms_left(errand, deadline);
    if (ms > 0 && poll(fds, LULL__COUNT(fds), ms) > 0 && fds[0].revents)
        lull__errand_hush(errand);
    return ms > 0;
}

void lull__errand_sleep(lull__errand *errand, lull__time deadline)
{
    while (lull__errand_wait(errand, -1, deadline))
        continue;
}

void lull__errand_back_off(lull__errand *errand)
{
    lull__time wait = lull__backoff_wait(&AFTER_FAILURES, ++errand->failures);
    lull__errand_sleep(errand, lull__now() + wait);
}
