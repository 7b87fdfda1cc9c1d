/* Makes one call of calls.proto and prints all that it learns, a line each. It then waits for its
 * standard input, and exits with 0 if it could make the call, whatever the outcome. */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.lull.h"
#include "flags.h"
#include "pause.h"

static void print_note(lull_call *call, const ProtobufCMessage *message)
{
    const Calls__Note *note = (const Calls__Note *)message;
    printf("note %" PRIu32 " of %zu bytes%s\n", note->number, note->data.len,
           lull_call_was_compressed(call) ? ", compressed" : "");
}

static void print_metadata(lull_call *call, lull_section section, const char *label)
{
    for (const lull_meta *each = NULL; (each = lull_call_next_meta(call, section, each));) {
        printf("%s %s ", label, each->key);
        for (size_t i = 0; i < each->size; i++)
            printf("%02x", ((const uint8_t *)each->value)[i]);
        putchar('\n');
    }
}

static void print_outcome(lull_call *call)
{
    print_metadata(call, LULL_HEADERS, "header");
    print_metadata(call, LULL_TRAILERS, "trailer");
    const ProtobufCMessage *hint;
    for (size_t i = 0; lull_call_get_detail(call, &calls__hint__descriptor, i, &hint) >= 0; i++)
        printf("hint %s\n", ((const Calls__Hint *)hint)->text);
    for (size_t i = 0; lull_call_peer_identity(call, i); i++)
        printf("identity %s\n", lull_call_peer_identity(call, i));
    printf("outcome %s: %s\n", lull_code_name(lull_call_code(call)), lull_call_message(call));
}

static void send_notes(lull_call *call, const Calls__Note *note)
{
    int sent = 0, count = flag_number("notes");
    while (sent < count && lull_call_send(call, &note->base, LULL_WAIT) >= 0)
        sent++;
    printf("sent %d\n", sent);
    if (!flag_is_set("keep_open"))
        lull_call_close_send(call);
}

static void receive_notes(lull_call *call)
{
    const ProtobufCMessage *note;
    bool quiet = flag_is_set("quiet");
    uint32_t count = 0;
    int r;
    while ((r = lull_call_recv(call, &calls__note__descriptor, &note, LULL_WAIT)) > 0) {
        if (!quiet)
            print_note(call, note);
        pause_now_and_then(++count);
    }
    printf("received %" PRIu32 "\n", count);
    printf("stream %s\n", r == 0 ? "whole" : "cut");
}

static const lull_method *choose_method(void)
{
    for (size_t i = 0; i < calls_calls_service.n_methods; i++)
        if (strcmp(basename(calls_calls_methods[i].path), flag_text("method")) == 0)
            return &calls_calls_methods[i];
    errx(2, "there is no method %s", flag_text("method"));
}

static int make_call(lull_channel *channel)
{
    static const lull_meta meta[] = {{"x-Word", "one", 3},
                                     {"x-word", "two, three", 10},
                                     {"x-raw-bin", "\0\xff,", 3},
                                     {"x-raw-bin", "", 0}};
    const lull_call_options options = {sizeof options, .meta = meta,
                                       .n_meta = sizeof meta / sizeof meta[0],
                                       .timeout = lull_ms(flag_number("timeout_ms")),
                                       .compression = (lull_compression)flag_number("compression")};
    const lull_method *method = choose_method();
    bool uploads = method->kind & LULL_CLIENT_STREAMING;
    Calls__Note note = CALLS__NOTE__INIT;
    note.number = (uint32_t)flag_number("number");
    note.data.len = (size_t)flag_number("bytes");
    note.data.data = calloc(note.data.len + 1, 1);
    if (!note.data.data)
        err(1, "calloc");

    lull_call *call = NULL;
    int r = lull_channel_start(channel, method, uploads ? NULL : &note.base, &options, &call);
    if (r >= 0) {
        if (uploads)
            send_notes(call, &note);
        if (method->kind & LULL_SERVER_STREAMING)
            receive_notes(call);
        lull_call_wait(call);
        if (lull_call_response(call))
            print_note(call, lull_call_response(call));
        print_outcome(call);
    }
    lull_call_unref(call);
    free(note.data.data);
    return r;
}

static int make_channel(lull_channel **ret)
{
    lull_tls *tls = NULL;
    int r = 0;
    if (flag_text("authority"))
        r = lull_tls_new_client(
            &tls, LULL_OPTIONS(lull_tls_options, .certificate_file = flag_text("certificate"),
                               .key_file = flag_text("key"), .ca_file = flag_text("authority")));
    if (r >= 0)
        r = lull_channel_new(
            ret, flag_text("target"),
            LULL_OPTIONS(lull_channel_options, .tls = tls,
                         .keepalive_time = lull_ms(flag_number("keepalive_ms")),
                         .keepalive_timeout = lull_ms(flag_number("keepalive_timeout_ms"))));
    lull_tls_unref(tls);
    return r;
}

int main(int argc, char **argv)
{
    flag flags[] = {{"target", NULL, "the server"},
                    {"method", "Unary", "Unary, Upload, Download or Chat"},
                    {"number", "0", "each note's number"},
                    {"bytes", "0", "the size of its data"},
                    {"notes", "1", "the length of a stream of requests"},
                    {"keep_open", NULL, "do not end that stream"},
                    {"quiet", NULL, "do not print each note of a stream"},
                    PAUSE_FLAG,
                    {"compression", "0", "a lull_compression"},
                    {"timeout_ms", NULL, "the call's timeout"},
                    {"authority", NULL, "speak TLS, and trust this authority"},
                    {"certificate", NULL, "and show this chain"},
                    {"key", NULL, "with this key"},
                    {"keepalive_ms", NULL, "see lull_channel_options"},
                    {"keepalive_timeout_ms", NULL, "likewise"},
                    {0}};
    flags_parse(flags, argc, argv);
    setlinebuf(stdout);

    lull_channel *channel = NULL;
    int r = make_channel(&channel);
    if (r >= 0)
        r = make_call(channel);
    (void)getchar();
    lull_channel_close(channel, lull_sec(10));
    return r < 0;
}
