/* Fails each of lull's own allocations in turn. */
#include <errno.h>

#include "tests/support/allocation.h"
#include "tests/unit/net/link.h"

static int shake_hands(lull__transport *ends)
{
    for (;;) {
        int client = lull__transport_handshake(&ends[0]);
        int server = lull__transport_handshake(&ends[1]);
        if (client < 0 && client != -EAGAIN)
            return client;
        if (server != -EAGAIN && (server < 0 || client == 0))
            return server;
    }
}

static int converse(lull__transport *ends, lull_tls **settings)
{
    const lull_tls_options *options = TLS_OPTIONS(IDENTITY("server"), .ca_file = PEM("ca"));
    int r = lull_tls_new_client(&settings[0], options);
    if (r >= 0)
        r = lull_tls_new_server(&settings[1], options);
    for (int i = 0; i < 2 && r >= 0; i++)
        r = lull__transport_init(&ends[i], ends[i].fd, settings[i], "localhost");
    if (r >= 0)
        r = shake_hands(ends);
    char byte = 'x';
    if (r >= 0)
        r = (int)lull__transport_write(&ends[0], &(struct iovec){&byte, 1}, 1);
    return r < 0 ? r : (int)read_some(&ends[1], &byte, 1);
}

TEST(a_failed_allocation_is_reported_as_such)
{
    int failures = 0;
    for (int r = -ENOMEM; r < 0; failures += r < 0) {
        lull__transport ends[2] = {0};
        lull_tls *settings[2] = {0};
        connect_pair(&ends[0].fd, &ends[1].fd);
        fail_allocation(failures + 1);
        r = converse(ends, settings);
        bool failed = allocation_failed();
        ck_assert_int_eq(r, failed ? -ENOMEM : 1);
        for (int i = 0; i < 2; i++) {
            lull__transport_close(&ends[i]);
            lull_tls_unref(settings[i]);
        }
    }
    ck_assert_int_gt(failures, 10);
}
