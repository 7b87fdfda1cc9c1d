/* Running a server until a signal comes: the only file that touches signals. */
#include <semaphore.h>
#include <signal.h>
#include <time.h>

#include "server/server.h"

/* A signal handler can reach nothing but these. */
static atomic_flag in_use = ATOMIC_FLAG_INIT;
static sem_t news;
static atomic_uint terminations, interruptions;

static void on_signal(int number)
{
    int saved = errno;
    atomic_fetch_add(number == SIGINT ? &interruptions : &terminations, 1);
    sem_post(&news);
    errno = saved;
}

static void on_terminated(void *arg, int status)
{
    (void)arg;
    if (status == 0)
        sem_post(&news);
}

static void make_semaphore(void)
{
    sem_init(&news, 0, 0);
}

static void follow_signals(lull_server *server)
{
    while (server->phase != LULL_PHASE_TERMINATED) {
        if (sem_wait(&news) < 0 || !(terminations || interruptions))
            continue;
        unsigned count = interruptions;
        lull__drain_ask(server, server->settings.drain.timeout,
                        count == 0   ? LULL__DRAIN_IN_FULL
                        : count == 1 ? LULL__DRAIN_WITHOUT_REDIRECT
                                     : LULL__DRAIN_AT_ONCE);
    }
    lull_future_await(lull_server_termination(server), lull_forever());
}

static int run_with_signals(lull_server *server)
{
    struct sigaction ours = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction old_termination;
    struct sigaction old_interruption;
    sigset_t both;
    sigset_t old_mask;
    sigemptyset(&both);
    sigaddset(&both, SIGTERM);
    sigaddset(&both, SIGINT);
    terminations = interruptions = 0;
#ifdef __SANITIZE_THREAD__
    /* gcc 12's ThreadSanitizer can drop a signal that comes in a thread's first blocking call. */
    nanosleep(&(struct timespec){0}, NULL);
#endif
    sigaction(SIGTERM, &ours, &old_termination);
    sigaction(SIGINT, &ours, &old_interruption);
    pthread_sigmask(SIG_UNBLOCK, &both, &old_mask);

    int r = lull_server_start(server);
    if (r >= 0)
        follow_signals(server);

    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    sigaction(SIGINT, &old_interruption, NULL);
    /* A supervisor that repeats its SIGTERM must not turn a clean exit into a death by signal. */
    if (!terminations && !interruptions)
        sigaction(SIGTERM, &old_termination, NULL);
    return r;
}

int lull_server_run(lull_server *server)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!server)
        return -EINVAL;
    if (lull__loop_current())
        return -EDEADLK;
    if (atomic_flag_test_and_set(&in_use))
        return lull__log_errno(-EBUSY, "only one server at a time can be in lull_server_run()");
    pthread_once(&once, make_semaphore);
    int r = lull_future_listen(lull_server_termination(server), on_terminated, NULL);
    if (r >= 0)
        r = run_with_signals(server);
    atomic_flag_clear(&in_use);
    if (r < 0)
        return r;
    return server->drain.report.aborted ? -ECONNABORTED : 0;
}
