/* A connected socket, in plaintext or under TLS. */
#include "net/transport.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "net/peer.h"
#include "net/records.h"
#include "net/tls.h"

#define RECORD_BYTES ((size_t)SSL3_RT_MAX_PLAIN_LENGTH)
#define MAX_WRITE_BYTES LULL__KIB(256)

/* A header, a nonce and a tag. */
enum { RECORD_OVERHEAD_BYTES = 5 + 8 + 16 };

typedef enum { HANDSHAKING, OPEN, INPUT_ENDED, FAILED } session_state;

typedef struct lull__tls_session {
    SSL *ssl;
    lull__records records;
    session_state state;
    int error;                   /* once FAILED */
    unsigned long openssl_error; /* the cause of -EPROTO */
    char *identities;
} tls_session;

/* OpenSSL would take an error that the application left on this thread for the result of our call.
 * Looking is much cheaper than clearing. */
static void clear_errors(void)
{
    if (ERR_peek_error())
        ERR_clear_error();
}

static int fail(tls_session *session, int error)
{
    ERR_clear_error();
    session->state = FAILED;
    session->error = error;
    return error;
}

/* What the failure of an SSL_* call means: -EAGAIN, 0 for the end of input, or an error. */
static int interpret(tls_session *session, int result)
{
    int kind = SSL_get_error(session->ssl, result);
    if (kind == SSL_ERROR_WANT_READ)
        return -EAGAIN;
    if (kind == SSL_ERROR_ZERO_RETURN && session->state == HANDSHAKING)
        return fail(session, -ECONNRESET);
    if (kind == SSL_ERROR_ZERO_RETURN) {
        session->state = INPUT_ENDED;
        return 0;
    }
    if (session->records.error < 0)
        return fail(session, session->records.error);
    session->openssl_error = ERR_peek_error();
    bool no_memory = ERR_GET_REASON(session->openssl_error) == ERR_GET_REASON(ERR_R_MALLOC_FAILURE);
    return fail(session, no_memory ? -ENOMEM : -EPROTO);
}

static void session_free(tls_session *session)
{
    if (!session)
        return;
    SSL_free(session->ssl);
    lull__records_drop_output(&session->records);
    free(session->identities);
    free(session);
}

static int session_set_up(tls_session *session, lull_tls *tls, const char *host)
{
    session->ssl = lull__tls_new_ssl(tls);
    BIO *bio = session->ssl ? lull__records_new_bio(&session->records) : NULL;
    if (!bio)
        return -ENOMEM;
    SSL_set_bio(session->ssl, bio, bio);
    if (lull__tls_is_server(tls)) {
        SSL_set_accept_state(session->ssl);
        return 0;
    }
    SSL_set_connect_state(session->ssl);
    const char *name = lull__tls_server_name(tls);
    return lull__peer_expect(session->ssl, name ? name : host);
}

int lull__transport_init(lull__transport *transport, int fd, lull_tls *tls, const char *host)
{
    tls_session *session = NULL;
    if (tls) {
        session = calloc(1, sizeof *session);
        if (!session)
            return -ENOMEM;
        session->records.fd = fd;
        int r = session_set_up(session, tls, host);
        clear_errors();
        if (r < 0) {
            session_free(session);
            return r;
        }
    }
    *transport = (lull__transport){.fd = fd, .tls = session};
    return 0;
}

/* In TLS 1.3, a client learns that its certificate was refused only after its own handshake is
 * over. If a write finds the connection closed first, the alert that says why is still unread. */
static int flush(tls_session *session)
{
    int r = lull__records_flush(&session->records);
    if ((r != -EPIPE && r != -ECONNRESET) || session->state != OPEN)
        return r;
    char byte = 0;
    clear_errors();
    if (SSL_peek(session->ssl, &byte, 1) <= 0 && interpret(session, 0) == -EPROTO)
        return -EPROTO;
    return r;
}

static int finish_handshake(tls_session *session)
{
    const unsigned char *protocol = NULL;
    unsigned length = 0;
    SSL_get0_alpn_selected(session->ssl, &protocol, &length);
    if (length != 2 || memcmp(protocol, "h2", 2) != 0) {
        session->openssl_error = ERR_PACK(ERR_LIB_SSL, 0, SSL_R_NO_APPLICATION_PROTOCOL);
        return fail(session, -EPROTO);
    }
    int r = lull__peer_identities(&session->identities, session->ssl);
    if (r < 0)
        return fail(session, r);
    clear_errors();
    session->state = OPEN;
    return 0;
}

int lull__transport_handshake(lull__transport *transport)
{
    tls_session *session = transport->tls;
    if (!session || session->state != HANDSHAKING)
        return session ? session->error : 0;
    clear_errors();
    int r = SSL_do_handshake(session->ssl);
    r = r == 1 ? finish_handshake(session) : interpret(session, r);
    int flushed = flush(session); /* after a failure, the alert */
    return (r == 0 || r == -EAGAIN) && flushed < 0 && flushed != -EAGAIN ? flushed : r;
}

static ssize_t decrypt(tls_session *session, uint8_t *buffer, size_t size)
{
    const lull__records *records = &session->records;
    size_t filled = 0;
    int r = -EAGAIN;
    clear_errors();
    while (filled < size &&
           (!records->input || records->input_size > 0 || SSL_pending(session->ssl) > 0)) {
        size_t got = 0;
        if (!SSL_read_ex(session->ssl, buffer + filled, size - filled, &got)) {
            r = interpret(session, 0);
            break;
        }
        filled += got;
    }
    /* The end is for the next call to report, and the peer may send nothing more to prompt one. */
    if (filled > 0 && session->state != OPEN)
        lull__socket_shutdown_read(records->fd);
    return filled > 0 ? (ssize_t)filled : r;
}

ssize_t lull__transport_read(lull__transport *transport, void *buffer, size_t size)
{
    tls_session *session = transport->tls;
    if (!session)
        return lull__socket_read(transport->fd, buffer, size);
    if (session->state != OPEN)
        return session->state == HANDSHAKING ? -ENOTCONN : session->error;

    /* The records land in the caller's own buffer. OpenSSL holds at most one from before, so with
     * that much of a head start, plaintext never overwrites a record that is still to be read. */
    if (size >= 2 * RECORD_BYTES && SSL_pending(session->ssl) == 0) {
        uint8_t *input = (uint8_t *)buffer + RECORD_BYTES;
        ssize_t got = lull__socket_read(transport->fd, input, size - RECORD_BYTES);
        if (got <= 0)
            return got;
        session->records.input = input;
        session->records.input_size = (size_t)got;
    }
    ssize_t r = decrypt(session, buffer, size);
    session->records.input = NULL;
    if (session->state == FAILED)
        lull__records_flush(&session->records); /* the alert */
    return r;
}

void lull__transport_set_low_water(const lull__transport *transport, size_t size)
{
    /* OpenSSL may hold most of a record already. */
    size_t held = transport->tls ? RECORD_BYTES : 0;
    lull__socket_set_low_water(transport->fd, size > held ? size - held : 1);
}

typedef struct {
    const struct iovec *part;
    size_t offset;
} cursor;

/* The next `size` bytes: where they are if one part has them all, or else copied to `spare`. */
static const void *gather(cursor *from, size_t size, uint8_t *spare)
{
    for (size_t filled = 0; filled < size;) {
        while (from->offset == from->part->iov_len)
            *from = (cursor){.part = from->part + 1};
        const uint8_t *bytes = (const uint8_t *)from->part->iov_base + from->offset;
        size_t step = LULL__MIN(size - filled, from->part->iov_len - from->offset);
        from->offset += step;
        if (step == size)
            return bytes;
        memcpy(spare + filled, bytes, step);
        filled += step;
    }
    return spare;
}

static int encrypt_parts(tls_session *session, const struct iovec *parts, size_t total)
{
    size_t overhead = (total / RECORD_BYTES + 1) * RECORD_OVERHEAD_BYTES;
    int r = lull__records_reserve(&session->records, total + overhead);
    if (r < 0)
        return r;
    uint8_t spare[RECORD_BYTES];
    cursor from = {.part = parts};
    clear_errors();
    for (size_t done = 0, step = 0; done < total; done += step) {
        size_t size = LULL__MIN(total - done, RECORD_BYTES);
        if (!SSL_write_ex(session->ssl, gather(&from, size, spare), size, &step)) {
            interpret(session, 0);
            return session->state == FAILED ? session->error : fail(session, -EPIPE);
        }
    }
    return 0;
}

ssize_t lull__transport_write(lull__transport *transport, const struct iovec *parts, size_t count)
{
    tls_session *session = transport->tls;
    if (!session)
        return lull__socket_write(transport->fd, parts, count);
    if (session->state == HANDSHAKING || session->state == FAILED)
        return session->state == FAILED ? session->error : -ENOTCONN;
    int r = session->records.output_ended ? -EPIPE : flush(session);
    if (r < 0)
        return r;

    size_t total = 0;
    for (size_t i = 0; i < count && total < MAX_WRITE_BYTES; i++)
        total += LULL__MIN(parts[i].iov_len, MAX_WRITE_BYTES - total);
    r = encrypt_parts(session, parts, total);
    if (r >= 0)
        r = flush(session);
    return r >= 0 || r == -EAGAIN ? (ssize_t)total : r;
}

size_t lull__transport_backlog(const lull__transport *transport)
{
    return transport->tls ? lull__records_backlog(&transport->tls->records) : 0;
}

int lull__transport_flush(lull__transport *transport)
{
    return transport->tls ? flush(transport->tls) : 0;
}

int lull__transport_shutdown_write(lull__transport *transport)
{
    tls_session *session = transport->tls;
    if (session && !session->records.output_ended) {
        /* Only once: a second call would read, and take the peer's data for an error. */
        if (session->state == OPEN || session->state == INPUT_ENDED)
            SSL_shutdown(session->ssl);
        clear_errors();
        session->records.output_ended = true;
    }
    int r = lull__transport_flush(transport);
    return r < 0 ? r : lull__socket_shutdown_write(transport->fd);
}

void lull__transport_explain(const lull__transport *transport, int error, lull__reason *reason)
{
    const tls_session *session = transport->tls;
    char text[128];
    if (session && error == -EPROTO)
        lull__peer_explain(session->ssl, session->openssl_error, reason);
    else if (session && !SSL_is_init_finished(session->ssl) &&
             (error == -ECONNRESET || error == -EPIPE))
        lull__reason_set(reason, "TLS: the peer closed the connection during the handshake%s",
                         SSL_is_server(session->ssl) ? "" : "; it may speak plaintext");
    else
        lull__reason_set(reason, "%s", strerror_r(-error, text, sizeof text));
}

const char *lull__transport_identity(const lull__transport *transport, size_t nth)
{
    const char *name = transport->tls ? transport->tls->identities : NULL;
    for (; name && *name && nth > 0; nth--)
        name += strlen(name) + 1;
    return name && *name ? name : NULL;
}

void lull__transport_close(lull__transport *transport)
{
    session_free(transport->tls);
    if (transport->fd >= 0)
        lull__socket_close(transport->fd);
    *transport = (lull__transport){.fd = -1};
}
