/* What the tests of lib/net share. */
#include "tests/unit/net/link.h"

#include <errno.h>
#include <ftw.h>
#include <openssl/err.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch[] = "/tmp/lull test é.XXXXXX";

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch_folder(void)
{
    ck_assert_ptr_nonnull(mkdtemp(scratch));
    ck_assert_int_eq(atexit(remove_scratch_folder), 0);
    ck_assert_int_eq(chdir(scratch), 0);
}

lull__address address_of(const char *text)
{
    lull__address address;
    lull__reason reason;
    ck_assert_int_eq(lull__address_parse(&address, text, -1, &reason), 0);
    return address;
}

void await(int fd, short events)
{
    ck_assert_int_eq(poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1), 1);
}

void connect_pair(int *client, int *server)
{
    lull__address address = address_of("127.0.0.1:0");
    int listening = lull__socket_bind(&address, false);
    ck_assert_int_eq(lull__socket_listen(listening), 0);
    ck_assert_int_eq(lull__socket_local_address(listening, &address), 0);
    *client = lull__socket_connect(&address);
    ck_assert_int_ge(*client, 0);
    await(listening, POLLIN);
    *server = lull__socket_accept(listening, &address);
    ck_assert_int_ge(*server, 0);
    lull__socket_close(listening);
}

lull_tls *server_tls(const lull_tls_options *options)
{
    lull_tls *tls = NULL;
    ck_assert_int_eq(lull_tls_new_server(&tls, options), 0);
    return tls;
}

lull_tls *client_tls(const lull_tls_options *options)
{
    lull_tls *tls = NULL;
    ck_assert_int_eq(lull_tls_new_client(&tls, options), 0);
    return tls;
}

test_link link_open(lull_tls *client, lull_tls *server, const char *host)
{
    test_link link = {.client_result = -EAGAIN, .server_result = -EAGAIN};
    struct pollfd ends[2] = {{.events = POLLIN}, {.events = POLLIN}};
    connect_pair(&ends[0].fd, &ends[1].fd);
    ck_assert_int_eq(lull__transport_init(&link.client, ends[0].fd, client, host), 0);
    ck_assert_int_eq(lull__transport_init(&link.server, ends[1].fd, server, NULL), 0);
    lull_tls_unref(client);
    lull_tls_unref(server);
    for (;;) {
        link.client_result = lull__transport_handshake(&link.client);
        link.server_result = lull__transport_handshake(&link.server);
        ck_assert_uint_eq(ERR_peek_error(), 0);
        if (link.client_result != -EAGAIN && link.server_result != -EAGAIN)
            return link;
        ck_assert_int_gt(poll(ends, 2, -1), 0);
    }
}

void link_close(test_link *link)
{
    lull__transport_close(&link->client);
    lull__transport_close(&link->server);
    ck_assert_uint_eq(ERR_peek_error(), 0);
}

ssize_t read_some(lull__transport *transport, void *buffer, size_t size)
{
    ssize_t got = lull__transport_read(transport, buffer, size);
    for (; got == -EAGAIN; got = lull__transport_read(transport, buffer, size))
        await(transport->fd, POLLIN);
    return got;
}

lull__reason explained(const lull__transport *transport, int error)
{
    lull__reason reason;
    lull__transport_explain(transport, error, &reason);
    return reason;
}
