/* A registry's URL. */
#include "discovery/url.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "net/address.h"

#define HOST_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

enum { MAX_HOST_BYTES = 256, MAX_SERVICE_BYTES = 255 };
enum { FOR_ETCD = 1 << LULL__ETCD, FOR_CONSUL = 1 << LULL__CONSUL };
enum { FOR_NETWORK = FOR_ETCD | FOR_CONSUL, FOR_ALL = FOR_NETWORK | 1 << LULL__DIR };

static const char *const prefixes[] = {
    [LULL__DIR] = "dir://", [LULL__ETCD] = "etcd://", [LULL__CONSUL] = "consul://"};

static int refuse(lull__reason *reason, const char *why)
{
    lull__reason_set(reason, "%s", why);
    return -EINVAL;
}

/* Ends `text` at its first `separator`, and gives what followed, or NULL. */
static char *cut(char *text, char separator)
{
    char *rest = strchr(text, separator);
    if (rest)
        *rest++ = '\0';
    return rest;
}

/* RFC 3986, section 2.1. In place. */
static int decode(char *text, lull__reason *reason)
{
    char *out = text;
    for (; *text; text++, out++) {
        *out = *text;
        if (*text == '%') {
            if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
                return refuse(reason, "a % must begin an escape, such as %25");
            *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        if ((unsigned char)*out < ' ' || *out == '\x7f')
            return refuse(reason, "it has a control character");
    }
    *out = '\0';
    return 0;
}

bool lull__is_dialable(const char *text, int default_port, lull__reason *reason)
{
    char host[MAX_HOST_BYTES];
    lull__address address;
    int port = lull__address_split(text, default_port, host, sizeof host, reason);
    if (port < 0)
        return false;
    int r = lull__address_parse(&address, text, default_port, reason);
    /* With its port, a host called "unix" would be read as a socket's path. */
    if (r == -ENOENT)
        r = lull__address_parse(&address, lull__endpoint_complete(text, port).text, -1, reason);
    if (r == -ENOENT
            ? !host[strspn(host, HOST_NAME_CHARACTERS)] && port > 0
            : r == 0 && !lull__address_is_wildcard(&address) && lull__address_port(&address) > 0)
        return true;
    lull__reason_set(reason, "the address \"%.150s\" is not one that a client can dial", text);
    return false;
}

lull__endpoint lull__endpoint_complete(const char *text, int default_port)
{
    char host[MAX_HOST_BYTES] = "";
    lull__endpoint endpoint;
    int port = lull__address_split(text, default_port, host, sizeof host, &(lull__reason){""});
    snprintf(endpoint.text, sizeof endpoint.text, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host,
             port);
    return endpoint;
}

int lull__ttl_parse(const char *text)
{
    const char *unit = text + strspn(text, "0123456789");
    long seconds = strtol(text, NULL, 10);
    bool valid = (!*unit || strcmp(unit, "s") == 0) && seconds >= 1;
    return valid && seconds <= LULL__MAX_TTL_SECONDS ? (int)seconds : -EINVAL;
}

static int read_user(lull__url *url, char *user, lull__reason *reason)
{
    if (url->scheme != LULL__ETCD)
        return refuse(reason, "Consul takes no user: use token or token_file");
    char *password = cut(user, ':');
    url->user = user;
    url->secret = password;
    if (!*user)
        return refuse(reason, "its user is empty");
    int r = decode(user, reason);
    return r < 0 || !password ? r : decode(password, reason);
}

static int read_authority(lull__url *url, char *hosts, lull__reason *reason)
{
    char *at = strrchr(hosts, '@');
    if (at) {
        *at = '\0';
        int r = read_user(url, hosts, reason);
        if (r < 0)
            return r;
        hosts = at + 1;
    }
    while (hosts) {
        if (url->scheme == LULL__CONSUL && url->n_endpoints > 0)
            return refuse(reason, "Consul takes one host: the agent");
        if (url->n_endpoints == LULL__MAX_ENDPOINTS)
            return refuse(reason, "it has more than 16 hosts");
        const char *host = hosts;
        hosts = cut(hosts, ',');
        if (!lull__is_dialable(host, 1, reason))
            return refuse(reason, "each host must be of the form host, host:port or [ipv6]:port");
        url->endpoints[url->n_endpoints++] = host;
    }
    return 0;
}

static int read_service(lull__url *url, char *service, lull__reason *reason)
{
    size_t length = service ? strlen(service) : 0;
    while (length > 0 && service[length - 1] == '/')
        service[--length] = '\0';
    if (length == 0)
        return refuse(reason, url->scheme == LULL__DIR ? "it names no folder, as in dir:///run/name"
                                                       : "it names no service after the host");
    url->service = service;
    int r = decode(service, reason);
    if (r < 0 || url->scheme == LULL__DIR)
        return r;
    for (const char *c = service; *c; c++)
        if ((unsigned char)*c > '~')
            return refuse(reason, "the service's name is not ASCII");
    if (strlen(service) > MAX_SERVICE_BYTES)
        return refuse(reason, "the service's name has more than 255 bytes");
    if (url->scheme == LULL__CONSUL && (strchr(service, '/') || !service[strspn(service, ".")]))
        return refuse(reason, "a Consul service has a name, not a path");
    return 0;
}

typedef struct {
    const char *name;
    int schemes;
    const char **value;
} parameter;

static int read_parameter(const parameter *known, lull__scheme scheme, char *name,
                          lull__reason *reason)
{
    char *value = cut(name, '=');
    if (!value || !*value)
        return refuse(reason, "each parameter must be of the form name=value");
    while (known->name && (strcmp(known->name, name) != 0 || !(known->schemes & 1 << scheme)))
        known++;
    if (!known->name) {
        lull__reason_set(reason, "%s has no parameter \"%.20s\"", prefixes[scheme], name);
        return -EINVAL;
    }
    if (*known->value) {
        lull__reason_set(reason, "it has \"%s\" twice", known->name);
        return -EINVAL;
    }
    *known->value = value;
    return decode(value, reason);
}

static int read_query(lull__url *url, char *query, lull__reason *reason)
{
    const char *ttl = NULL;
    const char *tls = NULL;
    const parameter known[] = {
        {"advertise", FOR_ALL, &url->advertise},
        {"ttl", FOR_ALL, &ttl},
        {"tls", FOR_NETWORK, &tls},
        {"ca_file", FOR_NETWORK, &url->ca_file},
        {"certificate_file", FOR_NETWORK, &url->certificate_file},
        {"key_file", FOR_NETWORK, &url->key_file},
        {"server_name", FOR_NETWORK, &url->server_name},
        {"password_file", FOR_ETCD, &url->secret_file},
        {"token", FOR_CONSUL, &url->secret},
        {"token_file", FOR_CONSUL, &url->secret_file},
        {"dc", FOR_CONSUL, &url->datacenter},
        {"tag", FOR_CONSUL, &url->tag},
        {0},
    };
    while (query && *query) {
        char *name = query;
        query = cut(query, '&');
        int r = read_parameter(known, url->scheme, name, reason);
        if (r < 0)
            return r;
    }

    url->ttl_seconds = ttl ? lull__ttl_parse(ttl) : 0;
    if (url->ttl_seconds < 0)
        return refuse(reason, "ttl must be whole seconds, from 1s to 86400s");
    url->tls = url->ca_file || url->certificate_file || url->key_file || url->server_name;
    if (tls && strcmp(tls, "true") == 0)
        url->tls = true;
    else if (tls && (url->tls || strcmp(tls, "false") != 0))
        return refuse(reason, "tls must be true, or false with no other TLS parameter");
    return 0;
}

static int check_together(const lull__url *url, lull__reason *reason)
{
    if (url->secret && url->secret_file)
        return refuse(reason, "it has both a secret and a file for it");
    if (url->scheme == LULL__ETCD && !url->user != !(url->secret || url->secret_file))
        return refuse(reason, "a user and a password or password_file go together");
    if (!url->certificate_file != !url->key_file)
        return refuse(reason, "certificate_file and key_file go together");
    if (url->server_name && !lull__is_dialable(url->server_name, 1, reason))
        return refuse(reason, "server_name is not a host's name");
    return 0;
}

static int read_parts(lull__url *url, char *rest, lull__reason *reason)
{
    if (strchr(rest, '#'))
        return refuse(reason, "a # must be written %23");
    /* Or part of a password would be taken for a host or a service, and shown. */
    if (url->scheme != LULL__DIR && strchr(rest + strcspn(rest, "/?"), '@'))
        return refuse(reason, "a / or ? in a password, and an @ after the host, must be escaped");
    if (url->scheme == LULL__DIR && *rest != '/')
        return refuse(reason, "the folder must be absolute, as in dir:///run/name");

    char *query = cut(rest, '?');
    char *service = url->scheme == LULL__DIR ? rest : cut(rest, '/');
    int r = url->scheme == LULL__DIR ? 0 : read_authority(url, rest, reason);
    if (r >= 0)
        r = read_service(url, service, reason);
    if (r >= 0)
        r = read_query(url, query, reason);
    return r < 0 ? r : check_together(url, reason);
}

int lull__url_parse(lull__url *ret, const char *text, lull__reason *reason)
{
    if (strnlen(text, LULL__MAX_URL_BYTES + 1) > LULL__MAX_URL_BYTES)
        return refuse(reason, "it has more than 8192 bytes");
    size_t scheme = 0;
    while (strncasecmp(text, prefixes[scheme], strlen(prefixes[scheme])) != 0)
        if (++scheme == LULL__COUNT(prefixes))
            return refuse(reason, "it does not begin with dir://, etcd:// or consul://");

    lull__url url = {.scheme = (lull__scheme)scheme,
                     .shown = lull__url_redact(text),
                     .storage = strdup(text + strlen(prefixes[scheme]))};
    if (!url.storage) {
        lull__reason_set(reason, LULL__OUT_OF_MEMORY);
        return -ENOMEM;
    }
    int r = read_parts(&url, url.storage, reason);
    if (r < 0)
        lull__url_clear(&url);
    else
        *ret = url;
    return r;
}

void lull__url_clear(lull__url *url)
{
    free(url->storage);
    *url = (lull__url){0};
}

lull__url_text lull__url_redact(const char *text)
{
    lull__url_text shown;
    size_t scheme = strspn(text, HOST_NAME_CHARACTERS "+");
    scheme = strncmp(text + scheme, "://", 3) == 0 ? scheme + 3 : 0;
    const char *rest = text + scheme;
    const char *end = rest + strcspn(rest, "?#&=");
    const char *at = *rest == '/' || strncmp(text, "unix", 4) == 0 ? NULL : strrchr(rest, '@');
    if (at)
        rest = LULL__MIN(at, end);
    snprintf(shown.text, sizeof shown.text, "%.*s%s%.*s", (int)LULL__MIN(scheme, 32), text,
             at ? "***" : "", (int)LULL__MIN(end - rest, 200), rest);
    return shown;
}
