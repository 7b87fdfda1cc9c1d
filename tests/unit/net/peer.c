#include <errno.h>
#include <poll.h>

#include "tests/unit/net/link.h"

#define TRUSTING(...) client_tls(TLS_OPTIONS(.ca_file = PEM("ca"), __VA_ARGS__))
#define MUTUAL server_tls(TLS_OPTIONS(IDENTITY("server"), .ca_file = PEM("ca")))

static const struct {
    lull_tls_options server;
    const char *host, *why; /* no `why` if it is accepted */
} servers[] = {
    {{IDENTITY("server")}, "localhost", NULL},
    {{IDENTITY("server")}, "LocalHost.", NULL},
    {{IDENTITY("server")}, "127.0.0.1", NULL},
    {{IDENTITY("server")}, "::1%1", NULL},
    {{IDENTITY("rsa")}, "localhost", NULL},
    {{IDENTITY("chained")}, "a.wild.test", NULL},
    {{IDENTITY("chained")}, "a.b.wild.test", "is not for the name a.b.wild.test"},
    {{IDENTITY("server")}, "server", "is not for the name server"},
    {{IDENTITY("server")}, "127.0.0.2", "is not for the address 127.0.0.2"},
    {{IDENTITY("stranger")}, "localhost", "unknown authority"},
    {{IDENTITY("expired")}, "localhost", "has expired"},
};

TEST_EACH(a_client_checks_the_chain_and_the_name, LULL__COUNT(servers))
{
    lull_tls_options options = servers[_i].server;
    options.size = sizeof options;
    test_link link = link_open(TRUSTING(), server_tls(&options), servers[_i].host);
    ck_assert_int_eq(link.client_result, servers[_i].why ? -EPROTO : 0);
    ck_assert_int_eq(link.server_result, link.client_result);
    lull__reason reason = explained(&link.client, link.client_result);
    if (servers[_i].why)
        assert_contains(reason.text, servers[_i].why);
    link_close(&link);
}

TEST(a_client_without_options_trusts_only_the_system)
{
    test_link link =
        link_open(client_tls(NULL), server_tls(TLS_OPTIONS(IDENTITY("server"))), "localhost");
    lull__reason reason = explained(&link.client, link.client_result);
    assert_contains(reason.text, "unknown authority");
    link_close(&link);
}

TEST(server_name_replaces_the_host)
{
    test_link link = link_open(TRUSTING(.server_name = "a.wild.test"),
                               server_tls(TLS_OPTIONS(IDENTITY("chained"))), "127.0.0.1");
    ck_assert_int_eq(link.client_result, 0);
    ck_assert_ptr_null(lull__transport_identity(&link.server, 0));
    link_close(&link);
}

TEST(a_client_needs_a_name_to_check)
{
    lull_tls *tls = TRUSTING();
    lull__transport transport;
    ck_assert_int_eq(lull__transport_init(&transport, -1, tls, NULL), -EINVAL);
    ck_assert_int_eq(lull__transport_init(&transport, -1, tls, ""), -EINVAL);
    ck_assert_int_eq(lull__transport_init(&transport, -1, tls, ".test"), -EINVAL);
    lull_tls_unref(tls);
}

TEST(identities_are_uris_then_names_then_addresses)
{
    test_link link = link_open(TRUSTING(IDENTITY("client")), MUTUAL, "localhost");
    ck_assert_str_eq(lull__transport_identity(&link.server, 0), "spiffe://test/c");
    ck_assert_str_eq(lull__transport_identity(&link.server, 1), "client.test");
    ck_assert_str_eq(lull__transport_identity(&link.server, 2), "10.0.0.1");
    ck_assert_ptr_null(lull__transport_identity(&link.server, 3));
    ck_assert_ptr_null(lull__transport_identity(&link.server, 9));
    ck_assert_str_eq(lull__transport_identity(&link.client, 2), "::1");
    link_close(&link);
}

TEST(without_alternative_names_the_identity_is_the_common_name)
{
    test_link link = link_open(TRUSTING(IDENTITY("nameless")), MUTUAL, "localhost");
    ck_assert_str_eq(lull__transport_identity(&link.server, 0), "nameless");
    link_close(&link);
}

static const struct {
    const char *certificate, *key, *server_says, *client_says;
} clients[] = {
    {NULL, NULL, "the client sent no certificate", "requires a client certificate"},
    {PEM("stranger"), KEY("stranger"), "unknown authority", "our certificate's authority"},
    {PEM("expired"), KEY("expired"), "has expired", "our certificate has expired"},
};

/* Each case twice: the client learns of it by reading, and by writing. */
TEST_EACH(both_ends_can_say_why_a_client_was_refused, 2 * LULL__COUNT(clients))
{
    int nth = _i / 2;
    test_link link = link_open(
        TRUSTING(.certificate_file = clients[nth].certificate, .key_file = clients[nth].key),
        MUTUAL, "localhost");
    ck_assert_int_eq(link.server_result, -EPROTO);
    lull__reason reason = explained(&link.server, -EPROTO);
    assert_contains(reason.text, clients[nth].server_says);
    ck_assert_ptr_null(lull__transport_identity(&link.server, 0));
    lull__transport_close(&link.server);

    char byte = 0;
    ssize_t r = 1;
    while (r > 0)
        r = _i % 2 ? read_some(&link.client, &byte, 1)
                   : lull__transport_write(&link.client, &(struct iovec){&byte, 1}, 1);
    ck_assert_int_eq(r, -EPROTO);
    reason = explained(&link.client, -EPROTO);
    assert_contains(reason.text, clients[nth].client_says);
    link_close(&link);
}

static const struct {
    bool server;
    char bytes[32];
    size_t size;
} plaintext[] = {
    {true, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 24},
    {true, "GET / HTTP/1.1\r\n\r\n", 18},
    {false, "\0\0\0\4\0\0\0\0\0", 9},
    {false, "", 0},
};

TEST_EACH(a_peer_without_tls_is_named_as_such, LULL__COUNT(plaintext))
{
    int ours = -1;
    int theirs = -1;
    connect_pair(&ours, &theirs);
    lull_tls *tls = plaintext[_i].server ? MUTUAL : TRUSTING();
    lull__transport transport;
    ck_assert_int_eq(lull__transport_init(&transport, ours, tls, "localhost"), 0);
    lull_tls_unref(tls);
    ck_assert_int_eq(lull__transport_handshake(&transport), -EAGAIN);

    ck_assert_int_ge(send(theirs, plaintext[_i].bytes, plaintext[_i].size, 0), 0);
    lull__socket_shutdown_write(theirs);
    await(ours, POLLIN);
    int r = lull__transport_handshake(&transport);
    ck_assert_int_eq(r, plaintext[_i].size ? -EPROTO : -ECONNRESET);
    lull__reason reason = explained(&transport, r);
    assert_contains(reason.text, "plaintext");
    lull__transport_close(&transport);
}
