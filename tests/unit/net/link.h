/* What the tests of lib/net share: files, and the two ends of a connection on loopback. */
#pragma once

#include "base/macros.h"
#include "net/transport.h"
#include "tests/support/unit.h"

/* Made by tests/support/certificates.py. */
#define PEM(name) CERTIFICATES "/" name ".pem"
#define KEY(name) CERTIFICATES "/" name ".key"
#define IDENTITY(name) .certificate_file = PEM(name), .key_file = KEY(name)
#define TLS_OPTIONS(...) LULL_OPTIONS(lull_tls_options, __VA_ARGS__)

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

/* Makes an empty folder the working directory, until the test's process ends. */
void enter_scratch_folder(void);

lull__address address_of(const char *text);
void await(int fd, short events);

/* Two connected TCP sockets. */
void connect_pair(int *client, int *server);

lull_tls *server_tls(const lull_tls_options *options);
lull_tls *client_tls(const lull_tls_options *options);

typedef struct {
    lull__transport client, server;
    int client_result, server_result; /* of the handshake */
} test_link;

/* Takes over the two references, and runs the handshake until both ends have a result. */
test_link link_open(lull_tls *client, lull_tls *server, const char *host);
void link_close(test_link *link);

/* Reads, waiting as long as it takes. */
ssize_t read_some(lull__transport *transport, void *buffer, size_t size);

lull__reason explained(const lull__transport *transport, int error);
