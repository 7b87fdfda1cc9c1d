/* Submits tasks to an event loop from another thread, and prints tasks per CPU-second.
 * NettyTasks.java does the same with Netty.
 *
 * usage: bench-tasks TASKS BURST [pool]    waits for the loop after every BURST tasks */
#include <lull/executor.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    long burst;
    atomic_long done;
    sem_t burst_done;
} progress;

static void count_on_loop(void *arg, int status)
{
    progress *tasks = arg;
    long done = atomic_load_explicit(&tasks->done, memory_order_relaxed) + (status == 0);
    atomic_store_explicit(&tasks->done, done, memory_order_relaxed);
    if (done % tasks->burst == 0)
        sem_post(&tasks->burst_done);
}

static void count_on_pool(void *arg, int status)
{
    progress *tasks = arg;
    if (status == 0 && ++tasks->done % tasks->burst == 0)
        sem_post(&tasks->burst_done);
}

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static int run(lull_executor *executor, lull_task_fn *task, long bursts, progress *tasks)
{
    for (long i = 0; i < bursts; i++) {
        for (long left = tasks->burst; left > 0; left--) {
            int r = lull_executor_submit(executor, task, tasks);
            if (r < 0)
                return r;
        }
        sem_wait(&tasks->burst_done);
    }
    return 0;
}

int main(int argc, char **argv)
{
    static progress tasks;
    long total = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    tasks.burst = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    bool pool = argc > 3 && strcmp(argv[3], "pool") == 0;
    if (tasks.burst <= 0 || total < tasks.burst) {
        fputs("usage: bench-tasks TASKS BURST [pool]\n", stderr);
        return 2;
    }
    sem_init(&tasks.burst_done, 0, 0);

    lull_executor *executor = NULL;
    int r = pool ? lull_worker_pool_new(&executor, 0, 0) : lull_loop_new(&executor);
    if (r < 0)
        return 1;
    double start = cpu_seconds();
    r = run(executor, pool ? count_on_pool : count_on_loop, total / tasks.burst, &tasks);
    if (r < 0)
        fprintf(stderr, "bench-tasks: %s\n", strerror(-r));
    else
        printf("%.0f\n", (double)tasks.done / (cpu_seconds() - start));

    lull_executor_shutdown_gracefully(executor, lull_ns(0), LULL_DEFAULT_SHUTDOWN_TIMEOUT);
    lull_future_await(lull_executor_termination(executor), lull_forever());
    lull_executor_free(executor);
    return r < 0;
}
