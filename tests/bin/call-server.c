/* Serves calls.proto in blocking style on 127.0.0.1:$PORT, or else proxies every call to --backend.
 * It prints how each call ended.
 *
 * Headers that start with "x-" come back as headers and as trailers. The header "compress" names
 * the responses' compression. A unary reply's trailers tell what the handler knew of the call. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.lull.h"
#include "flags.h"
#include "pause.h"
#include "proxy.h"

static void tell(lull_call *call, const char *key, const char *value)
{
    lull_call_add_meta(call, LULL_TRAILERS, key, value, strlen(value));
}

static void follow_headers(lull_call *call, void *arg)
{
    (void)arg;
    for (const lull_meta *each = NULL; (each = lull_call_next_meta(call, LULL_HEADERS, each));) {
        if (strncmp(each->key, "x-", 2) == 0) {
            lull_call_add_meta(call, LULL_HEADERS, each->key, each->value, each->size);
            lull_call_add_meta(call, LULL_TRAILERS, each->key, each->value, each->size);
        } else if (strcmp(each->key, "compress") == 0) {
            lull_compression wanted = strcmp(each->value, "gzip") == 0 ? LULL_GZIP : LULL_DEFLATE;
            if (lull_call_set_compression(call, wanted) == -ENOTSUP)
                tell(call, "compress", "not accepted");
        }
    }
}

static void print_outcome(lull_call *call, void *arg)
{
    (void)arg;
    fprintf(stderr, "%s ended with %s\n", lull_call_method(call),
            lull_code_name(lull_call_code(call)));
}

/* Echoes the note. One with a number fails with that code, and its text as message and hint. */
static void unary(lull_call *call, const Calls__Note *note, void *arg)
{
    (void)arg;
    char time_left[32];
    snprintf(time_left, sizeof time_left, "%" PRId64, lull_call_time_left(call).ns);
    tell(call, "ns-left", time_left);
    tell(call, "peer", lull_call_peer(call));
    tell(call, "was-compressed", lull_call_was_compressed(call) ? "yes" : "no");
    for (size_t i = 0; lull_call_peer_identity(call, i); i++)
        tell(call, "identity", lull_call_peer_identity(call, i));
    if (note->number == 0) {
        calls_calls_unary_reply(call, note);
        return;
    }
    Calls__Hint hint = CALLS__HINT__INIT;
    hint.text = note->text;
    lull_call_add_detail(call, &hint.base);
    lull_call_finish(call, (lull_code)note->number, "%s", note->text);
}

/* Replies with the number of notes. */
static void upload(lull_call *call, void *arg)
{
    (void)arg;
    Calls__Note reply = CALLS__NOTE__INIT;
    const Calls__Note *note;
    int r;
    while ((r = calls_calls_upload_recv_request(call, &note, LULL_WAIT)) > 0)
        pause_now_and_then(++reply.number);
    fprintf(stderr, "the upload was %s after %" PRIu32 "\n", r == 0 ? "whole" : "cut",
            reply.number);
    if (r == 0)
        calls_calls_upload_reply(call, &reply);
}

/* Sends the note as often as its number says, numbered from 0. */
static void download(lull_call *call, const Calls__Note *note, void *arg)
{
    (void)arg;
    Calls__Note copy = *note;
    for (copy.number = 0; copy.number < note->number; copy.number++)
        if (calls_calls_download_send_response(call, &copy, LULL_WAIT) < 0)
            break;
    fprintf(stderr, "the download stopped after %" PRIu32 "\n", copy.number);
    lull_call_finish(call, LULL_OK, NULL);
}

/* Sends its headers at once, and echoes each note. */
static void chat(lull_call *call, void *arg)
{
    (void)arg;
    const Calls__Note *note;
    lull_call_send_headers(call);
    while (calls_calls_chat_recv_request(call, &note, LULL_WAIT) > 0)
        calls_calls_chat_send_response(call, note, LULL_WAIT);
    lull_call_finish(call, LULL_OK, NULL);
}

static int make_server(lull_server **ret)
{
    return lull_server_new(
        ret, LULL_OPTIONS(lull_server_options, .workers = 8,
                          .keepalive_time = lull_ms(flag_number("keepalive_ms")),
                          .keepalive_timeout = lull_ms(flag_number("keepalive_timeout_ms")),
                          .min_ping_interval = lull_ms(flag_number("min_ping_interval_ms")),
                          .permit_ping_without_calls = flag_is_set("permit_ping_without_calls"),
                          .max_connection_idle = lull_ms(flag_number("max_idle_ms"))));
}

static int add_handlers(lull_server *server, lull_channel **backend)
{
    static const calls_calls_handlers handlers = {unary, upload, download, chat};
    lull_interceptor interceptor = {sizeof interceptor, .end = print_outcome};
    int r;
    if (flag_text("backend")) {
        r = lull_channel_new(backend, flag_text("backend"), NULL);
        if (r >= 0)
            r = lull_server_add_raw(server, NULL, proxy_call, *backend, LULL_ON_LOOP);
    } else {
        interceptor.begin = follow_headers;
        r = calls_calls_serve(server, &handlers, NULL, lull_server_workers(server));
    }
    return r < 0 ? r : lull_server_add_interceptor(server, &interceptor, NULL);
}

int main(int argc, char **argv)
{
    flag flags[] = {{"port", getenv("PORT"), "the port, in place of $PORT"},
                    {"backend", NULL, "the target to proxy to"},
                    PAUSE_FLAG,
                    {"certificate", NULL, "speak TLS with this chain"},
                    {"key", NULL, "and this key"},
                    {"authority", NULL, "and require clients' certificates from this authority"},
                    {"keepalive_ms", NULL, "see lull_server_options"},
                    {"keepalive_timeout_ms", NULL, "likewise"},
                    {"min_ping_interval_ms", NULL, "likewise"},
                    {"permit_ping_without_calls", NULL, "likewise"},
                    {"max_idle_ms", NULL, "likewise"},
                    {0}};
    flags_parse(flags, argc, argv);
    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%d", flag_number("port"));

    lull_tls *tls = NULL;
    lull_server *server = NULL;
    lull_channel *backend = NULL;
    int r = make_server(&server);
    if (r >= 0 && flag_text("certificate"))
        r = lull_tls_new_server(
            &tls, LULL_OPTIONS(lull_tls_options, .certificate_file = flag_text("certificate"),
                               .key_file = flag_text("key"), .ca_file = flag_text("authority")));
    if (r >= 0)
        r = add_handlers(server, &backend);
    if (r >= 0)
        r = lull_server_listen(server, address, tls);
    if (r >= 0)
        r = lull_server_run(server);
    lull_channel_close(backend, lull_sec(10));
    lull_server_free(server);
    lull_tls_unref(tls);
    return r < 0;
}
