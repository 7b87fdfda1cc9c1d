#include <errno.h>
#include <fcntl.h>
#include <lull/lull.h>
#include <stdatomic.h>
#include <unistd.h>

#include "net/socket.h"
#include "tests/unit/net/link.h"

/* A server that has fetched `fetched` sockets and listens on `address`, but has not started. */
static lull_server *prepare(const char *address, int fetched)
{
    lull_server *server = NULL;
    const lull_server_options *options = LULL_OPTIONS(
        lull_server_options, .drain_min_redirect = lull_ms(200), .drain_quiet = lull_ms(1));
    ck_assert_int_eq(lull_server_new(&server, options), 0);
    ck_assert_int_eq(lull_server_use_handoff(server, "handoff"), fetched);
    ck_assert_int_eq(lull_server_listen(server, address, NULL), 0);
    return server;
}

static int set_flag(void *flag, lull_duration budget)
{
    (void)budget;
    *(atomic_bool *)flag = true;
    return 0;
}

/* A server takes over the handoff path on a thread of its own, before its announce hooks run. */
static void launch(lull_server *server)
{
    static atomic_bool announced;
    announced = false;
    ck_assert_int_eq(lull_server_add_hook(server, LULL_HOOK_ANNOUNCE, set_flag, &announced), 0);
    ck_assert_int_eq(lull_server_start(server), 0);
    while (!announced)
        usleep(1000);
}

static lull_server *start(const char *address, int fetched)
{
    lull_server *server = prepare(address, fetched);
    launch(server);
    return server;
}

/* Waits for the server's end, and returns whether its drain had a redirect phase. */
static bool finish(lull_server *server)
{
    ck_assert_int_eq(lull_future_await(lull_server_termination(server), lull_forever()), 0);
    lull_drain_report report = {.size = sizeof report};
    lull_server_report(server, &report);
    ck_assert_int_eq(lull_server_free(server), 0);
    return report.phase_time[LULL_PHASE_REDIRECT].ns >= lull_ms(100).ns;
}

static void assert_serves_and_stop(lull_server *server, const char *address)
{
    ck_assert_int_eq(lull_server_phase(server), LULL_PHASE_SERVING);
    lull__address target = address_of(address);
    int fd = lull__socket_connect(&target);
    ck_assert_int_ge(fd, 0);
    lull_server_stats stats = {.size = sizeof stats};
    for (; stats.connections_accepted == 0; usleep(1000))
        lull_server_get_stats(server, &stats);
    lull__socket_close(fd);
    ck_assert_int_eq(lull_server_drain(server, lull_ns(0)), 0);
    ck_assert(finish(server));
}

TEST(the_old_server_drains_only_once_its_successor_has_started)
{
    enter_scratch_folder();
    lull_server *old = start("unix:grpc", 0);
    lull_server *slow = prepare("unix:grpc", 1);
    ck_assert_int_eq(lull_server_free(prepare("unix:grpc", 1)), 0);
    ck_assert_int_eq(lull_server_phase(old), LULL_PHASE_SERVING);

    launch(slow);
    ck_assert(!finish(old));
    assert_serves_and_stop(slow, "unix:grpc");
}

TEST(of_two_successors_the_last_to_start_stays)
{
    enter_scratch_folder();
    lull_server *old = start("unix:grpc", 0);
    lull_server *slow = prepare("unix:grpc", 1);
    lull_server *quick = start("unix:grpc", 1);
    ck_assert(!finish(old));
    launch(slow);
    ck_assert(!finish(quick));
    assert_serves_and_stop(slow, "unix:grpc");
}

TEST(a_successor_can_start_after_the_old_server_has_stopped)
{
    enter_scratch_folder();
    lull_server *old = start("unix:grpc", 0);
    lull_server *slow = prepare("unix:grpc", 1);
    assert_serves_and_stop(old, "unix:grpc");
    launch(slow);
    assert_serves_and_stop(slow, "unix:grpc");
    assert_serves_and_stop(start("unix:grpc", 0), "unix:grpc");
}

TEST(an_address_that_the_successor_drops_gets_a_whole_drain_and_is_closed)
{
    enter_scratch_folder();
    lull_server *old = start("unix:grpc", 0);
    lull_server *successor = start("unix:other", 1);
    ck_assert(finish(old));
    lull__address dropped = address_of("unix:grpc");
    ck_assert_int_eq(lull__socket_connect(&dropped), -ECONNREFUSED);
    assert_serves_and_stop(successor, "unix:other");
}

TEST(a_bad_path_or_order_is_refused)
{
    enter_scratch_folder();
    lull_server *server = NULL;
    ck_assert_int_eq(lull_server_new(&server, NULL), 0);
    close(creat("precious", 0600));
    ck_assert_int_eq(lull_server_use_handoff(server, "precious"), -ENOTSOCK);
    ck_assert(unit_logged("precious"));
    char too_long[102] = "";
    memset(too_long, 'x', sizeof too_long - 1);
    ck_assert_int_eq(lull_server_use_handoff(server, too_long), -ENAMETOOLONG);
    ck_assert_int_eq(lull_server_use_handoff(server, ""), -EINVAL);
    ck_assert_int_eq(lull_server_listen(server, "unix:grpc", NULL), 0);
    ck_assert_int_eq(lull_server_use_handoff(server, "handoff"), -EALREADY);
    ck_assert_int_eq(lull_server_free(server), 0);
}

TEST(a_missing_folder_fails_the_start)
{
    enter_scratch_folder();
    lull_server *server = NULL;
    ck_assert_int_eq(lull_server_new(&server, NULL), 0);
    ck_assert_int_eq(lull_server_use_handoff(server, "missing/handoff"), 0);
    ck_assert_int_eq(lull_server_listen(server, "unix:grpc", NULL), 0);
    ck_assert_int_eq(lull_server_start(server), -ENOENT);
    ck_assert(unit_logged("missing/handoff"));
    ck_assert_int_eq(lull_server_free(server), 0);
}
