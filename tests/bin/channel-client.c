/* One channel, driven by a test. Each line of input starts a call with raw bytes:
 *
 *     ID PATH KIND TIMEOUT_MS WAIT_FOR_READY REQUEST_BYTES
 *
 * Each call's end is a line of output. The end of input closes the channel. */
#include <lull/lull.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flags.h"

static flag known[] = {
    {"target", NULL, "the channel's target"},
    {"authority", NULL, "in place of the target's"},
    {"ca_file", NULL, "speak TLS, and trust these authorities"},
    {"round_robin", NULL, "balance round-robin"},
    {"health_service", NULL, "the service whose health is watched"},
    {"connect_timeout_ms", NULL, "the option connect_timeout"},
    {"keepalive_time_ms", NULL, "the option keepalive_time"},
    {"keepalive_timeout_ms", NULL, "the option keepalive_timeout"},
    {"reconnect_backoff_ms", NULL, "the option reconnect_backoff"},
    {"max_transparent_retries", NULL, "the option of that name"},
    {"retry_tokens", NULL, "the option of that name"},
    {"max_attempts", NULL, "add a retry policy for all methods"},
    {"initial_backoff_ms", "1", "of that policy"},
    {"close_ms", NULL, "how long the calls get at the end of input"},
    {NULL, NULL, NULL},
};

typedef struct {
    long id;
    unsigned responses;
} record;

static void on_ready(lull_call *call, void *arg)
{
    lull_bytes response;
    while (lull_call_recv_bytes(call, &response, LULL_NOWAIT) > 0)
        ((record *)arg)->responses++;
}

static void on_closed(lull_call *call, void *arg)
{
    record *done = arg;
    printf("call %ld %s responses=%u peer=%s message=%s\n", done->id,
           lull_code_name(lull_call_code(call)),
           done->responses + (lull_call_response_bytes(call).data != NULL), lull_call_peer(call),
           lull_call_message(call));
    free(done);
}

static void on_connection(const lull_peer *peer, bool open, void *arg)
{
    (void)arg;
    printf("%s %s\n", open ? "opened" : "closed", peer->address);
}

static long next_number(char **line)
{
    const char *word = strsep(line, " ");
    return word ? strtol(word, NULL, 10) : 0;
}

static int start_call(lull_channel *channel, char *line)
{
    const char *id = strsep(&line, " ");
    lull_method method = {.path = strsep(&line, " ")};
    method.kind = (lull_method_kind)next_number(&line);
    lull_watcher watcher = {sizeof watcher, method.kind == LULL_UNARY ? NULL : on_ready, NULL,
                            on_closed};
    lull_meta meta = {"id", id, strlen(id)};
    lull_call_options options = {sizeof options, .meta = &meta, .n_meta = 1, .watcher = &watcher};
    options.timeout = lull_ms((int32_t)next_number(&line));
    options.wait_for_ready = next_number(&line);
    size_t size = (size_t)next_number(&line);

    uint8_t *request = malloc(size + 1);
    record *started = options.watcher_arg = calloc(1, sizeof *started);
    int r = -1;
    if (request && started) {
        for (size_t i = 0; i < size; i++)
            request[i] = (uint8_t)(i % 251);
        started->id = strtol(id, NULL, 10);
        r = lull_channel_start_bytes(channel, &method, &(lull_bytes){request, size}, &options,
                                     NULL);
    }
    if (r < 0)
        free(started);
    free(request);
    return r;
}

static int open_channel(lull_channel **ret, lull_tls *tls)
{
    const lull_channel_options options = {
        .size = sizeof options,
        .tls = tls,
        .authority = flag_text("authority"),
        .balancing = flag_is_set("round_robin") ? LULL_ROUND_ROBIN : LULL_BALANCE_DEFAULT,
        .health_service = flag_text("health_service"),
        .connect_timeout = lull_ms(flag_number("connect_timeout_ms")),
        .keepalive_time = lull_ms(flag_number("keepalive_time_ms")),
        .keepalive_timeout = lull_ms(flag_number("keepalive_timeout_ms")),
        .reconnect_backoff = lull_ms(flag_number("reconnect_backoff_ms")),
        .max_transparent_retries = (unsigned)flag_number("max_transparent_retries"),
        .retry_tokens = (unsigned)flag_number("retry_tokens"),
        .on_connection = on_connection,
    };
    const lull_retry_policy policy = {
        .size = sizeof policy,
        .max_attempts = (unsigned)flag_number("max_attempts"),
        .initial_backoff = lull_ms(flag_number("initial_backoff_ms")),
        .max_backoff = lull_forever(),
    };
    int r = lull_channel_new(ret, flag_text("target"), &options);
    return r < 0 || !policy.max_attempts ? r : lull_channel_add_retry_policy(*ret, &policy);
}

int main(int argc, char **argv)
{
    flags_parse(known, argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    lull_log_set_handler(LULL_LOG_DEBUG, NULL, NULL);

    lull_tls *tls = NULL;
    lull_channel *channel = NULL;
    const char *ca_file = flag_text("ca_file");
    int r =
        ca_file ? lull_tls_new_client(&tls, LULL_OPTIONS(lull_tls_options, .ca_file = ca_file)) : 0;
    if (r >= 0)
        r = open_channel(&channel, tls);
    lull_tls_unref(tls);
    for (char line[512]; r >= 0 && fgets(line, sizeof line, stdin);)
        r = start_call(channel, line);
    lull_channel_close(channel, lull_ms(flag_number("close_ms")));
    return r < 0;
}
