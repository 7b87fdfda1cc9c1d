#include "server/metrics.h"

#include <lull/lull.h>

#include "tests/unit/net/link.h"

static void ignore(lull_call *call, void *arg)
{
    (void)call;
    (void)arg;
}

TEST(a_method_name_stays_inside_its_label)
{
    lull_server *server = NULL;
    ck_assert_int_eq(lull_server_new(&server, NULL), 0);
    ck_assert_int_eq(lull_server_add_raw(server, "/a\"b\\c/d\ne%s", ignore, NULL, LULL_ON_LOOP), 0);
    ck_assert_int_gt(lull_server_listen(server, "127.0.0.1:0", NULL), 0);
    ck_assert_int_eq(lull_server_start(server), 0);

    struct evbuffer *page = evbuffer_new();
    ck_assert_int_eq(lull__metrics_write(server, page), 0);
    ck_assert_int_eq(evbuffer_add(page, "", 1), 0);
    ck_assert(strstr((char *)evbuffer_pullup(page, -1),
                     "\nlull_server_calls_total{method=\"/a\\\"b\\\\c/d\\ne%s\",code=\"OK\"} 0\n"));
    evbuffer_free(page);

    ck_assert_int_eq(lull_server_drain(server, lull_ms(100)), 0);
    ck_assert_int_eq(lull_future_await(lull_server_termination(server), lull_forever()), 0);
    ck_assert_int_eq(lull_server_free(server), 0);
}
