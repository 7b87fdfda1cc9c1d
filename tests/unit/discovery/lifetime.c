/* Setting up and freeing a registration and a channel that follows it, in a folder. */
#include <errno.h>
#include <lull/lull.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "discovery/dir.h"
#include "tests/support/allocation.h"
#include "tests/support/census.h"
#include "tests/support/unit.h"

static char url[] = "dir:///tmp/lull-registry-XXXXXX";
static char *const folder = url + sizeof "dir://" - 1;

static lull_server *listening_server(void)
{
    lull_server *server;
    ck_assert_int_eq(
        lull_server_new(&server, LULL_OPTIONS(lull_server_options, .drain_withdraw = lull_sec(60),
                                              .drain_quiet = lull_no_time())),
        0);
    ck_assert_int_gt(lull_server_listen(server, "127.0.0.1:0", NULL), 0);
    return server;
}

/* Only an empty folder can be removed. */
static void finish(lull_server *server)
{
    ck_assert_int_eq(lull_server_drain(server, lull_ns(0)), 0);
    ck_assert_int_eq(lull_future_await(lull_server_termination(server), lull_forever()), 0);
    ck_assert_int_eq(lull_server_free(server), 0);
    ck_assert_int_eq(rmdir(folder), 0);
}

static lull_code check_health(lull_channel *channel, lull_duration timeout)
{
    static const lull_method check = {.path = "/grpc.health.v1.Health/Check"};
    lull_call *call;
    if (lull_channel_start_bytes(
            channel, &check, &(lull_bytes){"", 0},
            LULL_OPTIONS(lull_call_options, .wait_for_ready = true, .timeout = timeout), &call) < 0)
        return LULL_RESOURCE_EXHAUSTED;
    lull_call_wait(call);
    lull_code code = lull_call_code(call);
    lull_call_unref(call);
    return code;
}

TEST(set_up_is_checked_and_writes_nothing)
{
    lull_server *server;
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ck_assert_int_eq(lull_server_new(&server, NULL), 0);
    ck_assert_int_eq(lull_server_register(server, url, NULL), -EDESTADDRREQ);
    ck_assert(unit_logged("no listener yet"));
    ck_assert_int_gt(lull_server_listen(server, "127.0.0.1:0", NULL), 0);
    ck_assert_int_eq(lull_server_register(NULL, url, NULL), -EINVAL);
    ck_assert_int_eq(lull_server_register(server, NULL, NULL), -EINVAL);
    ck_assert_int_eq(
        lull_server_register(server, url, LULL_OPTIONS(lull_register_options, .ttl = lull_ms(999))),
        -EINVAL);
    ck_assert_int_eq(lull_server_register(server, url, NULL), 0);
    ck_assert_int_eq(lull_server_free(server), 0);
    ck_assert_int_eq(rmdir(folder), 0);
}

static int expect_options(void *seen, int fd, const lull__dir_file *file)
{
    (void)fd;
    ck_assert_str_eq(file->address, "a.test:1");
    ck_assert_int_gt(file->left, LULL__SEC(900));
    *(bool *)seen = true;
    return 0;
}

TEST(the_options_reach_the_entry)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    lull_server *server = listening_server();
    ck_assert_int_eq(
        lull_server_register(
            server, url,
            LULL_OPTIONS(lull_register_options, .advertise = "a.test:1", .ttl = lull_sec(1000))),
        0);
    ck_assert_int_eq(lull_server_start(server), 0);
    ck_assert_int_eq(lull_server_register(server, url, NULL), -EBUSY);
    for (bool seen = false; !seen; usleep(1000))
        ck_assert_int_eq(lull__dir_scan(folder, expect_options, &seen), 0);
    finish(server);
}

TEST(a_drain_right_after_the_start_leaves_no_entry)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    lull_server *server = listening_server();
    ck_assert_int_eq(lull_server_register(server, url, NULL), 0);
    ck_assert_int_eq(lull_server_start(server), 0);
    finish(server);
}

TEST(each_allocation_may_fail)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    int descriptors = count_descriptors();
    lull_server *server = listening_server();
    for (int nth = 1, r = -ENOMEM; r < 0; nth++) {
        fail_allocation(nth);
        r = lull_server_register(server, url, NULL);
        ck_assert_int_eq(r, allocation_failed() ? -ENOMEM : 0);
    }
    ck_assert_int_eq(lull_server_start(server), 0);

    lull_executor *loop;
    ck_assert_int_eq(lull_loop_new(&loop), 0);
    for (int nth = 1, failed = true; failed; nth++) {
        lull_channel *channel = NULL;
        fail_allocation_anywhere(nth);
        int r = lull_channel_new(
            &channel, url,
            LULL_OPTIONS(lull_channel_options, .loops = loop, .reconnect_backoff = lull_ms(10)));
        if (r >= 0)
            check_health(channel, lull_ms(100));
        failed = allocation_failed();
        if (r >= 0)
            ck_assert_int_eq(check_health(channel, lull_sec(60)), LULL_OK);
        lull_channel_close(channel, lull_forever());
    }
    lull_executor_shutdown_gracefully(loop, lull_ns(0), lull_sec(60));
    lull_future_await(lull_executor_termination(loop), lull_forever());
    ck_assert_int_eq(lull_executor_free(loop), 0);
    finish(server);
    ck_assert_int_eq(count_descriptors(), descriptors);
}
