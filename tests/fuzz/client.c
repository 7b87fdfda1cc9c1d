/* A channel with a server that sends anything. Each call must end, once, by its deadline. */
#include "net/socket.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/script.h"
#include "tests/sim/ledger.h"

enum { SMALL_LIMITS = 1, HEALTH_CHECKS = 2, KEEPALIVE = 4, RETRIES = 8 };
enum { MAX_OPEN_CALLS = 16, CANCEL = 16, LARGE = 4, TIMEOUT_SECONDS = 10 };

static lull_channel *channel;
static int listener;

static struct open_call {
    lull_call *call;
    const lull_method *method;
} calls[MAX_OPEN_CALLS];

static void on_ready(lull_call *call, void *arg)
{
    const lull_method *method = ((struct open_call *)arg)->method;
    const ProtobufCMessage *message = NULL;
    while (method->kind & LULL_SERVER_STREAMING &&
           lull_call_recv(call, method->response, &message, LULL_NOWAIT) > 0)
        lull_call_send(call, message, LULL_NOWAIT);
}

static void on_closed(lull_call *call, void *arg)
{
    struct open_call *slot = arg;
    lull_code code = lull_call_code(call);
    REQUIRE(slot->call == call && code >= LULL_OK && code < LULL_CODE_COUNT);
    REQUIRE(!lull_call_response(call) ==
            (code != LULL_OK || slot->method->kind & LULL_SERVER_STREAMING));
    const ProtobufCMessage *detail = NULL;
    lull_call_get_detail(call, slot->method->response, 0, &detail);
    lull_call_unref(call);
    slot->call = NULL;
}

static void start_call(struct open_call *slot, unsigned what)
{
    static const lull_watcher watcher = {sizeof watcher, on_ready, NULL, on_closed};
    static uint8_t zeros[70000];
    payload request = GOOGLE__PROTOBUF__BYTES_VALUE__INIT;
    request.value = (ProtobufCBinaryData){what & LARGE ? sizeof zeros : 3, zeros};
    slot->method = &LEDGER_METHODS[0][what % 4];
    bool streams = what & LULL_CLIENT_STREAMING;
    MUST(lull_channel_start(channel, slot->method, streams ? NULL : &request.base,
                            LULL_OPTIONS(lull_call_options, .timeout = lull_sec(TIMEOUT_SECONDS),
                                         .watcher = &watcher, .watcher_arg = slot),
                            &slot->call));
    if (streams)
        MUST(lull_call_send(slot->call, &request.base, LULL_NOWAIT));
    if (what % 4 == LULL_CLIENT_STREAMING)
        MUST(lull_call_close_send(slot->call));
}

static void act(unsigned what)
{
    if (what & CANCEL) {
        lull_call_cancel(calls[what % MAX_OPEN_CALLS].call);
        return;
    }
    for (size_t i = 0; i < MAX_OPEN_CALLS; i++) {
        if (!calls[i].call) {
            start_call(&calls[i], what);
            return;
        }
    }
}

/* A call makes the channel connect. */
static int accept_client(void)
{
    lull__address peer;
    act(LULL_UNARY);
    world_run_until(lull__now() + LULL__MS(20));
    return lull__socket_accept(listener, &peer);
}

static void open_channel(lull_executor *loop, uint8_t options)
{
    lull_channel_options chosen = {.size = sizeof chosen, .loops = loop};
    if (options & SMALL_LIMITS)
        chosen.max_message_bytes = chosen.max_header_bytes = 600;
    if (options & HEALTH_CHECKS)
        chosen.health_service = "";
    if (options & KEEPALIVE)
        chosen.keepalive_time = chosen.keepalive_timeout = lull_sec(2);
    MUST(lull_channel_new(&channel, "ipv4:127.0.0.1:1", &chosen));
    if (options & RETRIES)
        MUST(lull_channel_add_retry_policy(channel,
                                           LULL_OPTIONS(lull_retry_policy, .max_attempts = 3,
                                                        .codes = LULL_CODE_BIT(LULL_UNAVAILABLE))));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    lull_bytes input = {data, size};
    uint8_t options = script_begin(input);
    lull__address address = {.any.sa_family = AF_INET};
    lull__address_set_port(&address, 1);
    listener = lull__socket_bind(&address, false);
    MUST(lull__socket_listen(listener));
    lull_executor *loop = NULL;
    MUST(lull_loop_new(&loop));
    open_channel(loop, options);
    script_play(input, &(script_role){accept_client, act});

    world_run_until(lull__now() + LULL__SEC(TIMEOUT_SECONDS));
    for (size_t i = 0; i < MAX_OPEN_CALLS; i++)
        REQUIRE(!calls[i].call);
    MUST(lull_channel_close(channel, lull_sec(1)));
    lull__socket_close(listener);
    world_retire(loop);
    script_end();
    return 0;
}
