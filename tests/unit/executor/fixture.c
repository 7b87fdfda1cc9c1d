/* What the tests of executors share. */
#include "tests/unit/executor/fixture.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

int try_to_make(int kind, lull_executor **ret)
{
    if (kind == LOOP)
        return lull_loop_new(ret);
    return kind == GROUP ? lull_loop_group_new(ret, 3) : lull_worker_pool_new(ret, 3, 0);
}

lull_executor *make(int kind)
{
    lull_executor *executor = NULL;
    ck_assert_int_eq(try_to_make(kind, &executor), 0);
    return executor;
}

void await_termination(lull_executor *executor)
{
    ck_assert_int_eq(lull_future_await(lull_executor_termination(executor), lull_forever()), 0);
    ck_assert_int_eq(lull_executor_state(executor), LULL_TERMINATED);
}

void stop(lull_executor *executor)
{
    ck_assert_int_eq(lull_executor_shutdown_gracefully(executor, NO_DELAY, AN_HOUR), 0);
    await_termination(executor);
    ck_assert_int_eq(lull_executor_free(executor), 0);
}

void count(void *arg, int status)
{
    tally *calls = arg;
    if (status == 0)
        calls->ran++;
    else if (status == -ECANCELED)
        calls->cancelled++;
}

void signal_semaphore(void *arg, int status)
{
    (void)status;
    sem_post(arg);
}

typedef struct {
    lull_task_fn *task;
    void *arg;
    sem_t done;
} errand;

static void run_errand(void *arg, int status)
{
    errand *given = arg;
    given->task(given->arg, status);
    sem_post(&given->done);
}

void run_on(lull_executor *executor, lull_task_fn *task, void *arg)
{
    errand given = {.task = task, .arg = arg};
    sem_init(&given.done, 0, 0);
    ck_assert_int_eq(lull_executor_submit(executor, run_errand, &given), 0);
    sem_wait(&given.done);
}

void gate_init(gate *barrier)
{
    sem_init(&barrier->entered, 0, 0);
    sem_init(&barrier->open, 0, 0);
}

void wait_at_gate(void *arg, int status)
{
    (void)status;
    gate *barrier = arg;
    sem_post(&barrier->entered);
    sem_wait(&barrier->open);
}

void hold(lull_executor *executor, gate *barrier)
{
    ck_assert_int_eq(lull_executor_submit(executor, wait_at_gate, barrier), 0);
    sem_wait(&barrier->entered);
}

void let_go(gate *barrier)
{
    sem_post(&barrier->open);
}

static int count_entries(const char *folder, bool (*counts)(const char *name))
{
    DIR *entries = opendir(folder);
    ck_assert_ptr_nonnull(entries);
    int found = 0;
    for (const struct dirent *entry; (entry = readdir(entries));)
        found += entry->d_name[0] != '.' && (!counts || counts(entry->d_name));
    closedir(entries);
    return found;
}

/* A sanitizer has threads of its own. */
static bool is_lull_thread(const char *id)
{
    char path[300];
    char name[16] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool ours = fgets(name, sizeof name, file) && strncmp(name, "lull-", 5) == 0;
    fclose(file);
    return ours;
}

int count_threads(void)
{
    return count_entries("/proc/self/task", is_lull_thread);
}

int count_descriptors(void)
{
    return count_entries("/proc/self/fd", NULL);
}
