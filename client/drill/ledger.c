/* The file to which servers append the id of each call that they run. */
#include "ledger.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

int ledger_open(FILE **ret, const char *path)
{
    FILE *file = fopen(path, "a+e");
    char absolute[PATH_MAX]; /* a server may change its folder */

    if (!file || fseeko(file, 0, SEEK_END) < 0 || !realpath(path, absolute) ||
        setenv("LEDGER_FILE", absolute, 1) < 0) {
        int error = fail_errno(-errno, path);

        if (file)
            (void)fclose(file);
        return error;
    }
    *ret = file;
    return 0;
}

/* Counts each id up to two. */
static int count_runs(FILE *ledger, uint8_t *runs, uint64_t last_id)
{
    char *line = NULL, *end;
    size_t capacity = 0;

    while (getline(&line, &capacity, ledger) >= 0) {
        uintmax_t id = strtoumax(line, &end, 10);

        if (end[strspn(end, " \t\r\n")] == '\0' && id <= last_id && runs[id] < 2)
            runs[id]++;
    }

    int r = feof(ledger) ? 0 : fail_errno(-errno, "cannot read the ledger");
    free(line);
    return r;
}

int ledger_audit(FILE *ledger, const tally *t, audit *ret)
{
    uint8_t *runs = calloc(t->sent + 1, sizeof *runs);
    audit found = {0};

    if (!runs)
        return fail_errno(-ENOMEM, "cannot read the ledger");

    int r = count_runs(ledger, runs, t->sent);
    for (uint64_t id = 1; id <= t->sent; id++) {
        found.run_twice += runs[id] > 1;
        found.run_unanswered += runs[id] > 0 && !t->was_answered[id];
        found.answered_not_run += runs[id] == 0 && t->was_answered[id];
    }
    free(runs);
    if (r >= 0 && t->answered > 0 && found.answered_not_run == t->answered)
        r = fail(-ENODATA, "the ledger has no call's id: the server must append each call's " ID_KEY
                           " metadata as a line to $LEDGER_FILE");
    if (r >= 0)
        *ret = found;
    return r;
}
