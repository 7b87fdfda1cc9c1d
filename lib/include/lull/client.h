/* A channel to a service, and the calls made on it. Every function may be called from any thread.
 */
#ifndef LULL_CLIENT_H
#define LULL_CLIENT_H

#include <lull/call.h>

LULL_BEGIN_DECLS

typedef enum { LULL_BALANCE_DEFAULT, LULL_PICK_FIRST, LULL_ROUND_ROBIN } lull_balancing;

/* docs/client.md gives each default. Strings and arrays are copied. */
typedef struct {
    size_t size;
    lull_executor *loops; /* borrowed; the channel lives on one of them, by default on its own */
    lull_tls *tls;        /* NULL for plaintext; the channel takes its own reference */
    const char *authority;
    lull_balancing balancing;
    /* How often a call that provably never ran is sent again. By default: until its deadline. */
    unsigned max_transparent_retries;

    size_t max_message_bytes; /* of a response, after decompression */
    size_t max_header_bytes;
    lull_duration connect_timeout;
    lull_duration keepalive_time; /* the silence after which the client pings */
    lull_duration keepalive_timeout;
    bool keepalive_without_calls;
    lull_duration reconnect_backoff; /* after an address's first failure; it grows from there */
    lull_duration max_reconnect_backoff;

    /* Calls only servers that report this service, or with "" themselves, as SERVING. */
    const char *health_service;

    /* Each failure that a retry policy covers costs a token, and each success earns `ratio` of
     * one. Policies retry only while more than half of the tokens are left. */
    unsigned retry_tokens;
    double retry_token_ratio;

    lull_connection_fn *on_connection;
    void *on_connection_arg;
} lull_channel_options;

typedef struct {
    size_t size;
    lull_duration timeout;
    lull_call
        *parent; /* a call being served, whose deadline and cancellation pass on to this one */
    const lull_meta *meta;
    size_t n_meta;
    lull_compression compression;
    bool wait_for_ready;         /* wait for a server, rather than fail while none is reachable */
    const lull_watcher *watcher; /* copied; holds the call until its `closed` has run */
    void *watcher_arg;
} lull_call_options;

#define LULL_CODE_BIT(code) (UINT32_C(1) << (code))

/* Lets calls that a server may have run be made again, as in gRFC A6. */
typedef struct {
    size_t size;
    const char *methods;   /* "/package.Service/Method", "/package.Service/", or NULL for all */
    uint32_t codes;        /* the outcomes to retry: LULL_CODE_BIT(LULL_ABORTED) | ... */
    unsigned max_attempts; /* the first one included; 1 exempts methods from a wider policy */
    lull_duration initial_backoff, max_backoff;
    double backoff_multiplier;
} lull_retry_policy;

/* Makes a channel, which connects when it is first used. Close it with lull_channel_close().
 * Errors: -EINVAL for a bad target or option, which is logged; -EMFILE. */
int lull_channel_new(lull_channel **ret, const char *target, const lull_channel_options *options);

/* Adds a copy of `interceptor` after those added before. `arg` stays yours.
 * Errors: -EBUSY after the channel's first call. */
int lull_channel_add_interceptor(lull_channel *channel, const lull_interceptor *interceptor,
                                 void *arg);

/* Adds a copy of `policy`. The one that names a method most exactly applies to it.
 * Errors: -EINVAL, which is logged; -EEXIST if `methods` has one; -EBUSY after the first call. */
int lull_channel_add_retry_policy(lull_channel *channel, const lull_retry_policy *policy);

/* Blocks while the open calls finish, cancels those left after `timeout`, and frees the channel.
 * Meanwhile only its calls' callbacks may use it. References to its calls stay valid. NULL is fine.
 * Errors: -ETIMEDOUT if calls were cancelled, and the channel is freed all the same; -EDEADLK on a
 * loop's thread, and it is not. */
int lull_channel_close(lull_channel *channel, lull_duration timeout);

/* ---- Calls. Generated stubs wrap these in typed functions. ---- */

/* Starts a call of any kind, and does not block. `request` is NULL if the requests are a stream.
 * `ret` gets a reference, and may be NULL if there is a watcher. Whatever goes wrong from then on
 * is the call's outcome. Errors: -EBADMSG or -EMSGSIZE if the request cannot be encoded; -EINVAL
 * for bad metadata; -ESHUTDOWN if the channel is closing. */
int lull_channel_start(lull_channel *channel, const lull_method *method,
                       const ProtobufCMessage *request, const lull_call_options *options,
                       lull_call **ret);

/* As lull_channel_start(), for a request that is already encoded. `method` is copied. */
int lull_channel_start_bytes(lull_channel *channel, const lull_method *method,
                             const lull_bytes *request, const lull_call_options *options,
                             lull_call **ret);

/* As lull_channel_start(), for a unary call, with `done` as its watcher's `closed`. */
int lull_channel_call_async(lull_channel *channel, const lull_method *method,
                            const ProtobufCMessage *request, const lull_call_options *options,
                            lull_call_fn *done, void *arg, lull_call **ret);

/* Makes a unary call and blocks until it is over. On 0, whatever the outcome, `ret` gets a
 * reference: see lull_call_code(). Errors: -EDEADLK on a loop's thread; those of
 * lull_channel_start(). */
int lull_channel_call_wait(lull_channel *channel, const lull_method *method,
                           const ProtobufCMessage *request, const lull_call_options *options,
                           lull_call **ret);

LULL_END_DECLS
#endif
