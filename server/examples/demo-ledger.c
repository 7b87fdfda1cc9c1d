/* Lets the demo count the calls that run twice, without a change to the example server: the demo
 * builds that with lull_server_run defined as run_with_ledger. */
#include <errno.h>
#include <fcntl.h>
#include <lull/server.h>
#include <stdio.h>
#include <stdlib.h>

int run_with_ledger(lull_server *server);

static int ledger = -1;

static void append_id(lull_call *call, void *arg)
{
    const char *id = lull_call_get_meta(call, LULL_HEADERS, "lull-drill-id", 0, NULL);

    (void)arg;
    if (id && lull_call_code(call) == LULL_PENDING && dprintf(ledger, "%s\n", id) < 0)
        lull_call_finish(call, LULL_INTERNAL, "cannot write the ledger");
}

int run_with_ledger(lull_server *server)
{
    const char *path = getenv("LEDGER_FILE");

    ledger = open(path ? path : "/dev/null", O_WRONLY | O_APPEND | O_CLOEXEC);
    if (ledger < 0) {
        perror(path);
        return -EIO;
    }

    int r = lull_server_add_interceptor(server, LULL_OPTIONS(lull_interceptor, .begin = append_id),
                                        NULL);
    return r < 0 ? r : lull_server_run(server);
}
