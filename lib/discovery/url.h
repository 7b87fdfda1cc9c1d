/* A registry's URL: scheme://[user:password@]host:port,.../service?name=value&... */
#pragma once

#include "base/log.h"

enum { LULL__MAX_URL_BYTES = 8192, LULL__MAX_ENDPOINTS = 16, LULL__MAX_TTL_SECONDS = 86400 };

typedef enum { LULL__DIR, LULL__ETCD, LULL__CONSUL } lull__scheme;

typedef struct {
    char text[256];
} lull__url_text;

/* The strings are decoded, and NULL where the URL has none. */
typedef struct {
    lull__scheme scheme;
    lull__url_text shown; /* safe to log */
    const char *endpoints[LULL__MAX_ENDPOINTS];
    size_t n_endpoints;
    const char *service; /* for dir://, the folder */
    const char *advertise;
    int ttl_seconds; /* or 0 */
    bool tls;
    const char *ca_file, *certificate_file, *key_file, *server_name;
    const char *user;
    const char *secret, *secret_file; /* etcd's password or Consul's token */
    const char *datacenter, *tag;
    char *storage;
} lull__url;

/* The reason for -EINVAL quotes nothing that might be a secret. */
int lull__url_parse(lull__url *ret, const char *text, lull__reason *reason);
void lull__url_clear(lull__url *url);

/* Any URL, even a malformed one, without its user, password and parameters. */
lull__url_text lull__url_redact(const char *text);

/* Reads "10" or "10s". Returns the seconds, or -EINVAL unless they make a valid time to live. */
int lull__ttl_parse(const char *text);

/* Whether `text` is a numeric address or a host name, with a port, that a client could dial. The
 * port may be left out if `default_port` is positive. If it is not, `reason` quotes it. */
bool lull__is_dialable(const char *text, int default_port, lull__reason *reason);

/* The address with its port. `text` must be dialable. */
typedef struct {
    char text[272];
} lull__endpoint;
lull__endpoint lull__endpoint_complete(const char *text, int default_port);
