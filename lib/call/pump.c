/* A call on its loop: runs the callbacks that are due, and brings the stream into line. */
#include "call/state.h"

/* A client keeps this much of a stream of requests, in case it has to send them again. */
#define MAX_REPLAY_BYTES LULL__MIB(2)
/* A reader with no more than this left to read is keeping up, so its window may grow. */
#define KEEPING_UP_BYTES LULL__KIB(512)

void lull__call_join_connection(lull_call *call, lull__connection *connection)
{
    call->connection = connection;
    lull__list_append(&connection->calls, &call->link);
    if (connection->is_draining)
        lull__call_tell_to_move(call);
}

void lull__call_leave_connection(lull_call *call)
{
    lull__connection *connection = call->connection;
    lull__room_leave(call);
    lull__list_remove(&call->link);
    lull__gather_clear(&call->gatherer);
    call->connection = NULL;
    connection->room_news = call->is_client;
    if (call->is_client || connection->state == LULL__CONNECTION_CLOSED)
        lull__connection_service_soon(connection);
}

void lull__call_tell_to_move(lull_call *call)
{
    lull__call_lock(call);
    if (!call->is_draining) {
        call->is_draining = true;
        call->must_notify |= call->waiters > 0;
        if (call->watcher.drain)
            lull__call_kick(call);
    }
    lull__call_unlock(call);
}

/* Under the lock: takes note of how much the stream has left to send. */
static void note_output(lull_call *call)
{
    lull__h2_stream *stream = &call->stream;
    call->in_stream = lull__h2_stream_unsent(stream);
    stream->wants_progress = call->in_stream >= LULL__H2_LOW_WATER;
    if (call->sender_starved && !stream->wants_progress) {
        call->sender_starved = false;
        lull__call_notify(call);
    }
    if (stream->sent.size > MAX_REPLAY_BYTES && lull__call_sends_stream(call))
        lull__request_forget_sent(call);
    lull__room_account(call);
}

void lull__call_on_progress(lull__h2_stream *stream)
{
    lull_call *call = lull__call_of(stream);
    lull__call_lock(call);
    note_output(call);
    lull__call_unlock(call);
}

void lull__call_on_closed(lull__h2_stream *stream, lull__h2_ending ending, uint32_t error)
{
    lull_call *call = lull__call_of(stream);
    call->stream_closed = true;
    call->ending = ending;
    call->reset_error = error;
    lull__call_poke(call);
}

void lull__call_reset(lull_call *call, uint32_t error)
{
    lull__h2_stream *stream = &call->stream;
    if (!stream->h2)
        return;
    lull__h2_stream_reset(stream, error);
    bool is_whole = call->is_client && stream->input_ended;
    lull__call_on_closed(stream, is_whole ? LULL__H2_ENDED : LULL__H2_RESET, error);
    lull__connection_service_soon(call->connection);
}

void lull__call_expire(lull__alarm *alarm)
{
    lull_call *call = LULL__CONTAINER(alarm, lull_call, alarm);
    if (call->status_sent || call->stream_closed)
        return;
    lull__call_lock(call);
    lull__call_cut(call, LULL__CUT_BY_PEER, LULL_DEADLINE_EXCEEDED, "the deadline passed");
    lull__call_unlock(call);
}

/* ---- The steps of the pump ---- */

static void begin(lull_call *call)
{
    const lull__call_owner *owner = call->owner;
    call->is_begun = true;
    if (call->is_client)
        owner->adopt(call);
    if (call->deadline <= lull__loop_now(call->loop))
        lull__call_expire(&call->alarm);
    else if (call->deadline != LULL__NEVER)
        lull__alarm_set(&call->alarm, call->deadline);
    if (owner->interceptors.count)
        call->interceptors_reached = lull__interceptors_begin(&owner->interceptors, call);
}

static void start(lull_call *call)
{
    bool is_ready = call->is_client || call->stream.input_ended || lull__call_receives_stream(call);
    if (!is_ready || !lull__call_is_pending(call))
        return;
    call->is_started = true;
    call->owner->start(call);
    if (call->is_client || !lull__call_is_pending(call))
        return;
    lull__call_lock(call);
    lull__call_let_go(call);
    lull__call_unlock(call);
}

static void tell_watcher(lull_call *call)
{
    lull__call_lock(call);
    lull_call_fn *ready = call->ready_due ? call->watcher.ready : NULL;
    lull_call_fn *drain = call->is_draining && !call->drain_told ? call->watcher.drain : NULL;
    void *arg = call->watcher_arg;
    call->ready_due = false;
    call->drain_told |= drain != NULL;
    lull__call_unlock(call);
    if (ready && lull__call_is_pending(call))
        ready(call, arg);
    if (drain && lull__call_is_pending(call))
        drain(call, arg);
}

/* A client is done with a stream once it has the status, or no longer wants it. */
static void check_stream(lull_call *call)
{
    if (!call->is_client) {
        if (call->stream_closed)
            lull__response_conclude(call);
        return;
    }
    if (call->stream.input_ended || call->incoming.complaint || !lull__call_is_pending(call))
        lull__call_reset(call, LULL__H2_CANCEL);
    if (call->stream_closed && call->connection)
        lull__request_conclude(call);
}

/* Moves what the holders have queued to the stream, and gives the peer the room they have made. */
static void update_stream(lull_call *call)
{
    lull__h2_stream *stream = &call->stream;
    lull__call_lock(call);
    lull__room_check_output(call);
    call->is_dirty = call->ready_due && call->watcher.ready;
    call->is_dirty |= call->is_draining && !call->drain_told && call->watcher.drain;
    bool is_pending = lull__call_is_pending(call);
    bool headers_due = call->headers_sealed || (!is_pending && call->meta_out[LULL_HEADERS].count);
    stream->ending = call->is_client ? call->output_closed : !is_pending;
    lull__queue_push_all(&stream->queue, &call->outbox);
    note_output(call);
    size_t unread = call->unread;
    call->read_since_pump = 0;
    lull__call_unlock(call);

    if (call->uncredited >= unread + LULL__CREDIT_STEP && !stream->input_ended && is_pending) {
        lull__h2_stream_credit(stream, call->uncredited - unread, unread <= KEEPING_UP_BYTES);
        call->uncredited = unread;
    }
    if (!call->is_client)
        lull__response_send(call, headers_due);
    else if (is_pending)
        lull__h2_stream_push(stream);
    else
        lull__call_reset(call, LULL__H2_CANCEL);
    lull__connection_service_soon(call->connection);
}

static void close_call(lull_call *call)
{
    const lull__call_owner *owner = call->owner;
    lull__alarm_set(&call->alarm, LULL__NEVER);
    lull__h2_stream_clear(&call->stream);
    if (call->is_shared && lull__call_cut_by(call))
        lull__call_cancel_children(call);
    lull__call_lock(call);
    call->is_closing = true;
    lull__queue_clear(&call->inbox);
    lull__call_unlock(call);

    if (call->interceptors_reached)
        lull__interceptors_end(&owner->interceptors, call->interceptors_reached, call);
    if (call->watcher.closed)
        call->watcher.closed(call, call->watcher_arg);
    lull__call_leave_parent(call);
    owner->closed(call);
    if (call->connection)
        lull__call_leave_connection(call);

    lull__call_lock(call);
    call->is_closed = true;
    call->must_notify |= call->waiters > 0;
    lull__sleeper *sleeper = call->sleepers;
    call->sleepers = NULL;
    lull__call_unlock(call);
    lull__call_unpin(call);
    for (lull__sleeper *next; sleeper; sleeper = next) {
        next = sleeper->next;
        sem_post(&sleeper->closed);
    }
}

static bool is_over(const lull_call *call)
{
    return call->is_client ? !call->connection && !lull__call_is_pending(call)
                           : call->stream_closed;
}

/* The call counts as queued for all of this, so a kick meanwhile only makes it dirty. Even a task
 * that its loop cancels runs in full: the call must still be closed. */
void lull__call_pump(lull__task *task, int status)
{
    (void)status;
    lull_call *call = LULL__CONTAINER(task, lull_call, pump);
    if (call->is_shared) {
        lull__call_lock(call);
        call->is_dirty = false;
        lull__call_unlock(call);
    }
    check_stream(call);
    if (!call->is_begun && (call->is_client || call->headers_received))
        begin(call);
    if (call->is_begun && !call->is_started)
        start(call);
    if (call->is_shared && call->is_started)
        tell_watcher(call);
    if (is_over(call)) {
        close_call(call);
        return;
    }
    if (call->stream.h2 && (call->is_client || call->headers_received || lull__call_cut_by(call)))
        update_stream(call);
    else if (!call->is_shared)
        call->is_dirty = false;
    if (call->is_shared && lull__call_cut_by(call))
        lull__call_cancel_children(call);

    lull__call_lock(call);
    bool again = call->is_queued = call->is_dirty;
    lull__call_unlock(call);
    if (again)
        lull__loop_defer(call->loop, task);
}
