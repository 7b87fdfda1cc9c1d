/* lull-drill: deploys any gRPC server under load, and counts the calls that it loses. */
#include <lull/log.h>
#include <signal.h>

#include "common.h"
#include "report.h"

enum { STATUS_CLEAN, STATUS_LOSS, STATUS_ERROR };

static void on_log(void *arg, lull_log_level level, const char *line)
{
    (void)arg;
    (void)level;
    fail(0, "%s", line);
}

static int conclude(drill *d, FILE *ledger)
{
    const tally *t = load_tally(d->load);
    audit found;
    const audit *a = ledger ? &found : NULL;

    if ((ledger && ledger_audit(ledger, t, &found) < 0) || report_print(d, a) < 0)
        return STATUS_ERROR;
    return report_is_clean(t, a) ? STATUS_CLEAN : STATUS_LOSS;
}

/* Returns the exit status, or minus the signal that interrupted the drill. */
static int run(const options *o)
{
    int status = STATUS_ERROR;
    FILE *ledger = NULL;
    drill d;

    if (o->ledger && ledger_open(&ledger, o->ledger) < 0)
        return STATUS_ERROR;
    if (drill_init(&d, o) >= 0 && drill_run(&d) >= 0)
        status = conclude(&d, ledger);
    if (d.interrupted_by) {
        status = -d.interrupted_by;
        fail(0, "interrupted; stopping the servers");
    }
    drill_clear(&d);
    if (ledger)
        (void)fclose(ledger);
    return status;
}

int main(int argc, char **argv)
{
    options o;
    int r = options_parse(&o, argc, argv);
    int status = r < 0 ? STATUS_ERROR : STATUS_CLEAN;

    lull_log_set_handler(LULL_LOG_ERROR, on_log, NULL);
    if (r > 0)
        status = run(&o);
    options_clear(&o);
    if (status >= 0)
        return status;

    /* A shell stops its script only if the program died of the signal. */
    (void)signal(-status, SIG_DFL);
    (void)raise(-status);
    return STATUS_ERROR;
}
