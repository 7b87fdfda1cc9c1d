/* The call object, as a server or a channel sees it.
 *
 * Any thread that holds a call changes its state under the lock and then kicks it. On the loop, the
 * pump (pump.c) brings the HTTP/2 stream into line with that state and runs the callbacks. Until a
 * call is shared with another thread, the lock is skipped. */
#pragma once

#include <lull/client.h>
#include <pthread.h>

#include "call/connection.h"
#include "call/interceptors.h"
#include "wire/frames.h"
#include "wire/metadata.h"

/* How one try of a client's call failed, while it could still be tried again. */
typedef struct {
    bool unseen; /* the server provably did not process it */
    lull_code code;
    enum { LULL__NO_PUSHBACK, LULL__PUSHBACK_WAIT, LULL__PUSHBACK_STOP } pushback;
    lull__time wait; /* from grpc-retry-pushback-ms */
} lull__attempt;

/* What a server or a channel does for its calls. Each function runs on the call's loop. */
typedef struct {
    bool is_client;
    size_t max_message_bytes;
    lull__interceptors interceptors;

    /* Server: finds the method for `path`, sets `call->method`, and returns whether it did. */
    bool (*route)(lull_call *call, const char *path, size_t size);
    /* Client: first of all, the call has reached its loop. */
    void (*adopt)(lull_call *call);
    /* The interceptors let it pass. A server runs the handler, whose request is whole. A client
     * calls lull__call_attach(), now or later. */
    void (*start)(lull_call *call);
    /* Client: the call has left its connection. True if the channel will attach it again. */
    bool (*retry)(lull_call *call, const lull__attempt *attempt);
    /* Last, once, after the user's callbacks. A server's call still has its connection. */
    void (*closed)(lull_call *call);
} lull__call_owner;

/* Who ended a call before its status could be delivered. */
typedef enum { LULL__NOT_CUT, LULL__CUT_BY_USER, LULL__CUT_BY_PEER, LULL__CUT_BY_US } lull__cut;

/* What the loop has read of the header block or the response that is coming in. */
typedef struct {
    int http_status;          /* client */
    const char *http_refusal; /* server: the :status to answer with, or NULL for 200 */
    bool is_post, is_grpc, has_code, has_trailers;
    bool is_foreign; /* gRPC, but not protobuf */
    bool has_unknown_encoding;
    lull_code code, complaint_code;
    const char *message, *complaint;
    lull__metadata meta;
    lull__attempt attempt;
} lull__incoming;

/* The first member of its owner's struct. */
struct lull_call {
    /* Fixed once the call has begun. `owner` is valid until the call closes. */
    const lull__call_owner *owner;
    lull_executor *loop;
    lull_method method;
    lull__time deadline;
    size_t max_message_bytes;
    bool is_client;
    bool is_shared;           /* set only on the loop, before another thread can see the call */
    atomic_size_t references; /* to its memory */

    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned holds, waiters;
    struct lull__sleeper *sleepers;
    bool is_queued, is_dirty; /* the pump is queued or running; and must run again */
    bool is_closing, is_closed;
    bool must_notify, must_wake; /* the waiters and the loop, on unlocking */
    _Atomic lull_code code;      /* the outcome; with `message`, set once */
    _Atomic lull__cut cut;       /* with the next two, set once */
    lull_code cut_code;
    const char *cut_message, *message;
    bool is_draining, ready_due, drain_told, is_watched, reached_handler, peer_is_lent;
    lull_watcher watcher;
    void *watcher_arg;
    lull__arena arena;
    lull__peer *peer; /* borrowed from the connection until the call is shared */
    lull_call *parent;
    lull__list children, sibling; /* `sibling` is under the parent's lock */
    struct lull__datum *data;

    lull__metadata meta_out[2], meta_in[2];
    lull_bytes details;
    bool headers_sealed, output_closed, sender_starved, skips_compression;
    lull_compression compression_out, compression_in;
    unsigned accepted_compressions;
    lull__queue outbox;
    size_t in_stream; /* the stream's unsent bytes, as the loop last saw them */

    lull__queue inbox;
    size_t unread, read_since_pump;
    bool input_closed, discards_input;
    lull_code final_code; /* client: once input is closed, the outcome when nothing is unread */
    const char *final_message;

    /* For the one thread that receives. The loop receives the one message of a direction that is
     * no stream. */
    lull__block *reading, *inflated;
    size_t reading_offset;
    lull__arena reading_arena;
    atomic_size_t held_input; /* the memory of those three, which the loop counts */
    bool was_compressed, has_single;
    const ProtobufCMessage *single;
    lull_bytes single_bytes;

    /* For the loop. */
    lull__task pump;
    lull__alarm alarm;
    lull__connection *connection;
    lull__list link; /* in the connection's calls */
    lull__h2_stream stream;
    lull__gatherer gatherer;
    lull__low_water_share low_water;
    size_t uncredited, interceptors_reached;
    size_t held; /* its part of the connection's account, and later of `orphan_of` */
    lull__budget *orphan_of;
    bool is_begun, is_started, headers_received, headers_sent, status_sent, stream_closed;
    lull__h2_ending ending;
    uint32_t reset_error;
    const char *blocked_on; /* server: what it was waiting for when it was cut */
    lull__incoming incoming;
};

/* A zeroed call at the start of `size` bytes, with one reference, the loop's. Or NULL. */
lull_call *lull__call_new(size_t size, const lull__call_owner *owner, lull_executor *loop);

/* Takes and drops a reference to the memory alone. Any thread. */
lull_call *lull__call_pin(lull_call *call);
void lull__call_unpin(lull_call *call);

/* Ends the call now with this outcome, if it has none, and drops what is queued. `message` is
 * copied. Any thread that has a reference. */
void lull__call_abort(lull_call *call, lull_code code, const char *message);

/* ---- Server ---- */

/* Notes that the handler is about to run, unless the call has its outcome or its deadline has
 * passed. Any thread that holds the call. */
bool lull__call_enter_handler(lull_call *call);

/* ---- Client ---- */

/* Makes a client's call, as lull__call_new() does, from what the user gave. At most one of
 * `request` and `bytes` is set. It takes all it needs from `options`, which lull__options_read()
 * has filled in; `wait_for_ready` is left to the channel. Errors: see lull_channel_start().
 * Any thread. To discard the call without launching it, lull__call_unpin() it. */
int lull__call_new_request(lull_call **ret, size_t size, const lull__call_owner *owner,
                           lull_executor *loop, const lull_method *method,
                           const ProtobufCMessage *request, const lull_bytes *bytes,
                           const lull_call_options *options);

/* Hands the call to its loop, where the owner's functions run, and gives `ret`, if it is not NULL,
 * a user's reference. On -ESHUTDOWN the call is gone and none of them will run. Any thread. */
int lull__call_launch(lull_call *call, lull_call *parent, lull_call **ret);

/* Sends the call on a connection that has room. `earlier_attempts` counts those that a server
 * saw. A failure ends the call. Harmless on a call that has its outcome. */
void lull__call_attach(lull_call *call, lull__connection *connection, unsigned earlier_attempts);
