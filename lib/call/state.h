/* The inside of a call, shared by the files of this folder. */
#pragma once

#include <semaphore.h>

#include "call/call.h"

/* A sender is held back while this much of its output is unsent. */
#define LULL__SEND_HIGH_WATER LULL__KIB(256)
/* The peer gets its window back in pieces of at least this size. */
#define LULL__CREDIT_STEP LULL__KIB(32)

/* A value that the user keeps with the call; or, with no key, a peer that it once lent out. */
typedef struct lull__datum {
    struct lull__datum *next;
    const void *key;
    void *value;
} lull__datum;

/* A thread in lull_call_wait(). Unlike those that wait for any change, it is woken only once. */
typedef struct lull__sleeper {
    struct lull__sleeper *next;
    sem_t closed;
} lull__sleeper;

static inline bool lull__call_is_pending(const lull_call *call)
{
    return atomic_load_explicit(&call->code, memory_order_acquire) == LULL_PENDING;
}

static inline lull__cut lull__call_cut_by(const lull_call *call)
{
    return atomic_load_explicit(&call->cut, memory_order_acquire);
}

static inline bool lull__call_sends_stream(const lull_call *call)
{
    return call->method.kind & (call->is_client ? LULL_CLIENT_STREAMING : LULL_SERVER_STREAMING);
}

static inline bool lull__call_receives_stream(const lull_call *call)
{
    return call->method.kind & (call->is_client ? LULL_SERVER_STREAMING : LULL_CLIENT_STREAMING);
}

/* ---- call.c ---- */

void lull__call_unlock_shared(lull_call *call);

static inline void lull__call_lock(lull_call *call)
{
    if (call->is_shared)
        pthread_mutex_lock(&call->lock);
}

static inline void lull__call_unlock(lull_call *call)
{
    if (call->is_shared)
        lull__call_unlock_shared(call);
}

/* Makes the call safe for other threads. Not under the lock. */
void lull__call_share(lull_call *call);

/* Under the lock: has the pump run. */
void lull__call_kick(lull_call *call);

/* The same, from outside the lock. */
void lull__call_poke(lull_call *call);

/* Under the lock: a send or a receive may now make progress. */
void lull__call_notify(lull_call *call);

/* Under the lock: gives up a hold, and ends the call if nobody is left to do so. */
void lull__call_let_go(lull_call *call);

/* -EDEADLK if `wait` could block a loop; -EINVAL if it is no lull_wait. */
int lull__call_check_wait(const lull_call *call, lull_wait wait);

/* Under the lock: waits for news, as `wait` allows. Errors: -EAGAIN, -ESHUTDOWN. */
int lull__call_await(lull_call *call, lull_wait wait);

/* ---- outcome.c. A `message` here lasts as long as the call. ---- */

/* Under the lock: a copy of `text` that lasts as long as the call. Never NULL. */
const char *lull__call_keep(lull_call *call, const char *text);

/* Under the lock: sets the outcome. False if there is one. */
bool lull__call_settle(lull_call *call, lull_code code, const char *message);

/* Under the lock: ends the call without waiting for its queued messages, even if it has an outcome.
 * Only the loop may do that to a call that has one. */
void lull__call_cut(lull_call *call, lull__cut by, lull_code code, const char *message);

/* The loop found fault with the peer's input, and reads no more of it. The first complaint wins. */
void lull__call_complain(lull_call *call, lull_code code, const char *format, ...)
    LULL_PRINTF(3, 4);

/* The status for a message that failed with this error. */
lull_code lull__call_code_for(int error);

/* ---- send.c and receive.c ---- */

/* Encodes `message` or else copies `bytes`, compresses that, and frames it. A failure is logged. */
int lull__call_frame(const lull_call *call, const ProtobufCMessage *message,
                     const lull_bytes *bytes, lull_compression compression, lull__block **ret);

/* Unpacks the framed message at `frame` into `single` and `single_bytes`. `frame` is in `reading`,
 * or that is NULL and nothing will point into it. With no `type` it is not decoded. */
int lull__call_unpack(lull_call *call, const uint8_t *frame, const ProtobufCMessageDescriptor *type,
                      lull__reason *reason);

/* Under the lock: a client's outcome comes after its last response was received. */
void lull__call_publish(lull_call *call);

/* ---- room.c. These do nothing for a client. ---- */

/* On the loop, under the lock: brings the connection's account up to date. */
void lull__room_account(lull_call *call);

/* On the loop, under the lock: cuts the call if its outbox does not fit. */
void lull__room_check_output(lull_call *call);

/* For the thread that receives: counts the message that it has unpacked, or gives -ENOBUFS; and
 * frees it afterwards, on a client too. */
int lull__room_keep_input(lull_call *call);
void lull__room_drop_input(lull_call *call);

/* When the call leaves its connection; and when it is freed, if it has become an orphan. */
void lull__room_leave(lull_call *call);
void lull__room_release(lull_call *call);

/* ---- family.c ---- */

void lull__call_join_parent(lull_call *call, lull_call *parent);
void lull__call_leave_parent(lull_call *call);
void lull__call_cancel_children(lull_call *call);

/* ---- The rest is for the loop. pump.c: ---- */

void lull__call_pump(lull__task *task, int status);
void lull__call_expire(lull__alarm *alarm);
void lull__call_join_connection(lull_call *call, lull__connection *connection);
void lull__call_leave_connection(lull_call *call);
void lull__call_tell_to_move(lull_call *call);

/* Resets the stream, if it is open, and takes it as closed. */
void lull__call_reset(lull_call *call, uint32_t error);

/* The events of its stream, in pump.c, headers.c, messages.c and response.c. */
void lull__call_on_progress(lull__h2_stream *stream);
void lull__call_on_closed(lull__h2_stream *stream, lull__h2_ending ending, uint32_t error);
void lull__call_on_header(lull__h2_stream *stream, const lull__h2_header *header, bool last);
void lull__call_on_headers_done(lull__h2_stream *stream, bool oversized, bool last);
void lull__call_on_data(lull__h2_stream *stream, lull_bytes bytes);
void lull__call_on_input_ended(lull__h2_stream *stream);
void lull__call_on_trailers_due(lull__h2_stream *stream);

static inline lull_call *lull__call_of(lull__h2_stream *stream)
{
    return LULL__CONTAINER(stream, lull_call, stream);
}

/* response.c: a server's side of the stream. */
void lull__response_send(lull_call *call, bool headers_due);
void lull__response_cut_off(lull_call *call, const char *why);
void lull__response_conclude(lull_call *call);

/* request.c: a client's stream has closed, so the call is tried again or gets its status. */
void lull__request_conclude(lull_call *call);
void lull__request_forget_sent(lull_call *call);
