#include <pthread.h>

#include "client/channel.h"
#include "tests/unit/client/fixture.h"

enum { SERVERS = 3, CALLERS = 3 };

static greeter servers[SERVERS];
static lull_channel *channel;

static struct {
    lull__address addresses[SERVERS];
    size_t count;
    sem_t done;
} listing;

static void report(void *arg, int status)
{
    (void)arg, (void)status;
    lull__resolver_report(channel->resolver, listing.addresses, listing.count);
    sem_post(&listing.done);
}

/* Speaks for the channel's resolver: lists `count` servers, from `first` on. */
static void list_servers(size_t first, size_t count)
{
    lull__reason reason;
    for (size_t i = 0; i < count; i++)
        lull__address_parse(&listing.addresses[i], servers[first + i].address, -1, &reason);
    listing.count = count;
    sem_init(&listing.done, 0, 0);
    ck_assert_int_eq(lull_executor_submit(channel->loop, report, NULL), 0);
    sem_wait(&listing.done);
}

static void start_servers(void)
{
    for (int i = 0; i < SERVERS; i++)
        greeter_start(&servers[i], 0);
}

static void stop_all(void)
{
    ck_assert_int_eq(lull_channel_close(channel, lull_forever()), 0);
    for (int i = 0; i < SERVERS; i++)
        greeter_stop(&servers[i]);
}

TEST_EACH(an_unlisted_server_finishes_its_calls_and_gets_no_more, 2)
{
    start_servers();
    channel = channel_to(servers[0].address,
                         CHANNEL_OPTIONS(.balancing = _i ? LULL_ROUND_ROBIN : LULL_PICK_FIRST));
    lull_call *call = start_held(channel, &servers[0]);
    list_servers(1, 2);
    for (int i = 0; i < 10; i++)
        ck_assert_int_eq(greet(channel, NULL), LULL_OK);
    ck_assert_int_eq(servers[0].calls, 1);
    hello_greeter_say_hello_reply(servers[0].held, &(Hello__Reply)HELLO__REPLY__INIT);
    ck_assert_int_eq(lull_call_wait(call), 0);
    ck_assert_int_eq(lull_call_code(call), LULL_OK);
    lull_call_unref(call);

    list_servers(0, 0);
    ck_assert_int_eq(greet(channel, NULL), LULL_UNAVAILABLE);
    list_servers(0, 1);
    ck_assert_int_eq(greet(channel, NULL), LULL_OK);
    stop_all();
}
END_TEST

TEST(pick_first_keeps_its_server_while_that_is_listed)
{
    start_servers();
    channel = channel_to(servers[1].address, NULL);
    ck_assert_int_eq(greet(channel, NULL), LULL_OK);
    list_servers(0, SERVERS);
    ck_assert_int_eq(greet(channel, NULL), LULL_OK);
    ck_assert_int_eq(servers[1].calls, 2);
    stop_all();
}
END_TEST

static atomic_bool must_stop;
static atomic_int answered, failed;

static void *keep_calling(void *arg)
{
    while (!must_stop)
        ++*(greet(channel, NULL) == LULL_OK ? &answered : &failed);
    return arg;
}

TEST_EACH(a_rolling_restart_loses_no_call_and_runs_none_twice, 3)
{
    start_servers();
    channel = channel_to(servers[0].address,
                         CHANNEL_OPTIONS(.balancing = _i ? LULL_ROUND_ROBIN : LULL_PICK_FIRST,
                                         .health_service = _i == 2 ? "" : NULL));
    answered += greet(channel, NULL) == LULL_OK;
    list_servers(0, SERVERS);
    pthread_t callers[CALLERS];
    for (int i = 0; i < CALLERS; i++)
        ck_assert_int_eq(pthread_create(&callers[i], NULL, keep_calling, NULL), 0);
    int run = 0;
    for (int i = 0; i < SERVERS; i++) {
        greeter_stop(&servers[i]);
        run += servers[i].calls;
        greeter_start(&servers[i], servers[i].port);
    }
    must_stop = true;
    for (int i = 0; i < CALLERS; i++)
        pthread_join(callers[i], NULL);
    stop_all();
    for (int i = 0; i < SERVERS; i++)
        run += servers[i].calls;
    ck_assert_int_eq(failed, 0);
    ck_assert_int_eq(run, answered);
}
END_TEST
