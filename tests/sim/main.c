/* Runs the simulation for a range of seeds, or shows one run in full. */
#include <getopt.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/run.h"
#include "tests/sim/world.h"

/* ThreadSanitizer makes a run twenty times slower, and has only one thread to watch. */
#ifdef __SANITIZE_THREAD__
enum { DEFAULT_RUNS = 200 };
#else
enum { DEFAULT_RUNS = 2000 };
#endif
enum { MAX_FAILURES = 20, MAX_SECONDS_PER_RUN = 300 };

static const char USAGE[] = "Usage: simulate [--first SEED] [--runs COUNT] | --replay SEED\n"
                            "Simulates drains, and checks lull's promises after each.\n"
                            "--replay prints all that happens in one run.\n";

/* Shared with the process that makes the runs, so that a crash too is blamed on its seed. */
typedef struct {
    uint64_t seed, passed, exact, calls, answered, lost;
    lull_drain_report report;
} progress;

static void run_seeds(progress *sum, uint64_t end)
{
    /* Handing memory back to the kernel after each run would take most of the time. */
    mallopt(M_MMAP_THRESHOLD, (int)LULL__MIB(32));
    mallopt(M_TRIM_THRESHOLD, (int)LULL__MIB(256));
    for (; sum->seed < end; sum->seed++) {
        plan drawn;
        alarm(MAX_SECONDS_PER_RUN);
        world_begin(sum->seed);
        plan_draw(&drawn);
        outcome result = run_plan(&drawn);
        sum->passed++;
        sum->exact += result.was_exact;
        sum->calls += result.calls;
        sum->answered += result.answered;
        sum->lost += result.lost;
        sum->report.completed += result.report.completed;
        sum->report.rejected += result.report.rejected;
        sum->report.cancelled += result.report.cancelled;
        sum->report.aborted += result.report.aborted;
    }
}

static int count_failures(progress *sum, uint64_t end, const char *program)
{
    int failures = 0;
    for (; sum->seed < end && failures < MAX_FAILURES; sum->seed++) {
        pid_t child = fork();
        if (child == 0) {
            run_seeds(sum, end);
            exit(EXIT_SUCCESS);
        }
        int status = -1;
        if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
            fprintf(stderr, "failed: %s --replay %" PRIu64 "\n", program, sum->seed);
            failures++;
        }
    }
    return failures;
}

static void print_summary(const progress *sum, int failures)
{
    printf("%" PRIu64
           " runs passed, %d failed; the clients' view fixed the report exactly in %" PRIu64 "\n",
           sum->passed, failures, sum->exact);
    printf("%" PRIu64 " calls: %" PRIu64 " answered, %" PRIu64 " cut off by a timeout or a limit\n",
           sum->calls, sum->answered, sum->lost);
    printf("reported: %" PRIu64 " completed, %" PRIu64 " rejected, %" PRIu64 " cancelled, %" PRIu64
           " aborted\n",
           sum->report.completed, sum->report.rejected, sum->report.cancelled, sum->report.aborted);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"first", required_argument, NULL, 'f'},
                                            {"runs", required_argument, NULL, 'n'},
                                            {"replay", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    uint64_t first = 1, runs = DEFAULT_RUNS;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *end = NULL;
        uint64_t value = optarg ? strtoull(optarg, &end, 10) : 0;
        if (!end || end == optarg || *end) {
            fputs(USAGE, option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : 2;
        }
        *(option == 'n' ? &runs : &first) = value;
        world_is_traced |= option == 'r';
    }

    progress *sum =
        mmap(NULL, sizeof *sum, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(sum != MAP_FAILED, "out of memory");
    sum->seed = first;
    int failures = 0;
    if (world_is_traced) /* in this process, for a debugger */
        run_seeds(sum, first + 1);
    else
        failures = count_failures(sum, first + runs, argv[0]);
    print_summary(sum, failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
