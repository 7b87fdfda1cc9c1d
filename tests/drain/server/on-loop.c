/* The handlers in callback style. A failure to set one up drops the call, which answers INTERNAL.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "handlers.h"

typedef struct task {
    lull_call *call;
    const job *request; /* NULL if the requests are a stream */
    lull_channel *backend;
    uint32_t count; /* of messages */
    bool move_when_told;
    bool paused; /* a timer holds the task */
    bool closed;
    pthread_t thread;
    struct task *next;
} task;

/* Tasks that outlive their handler for good, or until join_reply_threads(). */
static _Atomic(task *) never_answered, with_threads;

static void push(_Atomic(task *) *list, task *t)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    t->next = *list;
    *list = t;
    pthread_mutex_unlock(&lock);
}

static task *task_new(lull_call *call, const job *request, lull_channel *backend)
{
    task *t = malloc(sizeof *t);

    if (!t)
        abort();
    *t = (task){.call = lull_call_ref(call), .request = request, .backend = backend};
    ledger_append(call);
    return t;
}

static void task_free(task *t)
{
    lull_call_unref(t->call);
    free(t);
}

static int later(task *t, uint32_t ms, lull_task_fn *then)
{
    return lull_executor_schedule(lull_call_loop(t->call), lull_ms((int32_t)ms), lull_ns(0), then,
                                  t, NULL);
}

/* ---- Unary ---- */

static void reply(task *t)
{
    const result message = make_result(t->request, 1);

    drain_v1_on_loop_unary_reply(t->call, &message);
}

static void *reply_from_thread(void *arg)
{
    task *t = arg;

    work(t->request);
    reply(t);
    lull_call_unref(t->call);
    return NULL;
}

void join_reply_threads(void)
{
    for (task *t; (t = with_threads); free(t)) {
        with_threads = t->next;
        pthread_join(t->thread, NULL);
    }
}

static void on_forwarded(lull_call *forwarded, void *arg)
{
    task *t = arg;

    pass_on(t->call, forwarded);
    task_free(t);
}

/* A cancelled timer replies too: after the drain's timeout, that must be harmless. */
static void on_work_done(void *arg, int status)
{
    const job request = DRAIN__V1__JOB__INIT;
    task *t = arg;

    if (status == 0 && t->request->gated && !gate_is_open()) {
        if (later(t, GATE_POLL_MS, on_work_done) >= 0)
            return;
    } else if (t->request->manner == DRAIN__V1__JOB__MANNER__FORWARD) {
        if (drain_v1_on_loop_unary_async(t->backend, &request,
                                         LULL_OPTIONS(lull_call_options, .parent = t->call),
                                         on_forwarded, t, NULL) >= 0)
            return;
    } else if (t->request->manner != DRAIN__V1__JOB__MANNER__DROP) {
        reply(t);
    }
    task_free(t);
}

static void unary(lull_call *call, const job *request, void *backend)
{
    task *t = task_new(call, request, backend);

    if (request->manner == DRAIN__V1__JOB__MANNER__NEVER) {
        push(&never_answered, t);
    } else if (request->manner == DRAIN__V1__JOB__MANNER__THREAD) {
        if (pthread_create(&t->thread, NULL, reply_from_thread, t) != 0)
            abort();
        push(&with_threads, t);
    } else if (request->work_ms == 0) {
        on_work_done(t, 0);
    } else if (later(t, request->work_ms, on_work_done) < 0) {
        task_free(t);
    }
}

/* ---- Streams ---- */

static void on_drain(lull_call *call, void *arg)
{
    const task *t = arg;

    if (t->move_when_told)
        lull_call_finish(call, LULL_OK, NULL);
}

static void on_closed(lull_call *call, void *arg)
{
    task *t = arg;

    (void)call;
    t->closed = true;
    if (!t->paused)
        task_free(t);
}

static void watch(lull_call *call, const job *request, lull_call_fn *ready)
{
    task *t = task_new(call, request, NULL);

    t->move_when_told = request && request->move_when_told;
    if (lull_call_watch(
            call,
            LULL_OPTIONS(lull_watcher, .ready = ready, .drain = on_drain, .closed = on_closed),
            t) < 0)
        task_free(t);
}

static void continue_upload(lull_call *call, void *arg)
{
    result message = DRAIN__V1__RESULT__INIT;
    const job *request;
    task *t = arg;
    int r;

    while ((r = drain_v1_on_loop_upload_recv_request(call, &request, LULL_NOWAIT)) > 0)
        t->count++;
    message.sequence = t->count;
    if (r == 0)
        drain_v1_on_loop_upload_reply(call, &message);
}

static void on_pause_over(void *arg, int status)
{
    task *t = arg;

    t->paused = !t->closed && status == 0 && t->request->gated && !gate_is_open() &&
                later(t, GATE_POLL_MS, on_pause_over) >= 0;
    if (t->closed)
        task_free(t);
    else if (!t->paused && status == 0)
        lull_call_wake(t->call);
}

static void continue_download(lull_call *call, void *arg)
{
    task *t = arg;

    while (!t->paused) {
        const result message = make_result(t->request, t->count + 1);

        if (drain_v1_on_loop_download_send_response(call, &message, LULL_NOWAIT) < 0)
            return;
        if (++t->count == t->request->results)
            lull_call_finish(call, LULL_OK, NULL);
        else if (t->request->work_ms > 0 || t->request->gated)
            t->paused = later(t, t->request->work_ms, on_pause_over) >= 0;
    }
}

static void continue_chat(lull_call *call, void *arg)
{
    const job *request;
    task *t = arg;
    int r = -EAGAIN;

    while (lull_call_writable(call) &&
           (r = drain_v1_on_loop_chat_recv_request(call, &request, LULL_NOWAIT)) > 0) {
        const result message = make_result(request, ++t->count);

        t->move_when_told |= request->move_when_told != 0;
        drain_v1_on_loop_chat_send_response(call, &message, LULL_NOWAIT);
    }
    if (r == 0 || (t->move_when_told && lull_call_draining(call)))
        lull_call_finish(call, LULL_OK, NULL);
}

static void upload(lull_call *call, void *backend)
{
    (void)backend;
    watch(call, NULL, continue_upload);
}

static void download(lull_call *call, const job *request, void *backend)
{
    (void)backend;
    watch(call, request, continue_download);
}

static void chat(lull_call *call, void *backend)
{
    (void)backend;
    watch(call, NULL, continue_chat);
}

const drain_v1_on_loop_handlers on_loop_handlers = {
    .unary = unary, .upload = upload, .download = download, .chat = chat};
