/* What a finished drill prints. */
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common.h"

typedef struct {
    const options *options;
    const tally *tally;
    const audit *audit;
    double median_drain, longest_drain;
    unsigned unclean_exits;
} figures;

bool report_is_clean(const tally *t, const audit *a)
{
    return t->lost == 0 && (!a || (a->run_twice == 0 && a->answered_not_run == 0));
}

static void print_count(const char *label, uint64_t count)
{
    printf("%-22s %9" PRIu64 "\n", label, count);
}

static void print_table(const figures *f)
{
    const tally *t = f->tally;

    printf("%-22s %9u  %s", "deploys", f->options->deploys, mode_names[f->options->mode]);
    if (f->options->mode == MODE_LAGGING)
        printf(" by %g s", f->options->lag);
    printf("\n");
    print_count("calls sent", t->sent);
    print_count("calls answered", t->answered);
    print_count("calls lost", t->lost);
    for (lull_code code = LULL_OK; code < LULL_CODE_COUNT; code++)
        if (t->lost_by_code[code] > 0)
            printf("  %-20s %9" PRIu64 "  %s\n", lull_code_name(code), t->lost_by_code[code],
                   t->first_loss[code].message);
    if (f->audit) {
        print_count("calls run twice", f->audit->run_twice);
        print_count("run, but not answered", f->audit->run_unanswered);
        print_count("answered, but not run", f->audit->answered_not_run);
    }
    printf("%-22s %9.1f ms\n", "worst latency", t->worst_latency * 1e3);
    printf("%-22s %9.2f s\n", "median drain", f->median_drain);
    printf("%-22s %9.2f s\n", "longest drain", f->longest_drain);
    print_count("unclean exits", f->unclean_exits);
    printf("\n%s\n", report_is_clean(t, f->audit) ? "PASS: every call was answered."
                     : t->lost > 0                ? "FAIL: calls were lost."
                                                  : "FAIL: not every call ran exactly once.");
}

/* Every string here is one of our own names, so none needs escaping. */
static void print_json(const figures *f)
{
    const tally *t = f->tally;
    const char *separator = "";

    printf("{\"mode\": \"%s\", \"deploys\": %u, \"sent\": %" PRIu64 ", \"answered\": %" PRIu64
           ", \"lost\": %" PRIu64 ", \"lost_by_status\": {",
           mode_names[f->options->mode], f->options->deploys, t->sent, t->answered, t->lost);
    for (lull_code code = LULL_OK; code < LULL_CODE_COUNT; code++) {
        if (t->lost_by_code[code] > 0) {
            printf("%s\"%s\": %" PRIu64, separator, lull_code_name(code), t->lost_by_code[code]);
            separator = ", ";
        }
    }
    printf("}");
    if (f->audit)
        printf(", \"run_twice\": %" PRIu64 ", \"run_unanswered\": %" PRIu64
               ", \"answered_not_run\": %" PRIu64,
               f->audit->run_twice, f->audit->run_unanswered, f->audit->answered_not_run);
    printf(", \"worst_latency_ms\": %.1f, \"median_drain_s\": %.3f, \"longest_drain_s\": %.3f"
           ", \"unclean_exits\": %u, \"passed\": %s}\n",
           t->worst_latency * 1e3, f->median_drain, f->longest_drain, f->unclean_exits,
           report_is_clean(t, f->audit) ? "true" : "false");
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

int report_print(drill *d, const audit *a)
{
    unsigned count = d->options->deploys;

    qsort(d->drain_times, count, sizeof *d->drain_times, compare_times);

    const figures f = {.options = d->options,
                       .tally = load_tally(d->load),
                       .audit = a,
                       .median_drain = d->drain_times[count / 2],
                       .longest_drain = d->drain_times[count - 1],
                       .unclean_exits = d->unclean_exits};
    say("%s", "");
    if (d->options->json)
        print_json(&f);
    else
        print_table(&f);
    return fflush(stdout) == 0 ? 0 : fail_errno(-errno, "cannot write the report");
}
