/* Ending the thread that talks to a registry. */
#include "discovery/errand.h"

#include <semaphore.h>
#include <unistd.h>

#include "tests/support/unit.h"

static lull__errand errand;
static sem_t unstuck, released;

static void release(lull__errand *ended)
{
    (void)ended;
    sem_post(&released);
}

static void start_and_end(lull__errand_fn *run)
{
    sem_init(&unstuck, 0, 0);
    sem_init(&released, 0, 0);
    ck_assert_int_eq(lull__errand_start(&errand, run, release), 0);
    lull__errand_end(&errand);
}

static void work_slowly(lull__errand *self)
{
    lull__errand_sleep(self, LULL__NEVER);
    for (int i = 0; i < 250; i++)
        usleep(10000);
}

TEST(a_wait_is_cut_short_and_a_slow_thread_is_waited_for)
{
    start_and_end(work_slowly);
    ck_assert_int_eq(sem_trywait(&released), 0);
}

static void get_stuck(lull__errand *self)
{
    (void)self;
    sem_wait(&unstuck);
}

TEST(a_stuck_thread_is_left_behind_and_releases_its_owner)
{
    start_and_end(get_stuck);
    ck_assert_int_eq(sem_trywait(&released), -1);
    sem_post(&unstuck);
    ck_assert_int_eq(sem_wait(&released), 0);
}
