/* How a call ends. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call/state.h"

const char *lull__call_keep(lull_call *call, const char *text)
{
    const char *copy = text && *text ? lull__arena_copy(&call->arena, text, strlen(text)) : NULL;
    return copy ? copy : "";
}

bool lull__call_settle(lull_call *call, lull_code code, const char *message)
{
    if (!lull__call_is_pending(call))
        return false;
    call->message = message;
    atomic_store_explicit(&call->code, code, memory_order_release);
    if (call->waiters)
        call->must_notify = true;
    lull__call_kick(call);
    return true;
}

void lull__call_cut(lull_call *call, lull__cut by, lull_code code, const char *message)
{
    if (lull__call_cut_by(call))
        return;
    call->cut_code = code;
    call->cut_message = message;
    atomic_store_explicit(&call->cut, by, memory_order_release);
    lull__queue_clear(&call->outbox);
    lull__call_settle(call, code, message);
    lull__call_kick(call);
}

/* A client has nobody to tell of its outcome, so any that it sets by itself cuts the stream. */
static int end(lull_call *call, bool at_once, lull_code code, const char *message)
{
    lull__call_lock(call);
    bool is_pending = lull__call_is_pending(call);
    if (is_pending && (at_once || call->is_client))
        lull__call_cut(call, LULL__CUT_BY_USER, code, lull__call_keep(call, message));
    else if (is_pending)
        lull__call_settle(call, code, lull__call_keep(call, message));
    lull__call_unlock(call);
    return is_pending ? 0 : -ECANCELED;
}

void lull__call_abort(lull_call *call, lull_code code, const char *message)
{
    end(call, true, code, message);
}

void lull_call_cancel(lull_call *call)
{
    if (call)
        lull__call_abort(call, LULL_CANCELLED, "the call was cancelled");
}

int lull_call_finish(lull_call *call, lull_code code, const char *format, ...)
{
    if (!call || code < LULL_OK || code >= LULL_CODE_COUNT || (call->is_client && code == LULL_OK))
        return -EINVAL;
    if (code == LULL_OK && !lull__call_sends_stream(call)) {
        int r = end(call, false, LULL_INTERNAL, "the handler finished without a response");
        return r < 0 ? r : -EINVAL;
    }

    char *message = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (format && vasprintf(&message, format, arguments) < 0)
        message = NULL; /* the code matters more than the text */
    va_end(arguments);
    int r = end(call, false, code, message);
    free(message);
    return r;
}

void lull__call_complain(lull_call *call, lull_code code, const char *format, ...)
{
    if (call->incoming.complaint)
        return;
    char text[2 * sizeof(lull__reason)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    lull__gather_clear(&call->gatherer);
    lull__call_lock(call);
    call->incoming.complaint_code = code;
    call->incoming.complaint = lull__call_keep(call, text);
    if (!call->is_client)
        lull__call_settle(call, code, call->incoming.complaint);
    lull__call_kick(call);
    lull__call_unlock(call);
}

lull_code lull__call_code_for(int error)
{
    return error == -ENOMEM || error == -EMSGSIZE ? LULL_RESOURCE_EXHAUSTED : LULL_INTERNAL;
}

bool lull__call_enter_handler(lull_call *call)
{
    bool is_late = call->deadline != LULL__NEVER && lull__now() >= call->deadline;
    lull__call_lock(call);
    if (is_late && lull__call_is_pending(call))
        lull__call_cut(call, LULL__CUT_BY_PEER, LULL_DEADLINE_EXCEEDED,
                       "the deadline passed before the handler could run");
    bool reached = call->reached_handler = lull__call_is_pending(call);
    lull__call_unlock(call);
    return reached;
}

int lull_call_wait(lull_call *call)
{
    int r = call ? lull__call_check_wait(call, LULL_WAIT) : -EINVAL;
    if (r < 0)
        return r;
    lull__call_lock(call);
    if (lull__call_receives_stream(call) && !call->discards_input) {
        call->discards_input = true;
        call->unread = 0;
        lull__queue_clear(&call->inbox);
        lull__call_publish(call);
        lull__call_kick(call);
    }
    lull__sleeper self = {.next = call->sleepers};
    sem_init(&self.closed, 0, call->is_closed);
    if (!call->is_closed)
        call->sleepers = &self;
    lull__call_unlock(call);
    while (sem_wait(&self.closed) < 0)
        continue; /* a signal */
    sem_destroy(&self.closed);
    return 0;
}

lull_code lull_call_code(lull_call *call)
{
    return call ? atomic_load_explicit(&call->code, memory_order_acquire) : LULL_INVALID_ARGUMENT;
}

const char *lull_call_message(lull_call *call)
{
    return !call || lull__call_is_pending(call) ? "" : call->message;
}
