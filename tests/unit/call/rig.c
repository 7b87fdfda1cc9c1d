/* A server and a channel in one process. */
#include "tests/unit/call/rig.h"

#include <pthread.h>
#include <stdio.h>

enum { MAX_CALLS = 1024 };

lull_server *server;
lull_channel *channel;
char server_address[32];

static struct {
    pthread_mutex_t lock;
    sem_t waiting;
    size_t in, out;
    struct {
        lull_call *call;
        const Calls__Note *request;
    } calls[MAX_CALLS];
} desk = {.lock = PTHREAD_MUTEX_INITIALIZER};

static lull_call *kept[2 * MAX_CALLS];
static size_t n_kept;

static void hand_over_request(lull_call *call, const Calls__Note *request, void *arg)
{
    (void)arg;
    pthread_mutex_lock(&desk.lock);
    desk.calls[desk.in % MAX_CALLS].call = lull_call_ref(call);
    desk.calls[desk.in++ % MAX_CALLS].request = request;
    pthread_mutex_unlock(&desk.lock);
    sem_post(&desk.waiting);
}

void hand_over(lull_call *call, void *arg)
{
    hand_over_request(call, NULL, arg);
}

void rig_make(const lull_server_options *options)
{
    static const calls_calls_handlers handlers = {hand_over_request, hand_over, hand_over_request,
                                                  hand_over};
    sem_init(&desk.waiting, 0, 0);
    lull_server_options settings =
        options ? *options : (lull_server_options){.size = sizeof settings};
    settings.drain_quiet = lull_ms(1);
    ASSERT_OK(lull_server_new(&server, &settings));
    ASSERT_OK(calls_calls_serve(server, &handlers, NULL, LULL_ON_LOOP));
}

void rig_start(lull_tls *tls, const lull_channel_options *options)
{
    int port = lull_server_listen(server, "127.0.0.1:0", tls);
    ck_assert_int_gt(port, 0);
    snprintf(server_address, sizeof server_address, "127.0.0.1:%d", port);
    ASSERT_OK(lull_server_start(server));
    ASSERT_OK(lull_channel_new(&channel, server_address, options));
}

void rig_up(void)
{
    rig_make(NULL);
    rig_start(NULL, NULL);
}

static void release_all(void)
{
    while (unanswered() > 0)
        answer();
    while (n_kept > 0)
        lull_call_unref(kept[--n_kept]);
}

void rig_down(void)
{
    release_all();
    ASSERT_OK(lull_channel_close(channel, lull_sec(30)));
    ASSERT_OK(lull_server_drain(server, lull_sec(30)));
    ASSERT_OK(lull_future_await(lull_server_termination(server), lull_forever()));
    release_all();
    lull_drain_report report = {.size = sizeof report};
    lull_server_report(server, &report);
    ck_assert_uint_eq(report.aborted, 0);
    ASSERT_OK(lull_server_free(server));
}

lull_call *keep(lull_call *call)
{
    ck_assert_uint_lt(n_kept, LULL__COUNT(kept));
    return kept[n_kept++] = call;
}

void drop(lull_call *call)
{
    size_t place = 0;
    while (place < n_kept && kept[place] != call)
        place++;
    ck_assert_uint_lt(place, n_kept);
    kept[place] = kept[--n_kept];
    lull_call_unref(call);
}

lull_call *dial_with(lull_method_kind kind, const ProtobufCMessage *request,
                     const lull_call_options *options)
{
    lull_call *call;
    ASSERT_OK(lull_channel_start(channel, &calls_calls_methods[kind], request, options, &call));
    return keep(call);
}

lull_call *dial(lull_method_kind kind, const lull_call_options *options)
{
    return dial_with(kind, kind & LULL_CLIENT_STREAMING ? NULL : note(0, 0), options);
}

lull_call *answer(void)
{
    ASSERT_OK(sem_wait(&desk.waiting));
    return keep(desk.calls[desk.out++ % MAX_CALLS].call);
}

const Calls__Note *request(void)
{
    return desk.calls[(desk.out - 1) % MAX_CALLS].request;
}

int unanswered(void)
{
    int count;
    sem_getvalue(&desk.waiting, &count);
    return count;
}

const ProtobufCMessage *note(uint32_t number, size_t size)
{
    static uint8_t zeros[LULL__MIB(16)];
    static _Thread_local Calls__Note lent;
    lent = (Calls__Note)CALLS__NOTE__INIT;
    lent.number = number;
    lent.data = (ProtobufCBinaryData){size, zeros};
    return &lent.base;
}

void expect_note(lull_call *call, uint32_t number, size_t size)
{
    const Calls__Note *got = NULL;
    int r = calls_calls_chat_recv_request(call, &got, LULL_WAIT);
    /* Check writes to a file for each assertion that passes, which long streams cannot afford. */
    if (r != 1)
        ck_abort_msg("note %u: got %d: %s", number, r, lull_call_message(call));
    if (got->number != number || got->data.len != size)
        ck_abort_msg("note %u: got %u, of %zu bytes", number, got->number, got->data.len);
}

int receive(lull_call *call, lull_wait wait)
{
    const Calls__Note *got = NULL;
    return calls_calls_chat_recv_request(call, &got, wait);
}

void succeed(lull_call *served, lull_method_kind kind)
{
    ASSERT_OK(kind & LULL_SERVER_STREAMING ? lull_call_finish(served, LULL_OK, NULL)
                                           : lull_call_reply(served, note(0, 0)));
}

void round_trip(void)
{
    lull_call *call = dial(LULL_UNARY, NULL), *served = answer();
    succeed(served, LULL_UNARY);
    ASSERT_OUTCOME(call, LULL_OK, "");
    drop(call);
    drop(served);
}

uint32_t fill(lull_call *call, uint32_t first, size_t size)
{
    uint32_t next = first;
    for (int quiet = 0; quiet < 4;) {
        int r = lull_call_send(call, note(next, size), LULL_NOWAIT);
        if (r == 0) {
            quiet = 0;
            ck_assert_uint_lt((++next - first) * size, LULL__MIB(32));
        } else {
            ck_assert_int_eq(r, -EAGAIN);
            round_trip();
            quiet++;
        }
    }
    return next;
}

typedef struct {
    lull_call *call;
    lull_call_fn *function;
    void *arg;
    sem_t done;
} errand;

static void run_errand(void *arg, int status)
{
    errand *self = arg;
    ASSERT_OK(status);
    self->function(self->call, self->arg);
    sem_post(&self->done);
}

void on_loop(lull_call *call, lull_call_fn *function, void *arg)
{
    errand task = {.call = call, .function = function, .arg = arg};
    sem_init(&task.done, 0, 0);
    ASSERT_OK(lull_executor_submit(lull_call_loop(call), run_errand, &task));
    sem_wait(&task.done);
}

void post(lull_call *call, void *arg)
{
    (void)call;
    sem_post(arg);
}
