/* A call: one type for both ends and all four kinds of method.
 *
 * Every function here may be called from any thread that holds the call: a handler or callback
 * while it runs, or the owner of a reference. Only one thread at a time may receive. What you pass
 * in is copied or serialised before the function returns. What you get is lent by the call, and
 * lasts as long as you hold it unless stated otherwise. */
#ifndef LULL_CALL_H
#define LULL_CALL_H

#include <lull/service.h>

LULL_BEGIN_DECLS

typedef enum {
    LULL_NOWAIT,       /* -EAGAIN rather than block */
    LULL_WAIT,         /* on a loop's thread: always -EDEADLK, even if it need not wait */
    LULL_WAIT_OR_DRAIN /* as LULL_WAIT, but -ESHUTDOWN rather than wait once it is time to move */
} lull_wait;

typedef void lull_call_fn(lull_call *call, void *arg);

/* Callbacks run one at a time on the call's loop, and never inside a lull function that you called.
 * Each may be NULL. */
typedef struct {
    size_t size;
    lull_call_fn *ready;  /* once at first, then whenever a send or a receive may make progress */
    lull_call_fn *drain;  /* at most once: the server is leaving, so end the stream when you can */
    lull_call_fn *closed; /* exactly once, last; on a client, after every response was received */
} lull_watcher;

/* Sees each call of a server or a channel, on the call's loop. Each function may be NULL. `begin`
 * runs before the handler, or before the request is sent. It may add metadata, or turn the call
 * down with lull_call_finish(). `end` runs, in reverse order, for each interceptor that was
 * reached, once the call has its outcome. A call that lull refuses, as for an unknown method, may
 * have its outcome before `begin`. */
typedef struct {
    size_t size;
    lull_call_fn *begin;
    lull_call_fn *end;
} lull_interceptor;

/* ---- Holding a call ---- */

/* Takes a reference, which keeps the call and its request, and returns `call`. Cannot fail. */
lull_call *lull_call_ref(lull_call *call);

/* Drops a reference; NULL is fine. If nobody else holds a call that has no outcome yet, a server
 * answers INTERNAL and a client cancels. Cannot fail. */
void lull_call_unref(lull_call *call);

/* On a server: copies `watcher` and holds the call until `closed` has run. A client passes its
 * watcher in lull_call_options. Errors: -EALREADY; -ECANCELED if the call is already closed. */
int lull_call_watch(lull_call *call, const lull_watcher *watcher, void *arg);

/* Asks for one more `ready` callback; several requests may share one. Cannot fail. */
void lull_call_wake(lull_call *call);

/* ---- Messages. Generated stubs wrap these in typed functions. ---- */

/* Queues one message of a stream, whole or not at all. Errors: -EAGAIN if the peer is behind;
 * -EDEADLK and -ESHUTDOWN (see lull_wait); -ECANCELED if the call has its outcome; -EPIPE if this
 * end sends no more; -EBADMSG or -EMSGSIZE if the message cannot be encoded, which is logged. */
int lull_call_send(lull_call *call, const ProtobufCMessage *message, lull_wait wait);

/* As lull_call_send(), for a message that is already encoded. */
int lull_call_send_bytes(lull_call *call, lull_bytes message, lull_wait wait);

/* If true, a sole sender's next send is not -EAGAIN. If false, `ready` will follow. Cannot fail. */
bool lull_call_writable(lull_call *call);

/* Takes the next message of a stream, lent until the next receive. Returns 1 for a message, and 0
 * only if the stream ended cleanly. Errors: -ECANCELED for any other end (see lull_call_code());
 * -EAGAIN, -EDEADLK and -ESHUTDOWN (see lull_wait). */
int lull_call_recv(lull_call *call, const ProtobufCMessageDescriptor *type,
                   const ProtobufCMessage **ret, lull_wait wait);

/* As lull_call_recv(), without decoding. */
int lull_call_recv_bytes(lull_call *call, lull_bytes *ret, lull_wait wait);

/* On a client: says that no more requests follow. Errors: -ECANCELED if the call is over. */
int lull_call_close_send(lull_call *call);

/* On a client: the one response of a unary or client-streaming call, or NULL unless it ended OK. */
const ProtobufCMessage *lull_call_response(lull_call *call);

/* As lull_call_response(), for a method of raw bytes. `data` is NULL unless the call ended OK. */
lull_bytes lull_call_response_bytes(lull_call *call);

/* ---- The outcome. The first one wins. ---- */

/* On a server: sends a last message and OK. It never waits. Errors: -ECANCELED if the call has its
 * outcome. After any other error, such as -EBADMSG, the call has been answered with a failure. */
int lull_call_reply(lull_call *call, const ProtobufCMessage *message);

/* As lull_call_reply(), for a message that is already encoded. */
int lull_call_reply_bytes(lull_call *call, lull_bytes message);

/* Ends the call with `code` and a message, which may be NULL. A server sends it after the messages
 * that are queued. A client cancels the call and keeps the code, which cannot be LULL_OK. It never
 * waits. Errors: -ECANCELED if the call has its outcome. */
int lull_call_finish(lull_call *call, lull_code code, const char *format, ...) LULL_PRINTF(3, 4);

/* Ends the call at once as LULL_CANCELLED, and drops what is queued. Cannot fail. */
void lull_call_cancel(lull_call *call);

/* Blocks until the call is over, and discards streamed messages that were not received.
 * Errors: -EDEADLK on a loop's thread. */
int lull_call_wait(lull_call *call);

/* The outcome, or LULL_PENDING. A handler sees a cancellation or a passed deadline here. */
lull_code lull_call_code(lull_call *call);

/* The text that came with the outcome, or "". Never NULL. */
const char *lull_call_message(lull_call *call);

/* ---- Metadata ---- */

typedef enum { LULL_HEADERS, LULL_TRAILERS } lull_section;

/* A key that ends in "-bin" has any bytes as its value; any other has printable ASCII. */
typedef struct {
    const char *key;
    const void *value;
    size_t size;
} lull_meta;

/* The `nth` value that the peer sent for `key`, with a NUL after it, or NULL if there is none.
 * `size` may be NULL. */
const char *lull_call_get_meta(lull_call *call, lull_section section, const char *key, size_t nth,
                               size_t *size);

/* The entry that the peer sent after `previous`, the first if that is NULL, or NULL at the end. */
const lull_meta *lull_call_next_meta(lull_call *call, lull_section section,
                                     const lull_meta *previous);

/* Adds an entry to send. A client has only headers, and adds them through lull_call_options or an
 * interceptor. Errors: -EINVAL for a reserved key or a forbidden character, which is logged;
 * -EMSGSIZE; -EALREADY if the section was sent; -ECANCELED if the call has its outcome. */
int lull_call_add_meta(lull_call *call, lull_section section, const char *key, const void *value,
                       size_t size);

/* On a server: sends the headers now, ahead of any message. Errors: -ECANCELED. */
int lull_call_send_headers(lull_call *call);

/* On a server: adds a message, such as a google.rpc.ErrorInfo, to the rich status that goes with a
 * later failure. Errors: -EBADMSG; -EMSGSIZE; -ECANCELED if the call has its outcome. */
int lull_call_add_detail(lull_call *call, const ProtobufCMessage *detail);

/* On a client: finds the `nth` detail of the rich status that has this type.
 * Errors: -ENOENT; -EBADMSG. */
int lull_call_get_detail(lull_call *call, const ProtobufCMessageDescriptor *type, size_t nth,
                         const ProtobufCMessage **ret);

/* ---- Compression ---- */

typedef enum { LULL_IDENTITY, LULL_GZIP, LULL_DEFLATE } lull_compression;

/* On a server: compresses the responses. A client uses lull_call_options. Errors: -ENOTSUP if the
 * client does not accept it; -EALREADY if the headers were sent. */
int lull_call_set_compression(lull_call *call, lull_compression compression);

/* Turns the call's compression off, or on again, for the messages that follow. Cannot fail. */
void lull_call_compress_messages(lull_call *call, bool compress);

/* Whether the message last received came compressed. Cannot fail. */
bool lull_call_was_compressed(lull_call *call);

/* ---- Facts about a call. None of these can fail. ---- */

/* "/package.Service/Method". */
const char *lull_call_method(lull_call *call);

/* The peer's address, such as "127.0.0.1:4000"; "" on a client that has not reached a server. */
const char *lull_call_peer(lull_call *call);

/* The `nth` name in the peer's verified certificate, or NULL. The names are its URI, DNS and IP
 * alternative names, in that order, or else its common name. */
const char *lull_call_peer_identity(lull_call *call, size_t nth);

/* Whether it is time to move to another server. */
bool lull_call_draining(lull_call *call);

/* The time until the deadline: lull_forever() without one, lull_no_time() once it has passed. */
lull_duration lull_call_time_left(lull_call *call);

/* The loop that runs the call's callbacks, lent by its server or channel. */
lull_executor *lull_call_loop(lull_call *call);

/* Keeps `value` with the call under `key`, which is any address of yours, so that an interceptor
 * can pass something to a handler. Both stay yours. Errors: -ENOMEM. */
int lull_call_set_data(lull_call *call, const void *key, void *value);

/* The value kept under `key` by this call or, while this call is open, by its parent; or NULL. */
void *lull_call_get_data(lull_call *call, const void *key);

/* ---- Connections ---- */

/* What is known of a connection's other end, lent for the length of a callback. */
typedef struct {
    uint64_t id; /* unique in the process */
    const char *address;
    const char *const *identities; /* see lull_call_peer_identity() */
    size_t n_identities;
} lull_peer;

/* Runs on the connection's loop: with `open` true once its handshakes are done, and then once with
 * `open` false. */
typedef void lull_connection_fn(const lull_peer *peer, bool open, void *arg);

/* The `id` of the connection that carries the call, or 0 if there is none yet. Cannot fail. */
uint64_t lull_call_connection_id(lull_call *call);

LULL_END_DECLS
#endif
