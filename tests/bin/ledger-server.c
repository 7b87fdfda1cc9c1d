/* Serves ledger.proto on 127.0.0.1:$PORT, and appends the id of each call it runs to $LEDGER_FILE.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ledger.lull.h"

#define NS_PER_MS INT64_C(1000000)

static int ledger = -1;

/* Its address is the key under which a waiting call keeps its request. */
static const char request_key;

static void write_and_reply(lull_call *call, const Ledger__V1__Entry *entry)
{
    /* lull-drill sends the same request each time, and its id as metadata. */
    const char *drill_id = lull_call_get_meta(call, LULL_HEADERS, "lull-drill-id", 0, NULL);
    int r =
        drill_id ? dprintf(ledger, "%s\n", drill_id) : dprintf(ledger, "%" PRIu64 "\n", entry->id);

    if (r < 0)
        lull_call_finish(call, LULL_INTERNAL, "cannot write the ledger: %s", strerror(errno));
    else
        ledger_v1_ledger_record_reply(call, entry);
}

static void on_work_done(void *arg, int status)
{
    lull_call *call = arg;

    if (status == 0)
        write_and_reply(call, lull_call_get_data(call, &request_key));
    lull_call_unref(call);
}

static void record(lull_call *call, const Ledger__V1__Entry *entry, void *arg)
{
    (void)arg;
    if (entry->work_ms == 0) {
        write_and_reply(call, entry);
        return;
    }

    lull_call_ref(call);
    int r = lull_call_set_data(call, &request_key, (void *)entry);
    if (r >= 0)
        r = lull_executor_schedule(lull_call_loop(call), lull_ns(entry->work_ms * NS_PER_MS),
                                   lull_ns(0), on_work_done, call, NULL);
    if (r < 0) {
        lull_call_finish(call, LULL_INTERNAL, "cannot start the work: %s", strerror(-r));
        lull_call_unref(call);
    }
}

int main(void)
{
    static const ledger_v1_ledger_handlers handlers = {.record = record};
    const char *port = getenv("PORT");
    const char *path = getenv("LEDGER_FILE");
    const char *handoff = getenv("HANDOFF");
    const char *registry = getenv("REGISTRY");
    lull_server *server = NULL;
    char address[64];

    if (!port) {
        (void)fputs(
            "usage: PORT=N [LEDGER_FILE=PATH] [HANDOFF=PATH] [REGISTRY=URL] ledger-server\n",
            stderr);
        return 2;
    }
    ledger = open(path ? path : "/dev/null", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (ledger < 0) {
        perror(path);
        return 1;
    }
    (void)snprintf(address, sizeof address, "127.0.0.1:%s", port);

    int r = lull_server_new(&server, LULL_OPTIONS(lull_server_options, .reuse_port = true));
    if (r >= 0)
        r = ledger_v1_ledger_serve(server, &handlers, NULL, LULL_ON_LOOP);
    if (r >= 0 && handoff && *handoff)
        r = lull_server_use_handoff(server, handoff);
    if (r >= 0)
        r = lull_server_listen(server, address, NULL);
    if (r >= 0 && registry && *registry)
        r = lull_server_register(server, registry, NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}
