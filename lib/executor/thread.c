/* Starting lull's threads. A simulation links another. */
#include "executor/thread.h"

#include <signal.h>

#include "base/macros.h"

int lull__thread_start(pthread_t *ret, const char *name, void *(*run)(void *), void *arg)
{
    /* These report the thread's own faults. Blocked, they would bypass a crash handler. */
    static const int faults[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < LULL__COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);

    sigset_t before;
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(&thread, NULL, run, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return -error;
    pthread_setname_np(thread, name);
    *ret = thread;
    return 0;
}

void lull__thread_join(pthread_t thread)
{
    pthread_join(thread, NULL);
}
