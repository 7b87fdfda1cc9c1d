/* A server: set it up, run it, and let it drain.
 *
 * Set-up functions are for one thread, before the server starts; afterwards they give -EBUSY.
 * A failure to set up also logs a line that names the cause. */
#ifndef LULL_SERVER_H
#define LULL_SERVER_H

#include <lull/call.h>

LULL_BEGIN_DECLS

/* docs/options.md gives each default. */
typedef struct {
    size_t size;
    lull_executor *loops; /* borrowed; by default the server makes and stops its own */
    unsigned workers;     /* the threads of lull_server_workers() */
    size_t max_queued_calls;
    bool reuse_port; /* SO_REUSEPORT, so that a successor can listen on the same port */

    lull_duration drain_timeout;      /* the whole drain */
    lull_duration drain_withdraw;     /* the most that withdraw hooks may take */
    lull_duration drain_quiet;        /* how long no client must come back */
    lull_duration drain_min_redirect; /* the least time for which the listeners stay open */
    lull_duration drain_max_redirect; /* and the most */

    size_t max_message_bytes; /* of a request, after decompression */
    size_t max_header_bytes;
    size_t max_streams; /* on one connection */
    size_t max_connections;
    size_t max_buffered_bytes; /* of all calls together */
    lull_duration handshake_timeout;
    lull_duration write_timeout; /* for a peer that takes no bytes at all */

    lull_duration keepalive_time; /* the silence after which the server pings */
    lull_duration keepalive_timeout;
    lull_duration min_ping_interval; /* a client that keeps pinging faster is sent away */
    bool permit_ping_without_calls;
    lull_duration max_connection_idle;
    lull_duration max_connection_age;
    lull_duration max_connection_age_grace; /* then calls on an aged connection are cut off */

    lull_connection_fn *on_connection;
    void *on_connection_arg;
} lull_server_options;

/* ---- Setting up ---- */

/* Makes a server; free it with lull_server_free(). Any thread.
 * Errors: -EINVAL for a bad option or LULL_DRAIN_* variable; -EMFILE. */
int lull_server_new(lull_server **ret, const lull_server_options *options);

/* Where handlers run: on the connection's loop, where they must not block. */
#define LULL_ON_LOOP ((lull_executor *)0)

/* The pool for handlers that block, lent by the server. Any thread; cannot fail. */
lull_executor *lull_server_workers(lull_server *server);

/* Serves `service`, which must outlive the server, with a copy of `handlers`. They run on `where`,
 * which is borrowed. Use the generated *_serve(). Errors: -EEXIST. */
int lull_server_add_service(lull_server *server, const lull_service *service, const void *handlers,
                            void *arg, lull_executor *where);

/* Serves `path`, which is copied, with raw bytes, as a stream in both directions. A NULL path takes
 * every method that has no other handler. Errors: -EEXIST. */
int lull_server_add_raw(lull_server *server, const char *path, lull_call_fn *handler, void *arg,
                        lull_executor *where);

/* Runs the handler of one method that was added on another executor, which is borrowed.
 * Errors: -ENOENT. */
int lull_server_move_method(lull_server *server, const char *path, lull_executor *where);

/* Adds a copy of `interceptor` after those added before. `arg` stays yours. */
int lull_server_add_interceptor(lull_server *server, const lull_interceptor *interceptor,
                                void *arg);

/* Serves reflection, v1 and v1alpha, for all of the server's services. Errors: -EEXIST. */
int lull_server_enable_reflection(lull_server *server);

/* Binds "host:port", "[ipv6]:port", ":port" or "unix:path". Connections are taken once the server
 * starts. `tls` is NULL for plaintext; the server takes its own reference. Returns the port, which
 * is 0 for a Unix socket. Errors: -EINVAL, -EADDRINUSE, -EADDRNOTAVAIL, -EACCES. */
int lull_server_listen(lull_server *server, const char *address, lull_tls *tls);

/* As lull_server_listen(), for a bound socket, which the server owns on success.
 * Errors: -EBADF, -ENOTSOCK. */
int lull_server_listen_fd(lull_server *server, int fd, lull_tls *tls);

typedef enum {
    LULL_HOOK_ANNOUNCE, /* the server is serving */
    LULL_HOOK_WITHDRAW, /* the drain has begun; no GOAWAY is sent until the hook or its budget ends
                         */
    LULL_HOOK_DRAINED   /* the last call is over */
} lull_hook;

/* Runs on a thread of its own and may block. The server goes on without it after `budget`.
 * A negative errno is logged. */
typedef int lull_hook_fn(void *arg, lull_duration budget);

/* Adds a hook. Hooks of one kind run side by side. `arg` stays yours. */
int lull_server_add_hook(lull_server *server, lull_hook when, lull_hook_fn *hook, void *arg);

/* ---- Running. These may be called from any thread. ---- */

/* Starts the server, waits for SIGTERM or SIGINT, drains, and returns 0 if no call was cut off.
 * SIGINT skips the redirect phase, and a second one ends the drain now. After a drain that a signal
 * began, SIGTERM stays harmless. Errors: -ECONNABORTED if calls were aborted; -EBUSY if another
 * server is in this function; -EDEADLK on a loop's thread; those of lull_server_start(). */
int lull_server_run(lull_server *server);

/* Starts to serve, without blocking or touching signals.
 * Errors: -EALREADY; -EDESTADDRREQ without a listener; -EADDRINUSE; -EAGAIN without threads. */
int lull_server_start(lull_server *server);

/* Starts the drain, and does not block. A zero `timeout` means the server's own. A later call can
 * only bring the end closer. Errors: -ENOTCONN if the server was not started. */
int lull_server_drain(lull_server *server, lull_duration timeout);

/* The future that completes when the drain is over, lent by the server. Cannot fail. */
lull_future *lull_server_termination(lull_server *server);

/* Sets what health checks say of `service`, which is copied; "" is the whole server. Every service
 * starts as serving, and none is serving during a drain. Errors: -ENOMEM. */
int lull_server_set_health(lull_server *server, const char *service, bool serving);

typedef enum {
    LULL_PHASE_NEW,
    LULL_PHASE_SERVING,
    LULL_PHASE_WITHDRAW,
    LULL_PHASE_REDIRECT,
    LULL_PHASE_STOP_LISTENING,
    LULL_PHASE_FINISH,
    LULL_PHASE_STOP,
    LULL_PHASE_TERMINATED
} lull_phase;

/* The server's phase. Cannot fail. */
lull_phase lull_server_phase(lull_server *server);

/* The phase's name, such as "redirect", as a static string. Never NULL. */
const char *lull_phase_name(lull_phase phase);

/* What became of the calls that were open during the drain. */
typedef struct {
    size_t size;               /* set this before you ask */
    uint64_t completed;        /* their status was written out */
    uint64_t rejected;         /* came after the final GOAWAY: they never ran, and clients retry */
    uint64_t cancelled;        /* the client gave up, or went away */
    uint64_t aborted;          /* cut off by the server: the loss */
    uint64_t handlers_running; /* handlers that have not returned */
    lull_duration phase_time[LULL_PHASE_TERMINATED];
} lull_drain_report;

/* Fills in your `report`, which is final once the server has terminated. Cannot fail. */
void lull_server_report(lull_server *server, lull_drain_report *report);

/* Frees a server that has terminated or was never started; NULL is fine.
 * Errors: -EBUSY while it serves, or while a handler or hook of yours still runs. */
int lull_server_free(lull_server *server);

LULL_END_DECLS
#endif
