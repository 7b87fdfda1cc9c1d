/* lull-drill's command line. */
#ifndef LULL_DRILL_OPTIONS_H
#define LULL_DRILL_OPTIONS_H

#include <lull/call.h>

#define MAX_HEADERS 32
#define ID_KEY "lull-drill-id"

typedef enum { MODE_LAGGING, MODE_ROLLING, MODE_SAME_PORT, MODE_COUNT } deploy_mode;

extern const char *const mode_names[MODE_COUNT];

/* Times are in seconds. Strings are lent by argv. */
typedef struct {
    char **command;
    deploy_mode mode;
    unsigned deploys;
    int signal;
    double lag, grace, start_timeout;

    const char *method;
    lull_code answer; /* the status of a call that was served */
    lull_bytes request;
    lull_meta headers[MAX_HEADERS];
    size_t n_headers;
    const char *tls_ca, *tls_name;
    double rate, fresh, timeout;

    const char *ledger;
    bool json, verbose;
} options;

/* Returns 1 if there is a drill to run, 0 after --help or --version, or a negative errno after
 * saying what is wrong. Call options_clear() in each case. */
int options_parse(options *o, int argc, char **argv);

void options_clear(options *o);

#endif
