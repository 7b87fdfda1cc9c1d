/* A connected socket, in plaintext or under TLS. Errors are negative errnos, -EAGAIN among them. */
#pragma once

#include <lull/tls.h>

#include "net/socket.h"

typedef struct {
    int fd;
    struct lull__tls_session *tls; /* NULL for plaintext */
} lull__transport;

lull_tls *lull__tls_ref(lull_tls *tls); /* NULL is fine */
bool lull__tls_is_server(const lull_tls *tls);

/* Owns `fd` on success. `tls` may be NULL. `host` is the name or IP address that a client checks.
 */
int lull__transport_init(lull__transport *transport, int fd, lull_tls *tls, const char *host);

/* Takes the TLS handshake a step further: 0 once it is done and "h2" is agreed, at once for
 * plaintext. After -EAGAIN, call it again when the socket is readable, or writable with a backlog.
 * After 0, read without waiting: data may have come with the handshake. */
int lull__transport_handshake(lull__transport *transport);

/* 0 at the end of input. Unless it fills `buffer`, nothing is left to read above the kernel. */
ssize_t lull__transport_read(lull__transport *transport, void *buffer, size_t size);

/* Until `size` more bytes can be read, the socket need not count as readable. 0 is for any. */
void lull__transport_set_low_water(const lull__transport *transport, size_t size);

/* Takes some of the bytes, which may leave a backlog. -EAGAIN while an earlier backlog remains. */
ssize_t lull__transport_write(lull__transport *transport, const struct iovec *parts, size_t count);

/* Bytes of TLS records that the kernel has not taken. Any call above or below can add some. */
size_t lull__transport_backlog(const lull__transport *transport);

/* Writes the backlog: 0 once it is gone. */
int lull__transport_flush(lull__transport *transport);

/* Ends our output, and leaves input open. After -EAGAIN, call it again when writable. */
int lull__transport_shutdown_write(lull__transport *transport);

/* Describes the `error` that a function above just returned, such as a wrong certificate. */
void lull__transport_explain(const lull__transport *transport, int error, lull__reason *reason);

/* The `nth` name in the peer's verified certificate (see lull_call_peer_identity()), or NULL. */
const char *lull__transport_identity(const lull__transport *transport, size_t nth);

void lull__transport_close(lull__transport *transport);
