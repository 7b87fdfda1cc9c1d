/* Socket addresses: IPv4, IPv6 and Unix. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

#include "base/log.h"

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_storage storage;
    };
    socklen_t size;
} lull__address;

typedef struct {
    char text[128];
} lull__address_text;

/* Splits "host:port", "[ipv6]:port", ":port", or a host alone, which gets `default_port` unless
 * that is negative. Returns the port, or -EINVAL. */
int lull__address_split(const char *text, int default_port, char *host, size_t host_size,
                        lull__reason *reason);

/* Reads a numeric address in a form above, or "unix:path", "unix:///path" or "unix-abstract:name".
 * It never blocks. -EINVAL if malformed; -ENOENT if well formed, but the host is a name. */
int lull__address_parse(lull__address *ret, const char *text, int default_port,
                        lull__reason *reason);

/* The addresses to listen on for `text`, which may hold a host name, so this may block. An empty
 * host means every IPv4 and IPv6 address. Returns how many there are, at least 1. */
int lull__address_resolve(lull__address *ret, size_t most, const char *text, lull__reason *reason);

/* In the form that lull__address_parse() reads. A mapped IPv4 address is shown as IPv4. */
lull__address_text lull__address_format(const lull__address *address);

/* 0 for a Unix address. */
int lull__address_port(const lull__address *address);
void lull__address_set_port(lull__address *address, int port);

bool lull__address_equal(const lull__address *a, const lull__address *b);
bool lull__address_is_wildcard(const lull__address *address);
