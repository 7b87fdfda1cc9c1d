/* lull's server in the benchmarks. programs.py says how it is started.
 *
 * usage: bench-server loop|pool|thread|methods [ADDRESS...] */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "echo.lull.h"

enum { MANY_METHODS = 1000 };

static void fail(lull_call *call, int error)
{
    lull_call_finish(call, LULL_INTERNAL, "%s", strerror(-error));
}

/* ---- Echo ---- */

static void say(lull_call *call, const Bench__V1__Parcel *parcel, void *arg)
{
    (void)arg;
    bench_v1_echo_say_reply(call, parcel);
}

/* Its address is the key under which a call that changes threads keeps its request. */
static const char request_key;

static void reply_later(void *arg, int status)
{
    lull_call *call = arg;

    if (status == 0)
        bench_v1_echo_say_reply(call, lull_call_get_data(call, &request_key));
    lull_call_unref(call);
}

static void say_elsewhere(lull_call *call, const Bench__V1__Parcel *parcel, void *other_thread)
{
    int r = lull_call_set_data(lull_call_ref(call), &request_key, (void *)parcel);
    if (r >= 0)
        r = lull_executor_submit(other_thread, reply_later, call);
    if (r < 0) {
        fail(call, r);
        lull_call_unref(call);
    }
}

/* Echo again, as the services bench.v1.Echo000 to bench.v1.Echo999. */
static int serve_many_methods(lull_server *server, const bench_v1_echo_handlers *handlers)
{
    static char names[MANY_METHODS][sizeof "bench.v1.Echo000"];
    static char paths[MANY_METHODS][sizeof "/bench.v1.Echo000/Say"];
    static lull_method methods[MANY_METHODS];
    static lull_service services[MANY_METHODS];
    int r = 0;

    for (unsigned i = 0; r >= 0 && i < MANY_METHODS; i++) {
        (void)snprintf(names[i], sizeof names[i], "bench.v1.Echo%03u", i);
        (void)snprintf(paths[i], sizeof paths[i], "/bench.v1.Echo%03u/Say", i);
        methods[i] = *bench_v1_echo_say_method;
        methods[i].path = paths[i];
        services[i] = bench_v1_echo_service;
        services[i].name = names[i];
        services[i].methods = &methods[i];
        r = lull_server_add_service(server, &services[i], handlers, NULL, LULL_ON_LOOP);
    }
    return r;
}

static int serve_echo(lull_server *server, const char *mode, lull_executor *other_thread)
{
    static const bench_v1_echo_handlers here = {.say = say}, elsewhere = {.say = say_elsewhere};

    if (strcmp(mode, "loop") == 0)
        return bench_v1_echo_serve(server, &here, NULL, LULL_ON_LOOP);
    if (strcmp(mode, "pool") == 0)
        return bench_v1_echo_serve(server, &here, NULL, lull_server_workers(server));
    if (strcmp(mode, "thread") == 0)
        return bench_v1_echo_serve(server, &elsewhere, other_thread, LULL_ON_LOOP);
    if (strcmp(mode, "methods") == 0)
        return serve_many_methods(server, &here);
    (void)fprintf(stderr, "bench-server: no such mode: %s\n", mode);
    return -EINVAL;
}

/* ---- Streams ---- */

static void free_batch(lull_call *call, void *batch)
{
    (void)call;
    free(batch);
}

/* `ready` gets a copy of `batch`, in which it counts. */
static void watch(lull_call *call, lull_call_fn *ready, const Bench__V1__Batch *batch)
{
    Bench__V1__Batch *copy = malloc(sizeof *copy);
    int r = -ENOMEM;

    if (copy) {
        *copy = *batch;
        r = lull_call_watch(call, LULL_OPTIONS(lull_watcher, .ready = ready, .closed = free_batch),
                            copy);
    }
    if (r < 0) {
        free(copy);
        fail(call, r);
    }
}

static void count_requests(lull_call *call, void *arg)
{
    Bench__V1__Batch *batch = arg;
    const Bench__V1__Parcel *parcel;
    int r;

    while ((r = bench_v1_streams_upload_recv_request(call, &parcel, LULL_NOWAIT)) > 0)
        batch->count++;
    if (r == 0)
        bench_v1_streams_upload_reply(call, batch);
}

static void upload(lull_call *call, void *arg)
{
    (void)arg;
    watch(call, count_requests, &(Bench__V1__Batch)BENCH__V1__BATCH__INIT);
}

static void send_responses(lull_call *call, void *arg)
{
    Bench__V1__Batch *batch = arg;
    int r = 0;

    while (batch->count > 0 &&
           (r = bench_v1_streams_download_send_response(call, batch->parcel, LULL_NOWAIT)) >= 0)
        batch->count--;
    if (r >= 0)
        lull_call_finish(call, LULL_OK, NULL);
    else if (r != -EAGAIN)
        fail(call, r);
}

static void download(lull_call *call, const Bench__V1__Batch *batch, void *arg)
{
    (void)arg;
    watch(call, send_responses, batch);
}

static void echo_requests(lull_call *call, void *arg)
{
    const Bench__V1__Parcel *parcel;
    int r = 0;

    (void)arg;
    while (r >= 0 && lull_call_writable(call)) {
        r = bench_v1_streams_chat_recv_request(call, &parcel, LULL_NOWAIT);
        if (r == 0) {
            lull_call_finish(call, LULL_OK, NULL);
            return;
        }
        if (r > 0)
            r = bench_v1_streams_chat_send_response(call, parcel, LULL_NOWAIT);
    }
    if (r < 0 && r != -EAGAIN)
        fail(call, r);
}

static void chat(lull_call *call, void *arg)
{
    (void)arg;
    int r = lull_call_watch(call, LULL_OPTIONS(lull_watcher, .ready = echo_requests), NULL);
    if (r < 0)
        fail(call, r);
}

/* ---- The program ---- */

static int listen_on(lull_server *server, const char *port, char **more)
{
    const char *certificate = getenv("TLS_CERTIFICATE");
    lull_tls *tls = NULL;
    char address[64];
    int r = 0;

    (void)snprintf(address, sizeof address, "127.0.0.1:%s", port);
    if (certificate)
        r = lull_tls_new_server(&tls,
                                LULL_OPTIONS(lull_tls_options, .certificate_file = certificate,
                                             .key_file = getenv("TLS_KEY")));
    if (r >= 0)
        r = lull_server_listen(server, address, tls);
    for (; r >= 0 && *more; more++)
        r = lull_server_listen(server, *more, tls);
    lull_tls_unref(tls);
    return r;
}

int main(int argc, char **argv)
{
    static const bench_v1_streams_handlers streams = {
        .upload = upload, .download = download, .chat = chat};
    const char *port = getenv("PORT");
    lull_executor *other_thread = NULL;
    lull_server *server = NULL;

    if (!port || argc < 2) {
        (void)fputs("usage: PORT=N bench-server loop|pool|thread|methods [ADDRESS...]\n", stderr);
        return 2;
    }
    if (lull_loop_new(&other_thread) < 0)
        return 1;

    int r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = serve_echo(server, argv[1], other_thread);
    if (r >= 0)
        r = bench_v1_streams_serve(server, &streams, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = listen_on(server, port, argv + 2);
    if (r >= 0)
        r = lull_server_run(server);

    lull_executor_shutdown_gracefully(other_thread, lull_ns(0), LULL_DEFAULT_SHUTDOWN_TIMEOUT);
    lull_future_await(lull_executor_termination(other_thread), lull_forever());
    lull_executor_free(other_thread);
    lull_server_free(server);
    return r < 0;
}
