/* Handlers that send back the payloads and the metadata that they get, in both styles. */
#include <errno.h>
#include <stdlib.h>

#include "tests/unit/memory/fixture.h"

typedef Drain__V1__Job job;
typedef Drain__V1__Result result;

/* Each is the `arg` of one style's handlers. */
static lull_wait on_loop = LULL_NOWAIT, on_worker = LULL_WAIT;

static const char mark; /* the key of what the interceptor leaves for the handler */

static void give_up(lull_call *call, int error)
{
    if (error < 0 && error != -EAGAIN)
        lull_call_finish(call, LULL_ABORTED, "the handler met error %d", error);
}

static int greet(lull_call *call)
{
    size_t size = 0;
    const char *value = lull_call_get_meta(call, LULL_HEADERS, ECHO_KEY, 0, &size);
    if (!value || !lull_call_get_data(call, &mark))
        abort(); /* a call reached its handler with something missing */
    int r = lull_call_add_meta(call, LULL_HEADERS, ECHO_KEY, value, size);
    if (r >= 0)
        r = lull_call_add_meta(call, LULL_TRAILERS, ECHO_KEY, value, size);
    return r < 0 ? r : lull_call_set_compression(call, LULL_GZIP);
}

static result echo_of(const job *request)
{
    result echo = DRAIN__V1__RESULT__INIT;
    echo.payload = request->payload;
    return echo;
}

static void unary(lull_call *call, const job *request, void *arg)
{
    (void)arg;
    const result echo = echo_of(request);
    bool fails = lull_call_get_meta(call, LULL_HEADERS, ENDING_KEY, 0, NULL);
    int r = greet(call);
    if (r >= 0)
        r = fails ? lull_call_add_detail(call, &echo.base) : lull_call_reply(call, &echo.base);
    if (r >= 0 && fails)
        lull_call_finish(call, LULL_NOT_FOUND, "100%% as planned");
    give_up(call, r);
}

static void download(lull_call *call, const job *request, void *arg)
{
    const result echo = echo_of(request);
    int r = greet(call);
    for (int i = 1; r >= 0 && i < STREAM_LENGTH; i++)
        r = lull_call_send(call, &echo.base, *(lull_wait *)arg);
    give_up(call, r < 0 ? r : lull_call_reply(call, &echo.base));
}

static void continue_upload(lull_call *call, void *arg)
{
    const ProtobufCMessage *request = NULL;
    const result nothing = DRAIN__V1__RESULT__INIT;
    int r = 1;
    while (r > 0)
        r = lull_call_recv(call, &drain__v1__job__descriptor, &request, *(lull_wait *)arg);
    give_up(call, r < 0 ? r : lull_call_reply(call, &nothing.base));
}

static void continue_chat(lull_call *call, void *arg)
{
    lull_wait wait = *(lull_wait *)arg;
    const ProtobufCMessage *request = NULL;
    int r = 0;
    while (r >= 0 && (r = lull_call_recv(call, &drain__v1__job__descriptor, &request, wait)) > 0) {
        const result echo = echo_of((const job *)request);
        r = lull_call_send(call, &echo.base, wait);
    }
    if (r == 0)
        lull_call_finish(call, LULL_OK, NULL);
    give_up(call, r);
}

static void follow(lull_call *call, lull_call_fn *proceed, void *arg)
{
    int r = greet(call);
    if (r >= 0 && arg == &on_worker)
        proceed(call, arg);
    else if (r >= 0)
        r = lull_call_watch(call, LULL_OPTIONS(lull_watcher, .ready = proceed), arg);
    give_up(call, r);
}

static void upload(lull_call *call, void *arg)
{
    follow(call, continue_upload, arg);
}

static void chat(lull_call *call, void *arg)
{
    follow(call, continue_chat, arg);
}

static void leave_a_mark(lull_call *call, void *arg)
{
    give_up(call, lull_call_set_data(call, &mark, arg));
}

int serve_echoes(lull_server *server)
{
    static const drain_v1_on_loop_handlers quick = {
        .unary = unary, .upload = upload, .download = download, .chat = chat};
    static const drain_v1_on_worker_handlers blocking = {
        .unary = unary, .upload = upload, .download = download, .chat = chat};
    int r = drain_v1_on_loop_serve(server, &quick, &on_loop, LULL_ON_LOOP);
    if (r >= 0)
        r = drain_v1_on_worker_serve(server, &blocking, &on_worker, lull_server_workers(server));
    if (r >= 0)
        r = lull_server_add_interceptor(
            server, LULL_OPTIONS(lull_interceptor, .begin = leave_a_mark), server);
    return r;
}
