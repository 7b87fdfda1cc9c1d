/* The server that the drain's tests run against. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "handlers.h"

#define MAX_ADDRESSES 4

static const char usage[] =
    "usage: drain-server [OPTION]...\n"
    "  --listen ADDRESS         instead of 127.0.0.1:$PORT; may be repeated\n"
    "  --certificate FILE, --key FILE\n"
    "  --handoff PATH, --admin ADDRESS, --register URL\n"
    "  --backend TARGET         where FORWARD jobs go\n"
    "  --workers N, --reuse-port, --max-connections N\n"
    "  --one-loop               serve on a loop that the program makes\n"
    "  --max-message BYTES, --max-headers BYTES, --max-buffered BYTES\n"
    "  --max-streams N, --max-queued N, --write-timeout MS\n"
    "  --max-age MS, --max-age-grace MS, --max-idle MS, --handshake-timeout MS\n"
    "  --gated-withdraw         a withdraw hook that blocks until standard input ends\n"
    "  --wait-for-handlers      after the drain, let late handlers end before exiting\n";

static const struct option flags[] = {
    {"listen", required_argument, NULL, 'l'},
    {"certificate", required_argument, NULL, 'c'},
    {"key", required_argument, NULL, 'k'},
    {"handoff", required_argument, NULL, 'o'},
    {"admin", required_argument, NULL, 'm'},
    {"register", required_argument, NULL, 'R'},
    {"backend", required_argument, NULL, 'b'},
    {"workers", required_argument, NULL, 'w'},
    {"reuse-port", no_argument, NULL, 'r'},
    {"max-connections", required_argument, NULL, 'n'},
    {"one-loop", no_argument, NULL, '1'},
    {"max-message", required_argument, NULL, 'M'},
    {"max-headers", required_argument, NULL, 'E'},
    {"max-buffered", required_argument, NULL, 'B'},
    {"max-streams", required_argument, NULL, 'S'},
    {"max-queued", required_argument, NULL, 'Q'},
    {"write-timeout", required_argument, NULL, 'T'},
    {"max-age", required_argument, NULL, 'a'},
    {"max-age-grace", required_argument, NULL, 'g'},
    {"max-idle", required_argument, NULL, 'i'},
    {"handshake-timeout", required_argument, NULL, 't'},
    {"gated-withdraw", no_argument, NULL, 'W'},
    {"wait-for-handlers", no_argument, NULL, 'H'},
    {0},
};

typedef struct {
    lull_server_options server;
    lull_tls_options tls;
    const char *addresses[MAX_ADDRESSES];
    size_t n_addresses;
    const char *backend, *handoff, *admin, *registry;
    bool one_loop, gated_withdraw, wait_for_handlers;
} settings;

static int32_t number(void)
{
    return (int32_t)strtol(optarg, NULL, 10);
}

static bool take_flag(settings *s, int flag)
{
    switch (flag) {
    case 'l':
        if (s->n_addresses == MAX_ADDRESSES)
            return false;
        s->addresses[s->n_addresses++] = optarg;
        break;
    /* clang-format off */
    case 'c': s->tls.certificate_file = optarg; break;
    case 'k': s->tls.key_file = optarg; break;
    case 'o': s->handoff = optarg; break;
    case 'm': s->admin = optarg; break;
    case 'R': s->registry = optarg; break;
    case 'b': s->backend = optarg; break;
    case 'w': s->server.workers = (unsigned)number(); break;
    case 'r': s->server.reuse_port = true; break;
    case 'n': s->server.max_connections = (size_t)number(); break;
    case '1': s->one_loop = true; break;
    case 'M': s->server.max_message_bytes = (size_t)number(); break;
    case 'E': s->server.max_header_bytes = (size_t)number(); break;
    case 'B': s->server.max_buffered_bytes = (size_t)number(); break;
    case 'S': s->server.max_streams = (size_t)number(); break;
    case 'Q': s->server.max_queued_calls = (size_t)number(); break;
    case 'T': s->server.write_timeout = lull_ms(number()); break;
    case 'a': s->server.max_connection_age = lull_ms(number()); break;
    case 'g': s->server.max_connection_age_grace = lull_ms(number()); break;
    case 'i': s->server.max_connection_idle = lull_ms(number()); break;
    case 't': s->server.handshake_timeout = lull_ms(number()); break;
    case 'W': s->gated_withdraw = true; break;
    case 'H': s->wait_for_handlers = true; break;
    /* clang-format on */
    default:
        return false;
    }
    return true;
}

static int withdraw_at_gate(void *arg, lull_duration budget)
{
    job gated = DRAIN__V1__JOB__INIT;

    (void)arg;
    (void)budget;
    gated.gated = true;
    work(&gated);
    return 0;
}

static int listen_on_all(lull_server *server, const settings *s)
{
    lull_tls *tls = NULL;
    char address[64];
    int r = s->tls.certificate_file ? lull_tls_new_server(&tls, &s->tls) : 0;

    if (r >= 0 && s->n_addresses == 0) {
        const char *port = getenv("PORT");

        (void)snprintf(address, sizeof address, "127.0.0.1:%s", port ? port : "0");
        r = lull_server_listen(server, address, tls);
    }
    for (size_t i = 0; r >= 0 && i < s->n_addresses; i++)
        r = lull_server_listen(server, s->addresses[i], tls);
    lull_tls_unref(tls);
    return r;
}

static int set_up(lull_server *server, lull_channel *backend, const settings *s)
{
    const char *ledger = getenv("LEDGER_FILE");
    int r = ledger_open(ledger ? ledger : "/dev/null");

    if (r >= 0)
        r = drain_v1_on_loop_serve(server, &on_loop_handlers, backend, LULL_ON_LOOP);
    if (r >= 0)
        r = drain_v1_on_worker_serve(server, &on_worker_handlers, backend,
                                     lull_server_workers(server));
    if (r >= 0 && s->gated_withdraw)
        r = lull_server_add_hook(server, LULL_HOOK_WITHDRAW, withdraw_at_gate, NULL);
    if (r >= 0 && s->handoff)
        r = lull_server_use_handoff(server, s->handoff);
    if (r >= 0 && s->admin)
        r = lull_server_listen_admin(server, s->admin);
    if (r >= 0)
        r = listen_on_all(server, s);
    return r < 0 || !s->registry ? r : lull_server_register(server, s->registry, NULL);
}

static void stop_loop(lull_executor *loop)
{
    lull_executor_shutdown_gracefully(loop, lull_ns(0), LULL_DEFAULT_SHUTDOWN_TIMEOUT);
    lull_future_await(lull_executor_termination(loop), lull_forever());
    lull_executor_free(loop);
}

int main(int argc, char **argv)
{
    /* Static, so that a server which a stuck handler keeps is not taken for a leak. */
    static lull_server *server;
    settings s = {.server.size = sizeof s.server, .tls.size = sizeof s.tls};
    lull_channel *backend = NULL;

    for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) >= 0;) {
        if (!take_flag(&s, flag)) {
            (void)fputs(usage, stderr);
            return 2;
        }
    }

    int r = s.backend ? lull_channel_new(&backend, s.backend, NULL) : 0;
    if (r >= 0 && s.one_loop)
        r = lull_loop_new(&s.server.loops);
    if (r >= 0)
        r = lull_server_new(&server, &s.server);
    if (r >= 0)
        r = set_up(server, backend, &s);
    if (r >= 0)
        r = lull_server_run(server);

    while (lull_server_free(server) == -EBUSY) {
        if (!s.wait_for_handlers) {
            (void)fputs("drain-server: leaving a handler or hook behind\n", stderr);
            return r < 0;
        }
        sleep_ms(GATE_POLL_MS);
    }
    server = NULL;
    (void)fputs("drain-server: freed\n", stderr);
    join_reply_threads();
    lull_channel_close(backend, lull_forever());
    if (s.server.loops)
        stop_loop(s.server.loops);
    return r < 0;
}
