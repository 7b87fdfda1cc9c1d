/* A server with a client that sends anything. It must drain on time, and free all that it held. */
#include <errno.h>
#include <lull/server.h>

#include "net/socket.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/script.h"
#include "tests/sim/ledger.h"

enum { SMALL_LIMITS = 1, FEW_STREAMS = 2, SHORT_LIVES = 4, LITTLE_MEMORY = 8, TIMEOUT_SECONDS = 5 };

static lull_server *server;
static size_t watched;

/* Echoes a stream for as long as the client reads, and answers an upload with nothing. */
static void on_ready(lull_call *call, void *arg)
{
    const lull_method *method = arg;
    bool echoes = method->kind & LULL_SERVER_STREAMING;
    const ProtobufCMessage *message = NULL;
    int r = -EAGAIN;
    while ((!echoes || lull_call_writable(call)) &&
           (r = lull_call_recv(call, method->request, &message, LULL_NOWAIT)) > 0)
        if (echoes)
            lull_call_send(call, message, LULL_NOWAIT);
    if (r == 0 && echoes)
        lull_call_finish(call, LULL_OK, NULL);
    else if (r == 0)
        lull_call_reply_bytes(call, (lull_bytes){"", 0});
}

static void on_closed(lull_call *call, void *arg)
{
    (void)call, (void)arg;
    watched--;
}

static void echo_metadata(lull_call *call)
{
    for (const lull_meta *meta = NULL; (meta = lull_call_next_meta(call, LULL_HEADERS, meta));)
        lull_call_add_meta(call, LULL_TRAILERS, meta->key, meta->value, meta->size);
}

static bool invoke(const void *handlers, size_t method, lull_call *call,
                   const ProtobufCMessage *request, void *arg)
{
    (void)handlers, (void)arg;
    static const lull_watcher watcher = {sizeof watcher, on_ready, NULL, on_closed};
    REQUIRE(!request == !!(method & LULL_CLIENT_STREAMING));
    echo_metadata(call);
    lull_call_set_compression(call, LULL_GZIP);
    if (method == LULL_SERVER_STREAMING)
        lull_call_send(call, request, LULL_NOWAIT);
    if (request)
        lull_call_reply(call, request);
    else
        watched += lull_call_watch(call, &watcher, (void *)&LEDGER_METHODS[0][method]) == 0;
    return true;
}

static void start_server(lull_executor *loop, lull_executor *elsewhere, uint8_t options)
{
    static const lull_service here = {"sim.Here", LEDGER_METHODS[0], 4, invoke, 1, {0}};
    static const lull_service there = {"sim.There", LEDGER_METHODS[1], 4, invoke, 1, {0}};
    lull_server_options chosen = {
        .size = sizeof chosen, .loops = loop, .drain_timeout = lull_sec(TIMEOUT_SECONDS)};
    if (options & SMALL_LIMITS)
        chosen.max_message_bytes = chosen.max_header_bytes = 600;
    if (options & FEW_STREAMS)
        chosen.max_streams = 2;
    if (options & LITTLE_MEMORY)
        chosen.max_buffered_bytes = LULL__KIB(128);
    if (options & SHORT_LIVES)
        chosen.keepalive_time = chosen.max_connection_idle = chosen.max_connection_age =
            chosen.max_connection_age_grace = chosen.write_timeout = lull_sec(1);
    MUST(lull_server_new(&server, &chosen));
    MUST(lull_server_add_service(server, &here, "", NULL, LULL_ON_LOOP));
    MUST(lull_server_add_service(server, &there, "", NULL, elsewhere));
    MUST(lull_server_enable_reflection(server));
    MUST(lull_server_listen(server, "127.0.0.1:1", NULL));
    MUST(lull_server_start(server));
}

static int connect_to_server(void)
{
    lull__address address = {.any.sa_family = AF_INET};
    lull__address_set_port(&address, 1);
    int fd = lull__socket_connect(&address);
    world_run_until(lull__now() + LULL__MS(5));
    return fd;
}

static void act(unsigned what)
{
    if (what % 2)
        MUST(lull_server_set_health(server, "", what & 2));
    else
        MUST(lull_server_drain(server, lull_ns(0)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    lull_bytes input = {data, size};
    uint8_t options = script_begin(input);
    lull_executor *loop = NULL, *elsewhere = NULL;
    MUST(lull_loop_new(&loop));
    MUST(lull_loop_new(&elsewhere));
    start_server(loop, elsewhere, options);
    script_play(input, &(script_role){connect_to_server, act});

    MUST(lull_server_drain(server, lull_ns(0)));
    MUST(lull_future_await(lull_server_termination(server), lull_sec(TIMEOUT_SECONDS)));
    REQUIRE(watched == 0);
    MUST(lull_server_free(server));
    world_retire(loop);
    world_retire(elsewhere);
    script_end();
    return 0;
}
