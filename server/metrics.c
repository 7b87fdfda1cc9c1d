/* A server's statistics in Prometheus' text format. */
#include "server/metrics.h"

#include <errno.h>
#include <inttypes.h>
#include <lull/server.h>
#include <lull/stats.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

typedef struct {
    struct evbuffer *out;
    bool failed;
} page;

LULL_PRINTF(2, 3) static void print(page *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    to->failed |= evbuffer_add_vprintf(to->out, format, arguments) < 0;
    va_end(arguments);
}

static void print_heading(page *to, const char *name, const char *type, const char *help)
{
    print(to, "# HELP lull_server_%s %s\n# TYPE lull_server_%s %s\n", name, help, name, type);
}

static void print_single(page *to, const char *name, const char *type, const char *help,
                         uint64_t value)
{
    print_heading(to, name, type, help);
    print(to, "lull_server_%s %" PRIu64 "\n", name, value);
}

/* A sample's name and its first label, with the braces left open. */
static void print_method(page *to, const char *name, const char *method)
{
    print(to, "lull_server_%s{method=\"", name);
    while (*method) {
        size_t plain = strcspn(method, "\\\"\n");
        print(to, "%.*s", (int)plain, method);
        method += plain;
        if (*method) {
            print(to, "\\%c", *method == '\n' ? 'n' : *method);
            method++;
        }
    }
    print(to, "\"");
}

typedef struct {
    char text[32];
} seconds_text;

/* Not with %f, whose decimal point is the locale's. */
static seconds_text in_seconds(lull_duration span)
{
    seconds_text out;
    int length = snprintf(out.text, sizeof out.text, "%" PRId64 ".%09" PRId64,
                          span.ns / LULL__SEC(1), span.ns % LULL__SEC(1));
    while (out.text[length - 1] == '0' && out.text[length - 2] != '.')
        out.text[--length] = '\0';
    return out;
}

static void print_calls(page *to, const lull_method_stats *stats)
{
    for (lull_code code = LULL_OK; code < LULL_CODE_COUNT; code++) {
        if (code != LULL_OK && stats->calls[code] == 0)
            continue;
        print_method(to, "calls_total", stats->method);
        print(to, ",code=\"%s\"} %" PRIu64 "\n", lull_code_name(code), stats->calls[code]);
    }
}

static void print_latency(page *to, const lull_method_stats *stats)
{
    uint64_t count = 0;
    for (size_t i = 0; i < LULL_LATENCY_BUCKETS; i++) {
        count += stats->latency[i];
        seconds_text bound = i + 1 < LULL_LATENCY_BUCKETS ? in_seconds(lull_latency_bound(i))
                                                          : (seconds_text){"+Inf"};
        print_method(to, "call_duration_seconds_bucket", stats->method);
        print(to, ",le=\"%s\"} %" PRIu64 "\n", bound.text, count);
    }
    print_method(to, "call_duration_seconds_sum", stats->method);
    print(to, "} %s\n", in_seconds(stats->latency_sum).text);
    print_method(to, "call_duration_seconds_count", stats->method);
    print(to, "} %" PRIu64 "\n", count);
}

static void print_each_method(page *to, lull_server *server,
                              void (*print_one)(page *, const lull_method_stats *))
{
    lull_method_stats stats = {.size = sizeof stats};
    for (size_t i = 0; lull_server_get_method_stats(server, i, &stats) >= 0; i++)
        print_one(to, &stats);
}

static void print_totals(page *to, lull_server *server)
{
    lull_server_stats stats = {.size = sizeof stats};
    lull_server_get_stats(server, &stats);
    print_single(to, "calls_open", "gauge", "Calls in progress.", stats.calls_open);
    print_single(to, "connections_open", "gauge", "Open connections.", stats.connections_open);
    print_single(to, "connections_accepted_total", "counter", "Connections taken.",
                 stats.connections_accepted);
    print_single(to, "connections_refused_total", "counter",
                 "Connections turned away, past the limit or for lack of descriptors.",
                 stats.connections_refused);
    print_single(to, "buffered_bytes", "gauge", "Memory that holds the messages of calls.",
                 stats.buffered_bytes);
}

int lull__metrics_write(lull_server *server, struct evbuffer *out)
{
    page to = {.out = out};
    print_heading(&to, "calls_total", "counter", "Finished calls, by method and status code.");
    print_each_method(&to, server, print_calls);
    print_heading(&to, "call_duration_seconds", "histogram", "How long finished calls took.");
    print_each_method(&to, server, print_latency);
    print_totals(&to, server);

    print_heading(&to, "phase", "gauge", "1 for the phase that the server is in.");
    lull_phase current = lull_server_phase(server);
    for (lull_phase phase = LULL_PHASE_SERVING; phase < LULL_PHASE_STOP; phase++)
        print(&to, "lull_server_phase{phase=\"%s\"} %d\n", lull_phase_name(phase),
              phase == current);
    return to.failed ? -ENOMEM : 0;
}
