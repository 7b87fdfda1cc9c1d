/* TLS settings: what the files say, as an OpenSSL context that is replaced when they change. */
#include "net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/options.h"
#include "net/transport.h"

/* RFC 9113 section 9.2.2 allows only ephemeral key exchange with AEAD. The fastest come first. */
#define TLS12_CIPHERS "ECDHE+AESGCM+AES128:ECDHE+AESGCM:ECDHE+CHACHA20"
#define TLS13_CIPHERS "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"

static const unsigned char alpn_h2[] = {2, 'h', '2'};

typedef enum { CERTIFICATE, KEY, AUTHORITIES, FILE_KINDS } file_kind;

/* What changes when a file is written or replaced, or a link to it is turned elsewhere. */
typedef struct {
    struct {
        int64_t device, inode, size, seconds, nanoseconds;
    } files[FILE_KINDS];
} fingerprint;

struct lull_tls {
    atomic_size_t references;
    bool is_server;
    char *paths[FILE_KINDS];
    char *server_name;

    pthread_mutex_t context_lock;
    SSL_CTX *context;

    pthread_mutex_t reload_lock; /* guards the rest */
    lull__time next_check;
    fingerprint loaded, refused;
};

static fingerprint take_fingerprint(const lull_tls *tls)
{
    fingerprint print = {0};
    for (size_t i = 0; i < FILE_KINDS; i++) {
        struct stat file;
        if (!tls->paths[i] || stat(tls->paths[i], &file) < 0)
            continue;
        print.files[i].device = (int64_t)file.st_dev;
        print.files[i].inode = (int64_t)file.st_ino;
        print.files[i].size = file.st_size;
        print.files[i].seconds = file.st_ctim.tv_sec;
        print.files[i].nanoseconds = file.st_ctim.tv_nsec;
    }
    return print;
}

static int select_h2(SSL *ssl, const unsigned char **out, unsigned char *out_size,
                     const unsigned char *offered, unsigned offered_size, void *arg)
{
    (void)ssl;
    (void)arg;
    int r = SSL_select_next_proto((unsigned char **)out, out_size, alpn_h2, sizeof alpn_h2, offered,
                                  offered_size);
    return r == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* Without this, OpenSSL would ask on the terminal. */
static int refuse_passphrase(char *buffer, int size, int writing, void *asked)
{
    (void)writing;
    if (size > 0)
        *buffer = '\0';
    if (asked)
        *(bool *)asked = true;
    return -1;
}

static bool set_policy(SSL_CTX *context, const lull_tls *tls)
{
    /* No resumption: gRPC's connections are long, and each has its certificate checked afresh. */
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
                                     SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE |
                                     SSL_OP_PRIORITIZE_CHACHA | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);

    /* As in other gRPC implementations, an authority need not be a root. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    if (!tls->is_server || tls->paths[AUTHORITIES])
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);

    if (tls->is_server)
        SSL_CTX_set_alpn_select_cb(context, select_h2, NULL);
    else if (SSL_CTX_set_alpn_protos(context, alpn_h2, sizeof alpn_h2) != 0)
        return false;
    return (SSL_CTX_get_min_proto_version(context) >= TLS1_2_VERSION ||
            SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION)) &&
           SSL_CTX_set_cipher_list(context, TLS12_CIPHERS) &&
           SSL_CTX_set_ciphersuites(context, TLS13_CIPHERS);
}

static int explain_file(file_kind kind, const char *path, bool encrypted, lull__reason *reason)
{
    static const char *const names[] = {"certificate", "key", "CA"};
    unsigned long error = ERR_peek_error();
    int code = ERR_GET_REASON(error);
    int r = -EINVAL;
    char text[128];
    const char *why = ERR_reason_error_string(error);

    if (ERR_SYSTEM_ERROR(error) || code == ERR_GET_REASON(ERR_R_MALLOC_FAILURE)) {
        r = ERR_SYSTEM_ERROR(error) && code > 0 ? -code : -ENOMEM;
        why = strerror_r(-r, text, sizeof text);
    } else if (encrypted) {
        why = "it is encrypted";
    } else if (kind == KEY &&
               (ERR_GET_LIB(error) == ERR_LIB_X509 || code == SSL_R_NO_CERTIFICATE_ASSIGNED)) {
        why = "it does not match the certificate";
    } else if (ERR_GET_LIB(error) != ERR_LIB_SSL || !why) {
        why = kind == KEY ? "it holds no whole PEM private key"
                          : "it is not a list of whole PEM certificates";
    }
    lull__reason_set(reason, "cannot use the TLS %s file %.160s: %s", names[kind], path, why);
    return r;
}

static int load_file(SSL_CTX *context, file_kind kind, const char *path, lull__reason *reason)
{
    bool encrypted = false;
    bool loaded = false;
    ERR_clear_error();
    SSL_CTX_set_default_passwd_cb_userdata(context, &encrypted);
    if (kind == CERTIFICATE)
        loaded = SSL_CTX_use_certificate_chain_file(context, path) == 1;
    else if (kind == KEY)
        loaded = SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1 &&
                 SSL_CTX_check_private_key(context) == 1;
    else
        loaded = SSL_CTX_load_verify_file(context, path) == 1;
    SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
    return loaded ? 0 : explain_file(kind, path, encrypted, reason);
}

static int fill_context(SSL_CTX *context, const lull_tls *tls, lull__reason *reason)
{
    lull__reason_set(reason, "cannot set up TLS: out of memory");
    if (!context || !set_policy(context, tls))
        return -ENOMEM;
    for (file_kind kind = 0; kind < FILE_KINDS; kind++) {
        int r = tls->paths[kind] ? load_file(context, kind, tls->paths[kind], reason) : 0;
        if (r < 0)
            return r;
    }
    if (!tls->is_server && !tls->paths[AUTHORITIES] && !SSL_CTX_set_default_verify_paths(context))
        return -ENOMEM;
    return 0;
}

/* The fingerprint is from before the reading, so that a write during it is seen next time. */
static int load(lull_tls *tls, const fingerprint *print, lull__reason *reason)
{
    SSL_CTX *context = SSL_CTX_new(tls->is_server ? TLS_server_method() : TLS_client_method());
    int r = fill_context(context, tls, reason);
    if (r >= 0) {
        pthread_mutex_lock(&tls->context_lock);
        SSL_CTX *old = tls->context;
        tls->context = context;
        pthread_mutex_unlock(&tls->context_lock);
        context = old;
        tls->loaded = *print;
    }
    SSL_CTX_free(context);
    ERR_clear_error();
    return r;
}

int lull_tls_reload(lull_tls *tls)
{
    if (!tls)
        return -EINVAL;
    lull__reason reason;
    pthread_mutex_lock(&tls->reload_lock);
    fingerprint print = take_fingerprint(tls);
    int r = load(tls, &print, &reason);
    pthread_mutex_unlock(&tls->reload_lock);
    if (r < 0)
        lull__log(LULL_LOG_ERROR, "%s", reason.text);
    return r;
}

static void reload_if_changed(lull_tls *tls)
{
    fingerprint print = take_fingerprint(tls);
    if (memcmp(&print, &tls->loaded, sizeof print) == 0)
        return;
    lull__reason reason;
    if (load(tls, &print, &reason) >= 0) {
        lull__log(LULL_LOG_INFO, "reloaded the TLS files");
    } else if (memcmp(&print, &tls->refused, sizeof print) != 0) {
        tls->refused = print;
        lull__log(LULL_LOG_WARNING, "%s; keeping the old settings", reason.text);
    }
}

SSL *lull__tls_new_ssl(lull_tls *tls)
{
    /* No loop waits for another thread's reload. */
    if (pthread_mutex_trylock(&tls->reload_lock) == 0) {
        if (lull__now() >= tls->next_check) {
            reload_if_changed(tls);
            tls->next_check = lull__now() + LULL__TLS_CHECK_INTERVAL;
        }
        pthread_mutex_unlock(&tls->reload_lock);
    }
    pthread_mutex_lock(&tls->context_lock);
    SSL *ssl = SSL_new(tls->context);
    pthread_mutex_unlock(&tls->context_lock);
    return ssl;
}

static bool copy_text(char **ret, const char *text)
{
    *ret = text ? strdup(text) : NULL;
    return *ret || !text;
}

static int tls_new(lull_tls **ret, const lull_tls_options *given, bool is_server)
{
    lull_tls_options options;
    int r = ret ? lull__options_read(&options, sizeof options, given) : -EINVAL;
    if (r < 0)
        return r;
    if (!options.certificate_file != !options.key_file || (is_server && !options.key_file))
        return lull__log_errno(-EINVAL, "TLS needs both a certificate_file and a key_file");

    lull_tls *tls = malloc(sizeof *tls);
    if (!tls)
        return -ENOMEM;
    *tls = (lull_tls){.references = 1,
                      .is_server = is_server,
                      .context_lock = PTHREAD_MUTEX_INITIALIZER,
                      .reload_lock = PTHREAD_MUTEX_INITIALIZER};
    bool copied = copy_text(&tls->paths[CERTIFICATE], options.certificate_file) &&
                  copy_text(&tls->paths[KEY], options.key_file) &&
                  copy_text(&tls->paths[AUTHORITIES], options.ca_file) &&
                  copy_text(&tls->server_name, options.server_name);
    r = copied ? lull_tls_reload(tls) : -ENOMEM;
    if (r < 0) {
        lull_tls_unref(tls);
        return r;
    }
    *ret = tls;
    return 0;
}

int lull_tls_new_server(lull_tls **ret, const lull_tls_options *options)
{
    return tls_new(ret, options, true);
}

int lull_tls_new_client(lull_tls **ret, const lull_tls_options *options)
{
    return tls_new(ret, options, false);
}

lull_tls *lull__tls_ref(lull_tls *tls)
{
    if (tls)
        atomic_fetch_add_explicit(&tls->references, 1, memory_order_relaxed);
    return tls;
}

void lull_tls_unref(lull_tls *tls)
{
    if (!tls || atomic_fetch_sub_explicit(&tls->references, 1, memory_order_acq_rel) > 1)
        return;
    SSL_CTX_free(tls->context);
    for (size_t i = 0; i < FILE_KINDS; i++)
        free(tls->paths[i]);
    free(tls->server_name);
    pthread_mutex_destroy(&tls->context_lock);
    pthread_mutex_destroy(&tls->reload_lock);
    free(tls);
}

bool lull__tls_is_server(const lull_tls *tls)
{
    return tls->is_server;
}

const char *lull__tls_server_name(const lull_tls *tls)
{
    return tls->server_name;
}
