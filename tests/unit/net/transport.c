#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <stdlib.h>

#include "tests/unit/net/link.h"

static uint8_t buffer[LULL__KIB(256)];

static test_link open_link(bool secure)
{
    test_link link = secure ? link_open(client_tls(TLS_OPTIONS(.ca_file = PEM("ca"))),
                                        server_tls(TLS_OPTIONS(IDENTITY("server"))), "localhost")
                            : link_open(NULL, NULL, NULL);
    ck_assert_int_eq(link.client_result, 0);
    ck_assert_int_eq(link.server_result, 0);
    return link;
}

static void say(lull__transport *transport, const char *text)
{
    struct iovec part = {(char *)text, strlen(text)};
    ck_assert_int_eq(lull__transport_write(transport, &part, 1), (ssize_t)part.iov_len);
}

static void hear(lull__transport *transport, const char *text)
{
    ck_assert_int_eq(read_some(transport, buffer, sizeof buffer), (ssize_t)strlen(text));
    ck_assert_mem_eq(buffer, text, strlen(text));
}

/* Writes until the socket is full, in parts of sizes on both sides of a record's. */
static size_t fill_socket(lull__transport *transport, uint8_t *bytes, size_t size)
{
    static const size_t sizes[] = {9, 16384, 0, 1, 40000, 9, 16383, 300000};
    size_t done = 0;
    while (done < size) {
        struct iovec parts[LULL__COUNT(sizes)];
        size_t end = done;
        for (size_t i = 0; i < LULL__COUNT(sizes); i++) {
            parts[i].iov_base = bytes + end;
            parts[i].iov_len = LULL__MIN(sizes[(i + done) % LULL__COUNT(sizes)], size - end);
            end += parts[i].iov_len;
        }
        ssize_t taken = lull__transport_write(transport, parts, LULL__COUNT(parts));
        if (taken == -EAGAIN)
            break;
        ck_assert_int_gt(taken, 0);
        done += (size_t)taken;
    }
    return done;
}

static const size_t read_sizes[][2] = {
    {sizeof buffer, sizeof buffer}, {32768, 32769}, {1000, 16384}, {5000, 40000}};

/* The reader follows the contract: it waits for the socket unless its buffer was filled. */
TEST_EACH(bytes_arrive_whole_through_back_pressure, 2 * LULL__COUNT(read_sizes))
{
    enum { TOTAL = 3 << 20 };
    uint8_t *bytes = malloc(TOTAL);
    for (uint32_t i = 0; i < TOTAL; i++)
        bytes[i] = (uint8_t)(i * 2654435761U >> 24);
    test_link link = open_link(_i % 2);
    setsockopt(link.client.fd, SOL_SOCKET, SO_SNDBUF, &(int){100000}, sizeof(int));

    size_t sent = fill_socket(&link.client, bytes, TOTAL);
    ck_assert_uint_lt(sent, TOTAL);
    ck_assert_int_eq(lull__transport_backlog(&link.client) > 0, _i % 2);
    bool filled = false;
    for (size_t received = 0, turn = 0; received < TOTAL; turn++) {
        sent += fill_socket(&link.client, bytes + sent, TOTAL - sent);
        bool more = lull__transport_flush(&link.client) == -EAGAIN || sent < TOTAL;
        struct pollfd ends[] = {{.fd = link.server.fd, .events = POLLIN},
                                {.fd = link.client.fd, .events = more ? POLLOUT : 0}};
        ck_assert_int_ge(poll(ends, 2, filled ? 0 : -1), 0);
        size_t size = read_sizes[_i / 2][turn % 2];
        ssize_t got = lull__transport_read(&link.server, buffer, size);
        filled = got == (ssize_t)size;
        if (got == -EAGAIN)
            continue;
        ck_assert(got > 0 && memcmp(buffer, bytes + received, (size_t)got) == 0);
        received += (size_t)got;
    }
    link_close(&link);
    free(bytes);
}

TEST_EACH(each_direction_ends_by_itself, 2)
{
    test_link link = open_link(_i);
    say(&link.server, "reply");
    ck_assert_int_eq(lull__transport_shutdown_write(&link.server), 0);
    hear(&link.client, "reply");
    hear(&link.client, "");
    say(&link.client, "late");
    hear(&link.server, "late");
    ck_assert_int_eq(lull__transport_shutdown_write(&link.client), 0);
    hear(&link.server, "");
    link_close(&link);
}

TEST(an_error_that_the_application_left_in_openssl_is_not_ours)
{
    test_link link = open_link(true);
    ERR_raise(ERR_LIB_USER, 1);
    ck_assert_int_eq(lull__transport_read(&link.server, buffer, 10), -EAGAIN);
    say(&link.client, "still here");
    hear(&link.server, "still here");
    link_close(&link);
}

TEST(a_forged_record_is_an_error_after_the_good_ones)
{
    test_link link = open_link(true);
    say(&link.client, "good");
    static const char forged[5 + 32] = "\x17\3\3\0\x20";
    ck_assert_int_eq(send(link.client.fd, forged, sizeof forged, 0), sizeof forged);
    hear(&link.server, "good");
    await(link.server.fd, POLLIN);
    ck_assert_int_eq(read_some(&link.server, buffer, sizeof buffer), -EPROTO);
    ck_assert_int_eq(read_some(&link.client, buffer, sizeof buffer), -EPROTO);
    link_close(&link);
}

/* ---- Against a client that is plain OpenSSL ---- */

typedef struct {
    int version;
    const char *ciphers, *alpn, *why;
} offer;

static int meet(SSL **ret, lull__transport *server, const offer *from)
{
    int ends[2];
    connect_pair(&ends[0], &ends[1]);
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *client = *ret = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_fd(client, ends[0]);
    SSL_set_security_level(client, 0);
    SSL_set_min_proto_version(client, from->version);
    SSL_set_max_proto_version(client, from->version);
    SSL_set_cipher_list(client, from->ciphers);
    SSL_set_alpn_protos(client, (const uint8_t *)from->alpn, (unsigned)strlen(from->alpn));

    lull_tls *tls = server_tls(TLS_OPTIONS(IDENTITY("rsa")));
    ck_assert_int_eq(lull__transport_init(server, ends[1], tls, NULL), 0);
    lull_tls_unref(tls);
    int r = -EAGAIN;
    while (r == -EAGAIN) {
        SSL_connect(client);
        r = lull__transport_handshake(server);
    }
    while (r == 0 && SSL_connect(client) != 1)
        await(ends[0], POLLIN);
    return r;
}

static const offer good[] = {
    {TLS1_2_VERSION, "ECDHE-RSA-AES128-GCM-SHA256", "\2h2", NULL},
    {TLS1_3_VERSION, "ALL", "\10grpc-exp\2h2", NULL},
};

static const offer bad[] = {
    {TLS1_1_VERSION, "ALL", "\2h2", "unsupported protocol"},
    {TLS1_2_VERSION, "ECDHE-RSA-AES128-SHA256:AES128-GCM-SHA256", "\2h2", "no shared cipher"},
    {TLS1_3_VERSION, "ALL", "\10http/1.1", "ALPN h2"},
    {TLS1_3_VERSION, "ALL", "", "ALPN h2"},
};

TEST_EACH(what_http2_forbids_is_refused, LULL__COUNT(bad))
{
    SSL *client = NULL;
    lull__transport server;
    ck_assert_int_eq(meet(&client, &server, &bad[_i]), -EPROTO);
    lull__reason reason = explained(&server, -EPROTO);
    assert_contains(reason.text, bad[_i].why);
    SSL_free(client);
    lull__transport_close(&server);
}

TEST_EACH(reading_goes_on_after_our_close_notify, LULL__COUNT(good))
{
    SSL *client = NULL;
    lull__transport server;
    ck_assert_int_eq(meet(&client, &server, &good[_i]), 0);
    ck_assert_int_eq(lull__transport_shutdown_write(&server), 0);
    ck_assert_int_eq(SSL_write(client, "ping", 4), 4);
    hear(&server, "ping");
    await(SSL_get_fd(client), POLLIN);
    ck_assert_int_eq(SSL_get_error(client, SSL_read(client, buffer, 1)), SSL_ERROR_ZERO_RETURN);

    /* The client's own close_notify comes with data, and no FIN follows it. */
    ck_assert_int_eq(SSL_write(client, "last", 4), 4);
    ck_assert_int_eq(SSL_shutdown(client), 1);
    hear(&server, "last");
    await(server.fd, POLLIN);
    hear(&server, "");
    SSL_free(client);
    lull__transport_close(&server);
}

TEST(renegotiation_is_refused)
{
    SSL *client = NULL;
    lull__transport server;
    ck_assert_int_eq(meet(&client, &server, &good[0]), 0);
    ck_assert_int_eq(SSL_renegotiate(client), 1);
    while (SSL_get_error(client, SSL_do_handshake(client)) == SSL_ERROR_WANT_READ) {
        ck_assert_int_eq(lull__transport_read(&server, buffer, sizeof buffer), -EAGAIN);
        ck_assert_int_eq(lull__transport_flush(&server), 0);
    }
    ck_assert_int_eq(ERR_GET_REASON(ERR_peek_error()), SSL_R_NO_RENEGOTIATION);
    SSL_free(client);
    lull__transport_close(&server);
}
