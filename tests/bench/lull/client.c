/* lull's client in the benchmarks. programs.py says how it is started and what it prints.
 *
 * usage: bench-client async|blocking|paced TARGET REQUEST_FILE SECONDS COUNT */
#include <inttypes.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "echo.lull.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define PACING_PERIOD_NS INT64_C(250000)

enum { MAX_REQUEST_BYTES = 4 << 20, MAX_SAMPLES = 1 << 23 };

/* After the set-up, only the loop touches this until it posts `done`. */
static struct {
    lull_executor *loop;
    lull_channel *channel;
    Bench__V1__Parcel *request;
    int64_t start, end;
    int64_t count; /* of calls in flight, or a second */
    int64_t sent, answered;
    int64_t latencies[MAX_SAMPLES];
    sem_t done;
} run;

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void require(bool condition, const char *complaint)
{
    if (!condition) {
        (void)fprintf(stderr, "bench-client: %s\n", complaint);
        _Exit(1);
    }
}

static void check(int result)
{
    if (result < 0)
        require(false, strerror(-result));
}

static void check_reply(lull_call *call)
{
    const Bench__V1__Parcel *reply = bench_v1_echo_say_response(call);

    if (!reply)
        require(false, lull_call_message(call));
    require(reply && reply->serial == run.request->serial &&
                reply->n_stops == run.request->n_stops && reply->blob.len == run.request->blob.len,
            "a reply differs from its request");
}

static void call_and_wait(void)
{
    lull_call *call;

    check(bench_v1_echo_say_wait(run.channel, run.request, NULL, &call));
    check_reply(call);
    lull_call_unref(call);
}

static void start_call(lull_call_fn *done, void *arg)
{
    run.sent++;
    check(bench_v1_echo_say_async(run.channel, run.request, NULL, done, arg, NULL));
}

static void print_latencies(void)
{
    for (int64_t i = 0; i < run.answered; i++)
        printf("%" PRId64 "\n", run.latencies[i]);
}

/* ---- As fast as it goes, with `count` calls in flight ---- */

static void call_again(lull_call *call, void *arg)
{
    check_reply(call);
    run.answered++;
    if (now(CLOCK_MONOTONIC) < run.end)
        start_call(call_again, arg);
    else if (run.answered == run.sent)
        sem_post(&run.done);
}

static void start_all(void *arg, int status)
{
    check(status);
    while (run.sent < run.count)
        start_call(call_again, arg);
}

static void run_async(void)
{
    int64_t before = now(CLOCK_PROCESS_CPUTIME_ID);

    check(lull_executor_submit(run.loop, start_all, NULL));
    sem_wait(&run.done);
    printf("%" PRId64 " %" PRId64 "\n", run.answered, now(CLOCK_PROCESS_CPUTIME_ID) - before);
}

/* ---- One call at a time ---- */

static void run_blocking(void)
{
    for (int64_t at = now(CLOCK_MONOTONIC); at < run.end && run.answered < MAX_SAMPLES;) {
        int64_t before = at;
        call_and_wait();
        at = now(CLOCK_MONOTONIC);
        run.latencies[run.answered++] = at - before;
    }
    print_latencies();
}

/* ---- `count` calls a second, whether or not the server keeps up ---- */

static int64_t calls_due(int64_t time)
{
    int64_t due = ((time < run.end ? time : run.end) - run.start) / 1000 * run.count / 1000000;
    return due < MAX_SAMPLES ? due : MAX_SAMPLES;
}

static void note_latency(lull_call *call, void *arg)
{
    int64_t *sample = arg;

    check_reply(call);
    *sample = now(CLOCK_MONOTONIC) - *sample;
    if (++run.answered == calls_due(run.end))
        sem_post(&run.done);
}

static void start_due(void *arg, int status)
{
    int64_t time = now(CLOCK_MONOTONIC);

    (void)arg;
    while (status == 0 && run.sent < calls_due(time)) {
        run.latencies[run.sent] = time;
        start_call(note_latency, &run.latencies[run.sent]);
    }
}

static void run_paced(void)
{
    lull_timer *timer;

    require(calls_due(run.end) > 0, "too short a time for one call");
    check(lull_executor_schedule(run.loop, lull_ns(0), lull_ns(PACING_PERIOD_NS), start_due, NULL,
                                 &timer));
    sem_wait(&run.done);
    lull_timer_cancel(timer);
    print_latencies();
}

/* ---- The program ---- */

static Bench__V1__Parcel *read_request(const char *path)
{
    static uint8_t bytes[MAX_REQUEST_BYTES];
    FILE *file = fopen(path, "rbe");

    require(file, "cannot open the request");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    (void)fclose(file);
    return (Bench__V1__Parcel *)protobuf_c_message_unpack(&bench__v1__parcel__descriptor, NULL,
                                                          size, bytes);
}

int main(int argc, char **argv)
{
    require(argc == 6, "usage: async|blocking|paced TARGET REQUEST_FILE SECONDS COUNT");
    const char *target = argv[2];
    run.request = read_request(argv[3]);
    run.count = strtol(argv[5], NULL, 10);
    require(run.request && run.count > 0, "a bad request or count");
    sem_init(&run.done, 0, 0);

    /* By default a channel would call only the first of several backends. */
    lull_balancing balancing = strchr(target, ',') ? LULL_ROUND_ROBIN : LULL_BALANCE_DEFAULT;
    check(lull_loop_new(&run.loop));
    check(lull_channel_new(
        &run.channel, target,
        LULL_OPTIONS(lull_channel_options, .loops = run.loop, .balancing = balancing)));
    call_and_wait();

    run.start = now(CLOCK_MONOTONIC);
    run.end = run.start + (int64_t)(strtod(argv[4], NULL) * (double)NS_PER_SECOND);
    if (strcmp(argv[1], "async") == 0)
        run_async();
    else if (strcmp(argv[1], "blocking") == 0)
        run_blocking();
    else if (strcmp(argv[1], "paced") == 0)
        run_paced();
    else
        require(false, "no such mode");

    check(lull_channel_close(run.channel, lull_forever()));
    check(lull_executor_shutdown_gracefully(run.loop, lull_ns(0), LULL_DEFAULT_SHUTDOWN_TIMEOUT));
    check(lull_future_await(lull_executor_termination(run.loop), lull_forever()));
    check(lull_executor_free(run.loop));
    protobuf_c_message_free_unpacked(&run.request->base, NULL);
    return 0;
}
