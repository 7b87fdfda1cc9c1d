/* Calls of all four kinds on one lull channel with default options: a load program, as
 * tests/drain/load.py describes them, in plaintext. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "drain.lull.h"

enum { UNARY_MS = 15, STREAM_MS = 10, STREAM_LENGTH = 8, CHAT_LENGTH = 400 };

typedef Drain__V1__Job job;
typedef Drain__V1__Result result;

/* Makes one call, and returns how many of the messages that were due did not arrive. */
typedef int caller_fn(const lull_call_options *options, lull_call **ret);

static const char *name;
static lull_channel *channel;
static atomic_uint last_id;
static atomic_bool stopping;

static void must(int r)
{
    if (r < 0)
        abort();
}

static void pause_ms(long ms)
{
    nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
}

static int unary(const lull_call_options *options, lull_call **ret)
{
    job request = DRAIN__V1__JOB__INIT;
    request.work_ms = UNARY_MS;
    must(drain_v1_on_loop_unary_wait(channel, &request, options, ret));
    return !drain_v1_on_loop_unary_response(*ret);
}

static int upload(const lull_call_options *options, lull_call **ret)
{
    const job request = DRAIN__V1__JOB__INIT;
    must(drain_v1_on_loop_upload_start(channel, options, ret));
    for (int i = 0; i < STREAM_LENGTH; i++) {
        drain_v1_on_loop_upload_send_request(*ret, &request, LULL_WAIT);
        pause_ms(STREAM_MS);
    }
    lull_call_close_send(*ret);
    lull_call_wait(*ret);
    const result *response = drain_v1_on_loop_upload_response(*ret);
    return STREAM_LENGTH - (response ? (int)response->sequence : 0);
}

static int download(const lull_call_options *options, lull_call **ret)
{
    job request = DRAIN__V1__JOB__INIT;
    const result *response;
    int missing = STREAM_LENGTH;
    request.results = STREAM_LENGTH;
    request.work_ms = STREAM_MS;
    must(drain_v1_on_loop_download_start(channel, &request, options, ret));
    while (drain_v1_on_loop_download_recv_response(*ret, &response, LULL_WAIT) > 0)
        missing--;
    return missing;
}

/* It outlasts a drain, so its server has to end it. */
static int chat(const lull_call_options *options, lull_call **ret)
{
    job request = DRAIN__V1__JOB__INIT;
    const result *response;
    request.move_when_told = true;
    must(drain_v1_on_loop_chat_start(channel, options, ret));
    for (uint32_t i = 1; i <= CHAT_LENGTH && !stopping; i++) {
        drain_v1_on_loop_chat_send_request(*ret, &request, LULL_WAIT);
        if (drain_v1_on_loop_chat_recv_response(*ret, &response, LULL_WAIT) <= 0)
            break;
        if (response->sequence != i)
            return 1;
        pause_ms(2L * STREAM_MS);
    }
    return 0;
}

static void *keep_calling(void *arg)
{
    caller_fn *const *caller = arg;
    while (!stopping) {
        char id[64];
        lull_call *call;
        int length = snprintf(id, sizeof id, "%s-%u", name, ++last_id);
        const lull_meta meta = {"lull-drill-id", id, (size_t)length};
        int missing = (*caller)(
            LULL_OPTIONS(lull_call_options, .timeout = lull_sec(60), .meta = &meta, .n_meta = 1),
            &call);
        lull_call_close_send(call);
        lull_call_wait(call);
        lull_code code = lull_call_code(call);
        fprintf(stderr, "%s %d %s\n", id, code == LULL_OK && missing ? LULL_DATA_LOSS : code,
                lull_call_message(call));
        lull_call_unref(call);
        if (code != LULL_OK)
            pause_ms(UNARY_MS);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static caller_fn *callers[] = {unary, unary, unary, unary, upload, download, chat, chat};
    enum { COUNT = sizeof callers / sizeof *callers };
    pthread_t threads[COUNT];

    if (argc != 4 || *argv[2]) {
        fputs("usage: load-client NAME '' TARGET\n", stderr);
        return 2;
    }
    name = argv[1];
    must(lull_channel_new(&channel, argv[3], NULL));
    for (size_t i = 0; i < COUNT; i++)
        must(-pthread_create(&threads[i], NULL, keep_calling, &callers[i]));
    while (getchar() != EOF)
        continue;
    stopping = true;
    for (size_t i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
    return lull_channel_close(channel, lull_forever()) < 0;
}
