/* The handlers that block. */
#include <errno.h>

#include "handlers.h"

static void forward(lull_call *call, lull_channel *backend)
{
    const job request = DRAIN__V1__JOB__INIT;
    lull_call *forwarded = NULL;

    if (drain_v1_on_loop_unary_wait(
            backend, &request, LULL_OPTIONS(lull_call_options, .parent = call), &forwarded) >= 0)
        pass_on(call, forwarded);
    lull_call_unref(forwarded);
}

static void unary(lull_call *call, const job *request, void *backend)
{
    const result reply = make_result(request, 1);

    ledger_append(call);
    work(request);
    if (request->manner == DRAIN__V1__JOB__MANNER__FORWARD)
        forward(call, backend);
    else if (request->manner != DRAIN__V1__JOB__MANNER__DROP)
        drain_v1_on_worker_unary_reply(call, &reply);
}

static void upload(lull_call *call, void *backend)
{
    result reply = DRAIN__V1__RESULT__INIT;
    const job *request;
    int r;

    (void)backend;
    ledger_append(call);
    while ((r = drain_v1_on_worker_upload_recv_request(call, &request, LULL_WAIT)) > 0)
        reply.sequence++;
    if (r == 0)
        drain_v1_on_worker_upload_reply(call, &reply);
}

static void download(lull_call *call, const job *request, void *backend)
{
    lull_wait wait = request->move_when_told ? LULL_WAIT_OR_DRAIN : LULL_WAIT;
    int r = 0;

    (void)backend;
    ledger_append(call);
    for (uint32_t sent = 0; r >= 0 && (request->results == 0 || sent < request->results); sent++) {
        const result reply = make_result(request, sent + 1);

        if (sent > 0)
            work(request);
        if (request->move_when_told && lull_call_draining(call))
            break;
        r = drain_v1_on_worker_download_send_response(call, &reply, wait);
    }
    if (r >= 0 || r == -ESHUTDOWN)
        lull_call_finish(call, LULL_OK, NULL);
}

static void chat(lull_call *call, void *backend)
{
    lull_wait wait = LULL_WAIT;
    uint32_t sent = 0;
    const job *request;
    int r;

    (void)backend;
    ledger_append(call);
    while ((r = drain_v1_on_worker_chat_recv_request(call, &request, wait)) > 0) {
        const result reply = make_result(request, ++sent);

        if (request->move_when_told)
            wait = LULL_WAIT_OR_DRAIN;
        if (drain_v1_on_worker_chat_send_response(call, &reply, LULL_WAIT) < 0)
            return;
    }
    if (r == 0 || r == -ESHUTDOWN)
        lull_call_finish(call, LULL_OK, NULL);
}

const drain_v1_on_worker_handlers on_worker_handlers = {
    .unary = unary, .upload = upload, .download = download, .chat = chat};
