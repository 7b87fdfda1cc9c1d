/* The other end of a TLS connection: who it must be, who it is, and why it was refused. */
#include "net/peer.h"

#include <arpa/inet.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

int lull__peer_expect(SSL *ssl, const char *host)
{
    /* Neither an IPv6 zone nor a name's final dot is in a certificate. */
    char name[TLSEXT_MAXLEN_host_name + 1] = "";
    size_t length = host ? strcspn(host, "%") : 0;
    length -= length > 0 && host[length - 1] == '.';
    if (length == 0 || length >= sizeof name || host[0] == '.')
        return -EINVAL;
    memcpy(name, host, length);

    /* RFC 6066 section 3: an address is never sent as the server's name. */
    X509_VERIFY_PARAM *check = SSL_get0_param(ssl);
    unsigned char ip[sizeof(struct in6_addr)];
    if (inet_pton(AF_INET, name, ip) == 1 || inet_pton(AF_INET6, name, ip) == 1)
        return X509_VERIFY_PARAM_set1_ip_asc(check, name) ? 0 : -ENOMEM;
    X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_host(check, name, 0) && SSL_set_tlsext_host_name(ssl, name)
               ? 0
               : -ENOMEM;
}

typedef struct {
    char *text;
    size_t size;
} name_list;

static int add_name(name_list *names, const void *name, size_t length)
{
    if (length == 0 || memchr(name, '\0', length)) /* cut short, it would be someone else's */
        return 0;
    char *text = realloc(names->text, names->size + length + 2);
    if (!text)
        return -ENOMEM;
    memcpy(text + names->size, name, length);
    names->size += length + 1;
    text[names->size - 1] = text[names->size] = '\0';
    names->text = text;
    return 0;
}

static int add_alternative_name(name_list *names, const GENERAL_NAME *name, int wanted_type)
{
    int type = 0;
    const ASN1_STRING *value = GENERAL_NAME_get0_value(name, &type);
    if (type != wanted_type)
        return 0;
    const unsigned char *bytes = ASN1_STRING_get0_data(value);
    size_t size = (size_t)ASN1_STRING_length(value);
    if (type != GEN_IPADD)
        return add_name(names, bytes, size);

    char text[INET6_ADDRSTRLEN] = "";
    if (size == sizeof(struct in_addr) || size == sizeof(struct in6_addr))
        inet_ntop(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, bytes, text, sizeof text);
    return add_name(names, text, strlen(text));
}

static int add_alternative_names(name_list *names, const X509 *certificate)
{
    static const int types[] = {GEN_URI, GEN_DNS, GEN_IPADD};
    int critical = 0;
    GENERAL_NAMES *all = X509_get_ext_d2i(certificate, NID_subject_alt_name, &critical, NULL);
    int r = all || critical == -1 ? 0 : -ENOMEM; /* -1: there is no such extension */
    for (size_t t = 0; t < LULL__COUNT(types); t++)
        for (int i = 0; r >= 0 && i < sk_GENERAL_NAME_num(all); i++)
            r = add_alternative_name(names, sk_GENERAL_NAME_value(all, i), types[t]);
    GENERAL_NAMES_free(all);
    return r;
}

static int add_common_name(name_list *names, const X509 *certificate)
{
    const X509_NAME *subject = X509_get_subject_name(certificate);
    int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
    if (index < 0)
        return 0;
    unsigned char *text = NULL;
    int length =
        ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
    int r = length < 0 ? -ENOMEM : add_name(names, text, (size_t)length);
    OPENSSL_free(text);
    return r;
}

int lull__peer_identities(char **ret, const SSL *ssl)
{
    const X509 *certificate = SSL_get0_peer_certificate(ssl);
    name_list names = {0};
    int r = certificate ? add_alternative_names(&names, certificate) : 0;
    if (r >= 0 && certificate && !names.text)
        r = add_common_name(&names, certificate);
    if (r < 0)
        free(names.text);
    else
        *ret = names.text;
    return r;
}

static void explain_certificate(SSL *ssl, long verdict, lull__reason *reason)
{
    const char *peer = SSL_is_server(ssl) ? "client" : "server";
    X509_VERIFY_PARAM *check = SSL_get0_param(ssl);
    char *ip = NULL;
    switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
        lull__reason_set(reason, "TLS: the %s's certificate is not for the name %s", peer,
                         X509_VERIFY_PARAM_get0_host(check, 0));
        break;
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        ip = X509_VERIFY_PARAM_get1_ip_asc(check);
        lull__reason_set(reason, "TLS: the %s's certificate is not for the address %s", peer,
                         ip ? ip : "asked for");
        OPENSSL_free(ip);
        ERR_clear_error();
        break;
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
        lull__reason_set(reason, "TLS: the %s's certificate is from an unknown authority (%s)",
                         peer, X509_verify_cert_error_string(verdict));
        break;
    default:
        lull__reason_set(reason, "TLS: the %s's certificate was refused: %s", peer,
                         X509_verify_cert_error_string(verdict));
    }
}

static const char *what_the_peer_did(unsigned long error)
{
    switch (ERR_GET_LIB(error) == ERR_LIB_SSL ? ERR_GET_REASON(error) : 0) {
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_HTTP_REQUEST:
        return "speaks plaintext";
    case SSL_R_NO_APPLICATION_PROTOCOL:
    case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL:
        return "does not offer HTTP/2 (ALPN h2)";
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
        return "sent no certificate";
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
        return "requires a client certificate";
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
        return "does not know our certificate's authority";
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
        return "says that our certificate has expired";
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
        return "refused our certificate";
    default:
        return NULL;
    }
}

void lull__peer_explain(SSL *ssl, unsigned long error, lull__reason *reason)
{
    const char *deed = what_the_peer_did(error);
    const char *text = ERR_reason_error_string(error);
    if (SSL_get_verify_result(ssl) != X509_V_OK)
        explain_certificate(ssl, SSL_get_verify_result(ssl), reason);
    else if (deed)
        lull__reason_set(reason, "TLS: the %s %s", SSL_is_server(ssl) ? "client" : "server", deed);
    else
        lull__reason_set(reason, "TLS: %s", text ? text : "protocol error");
}
