/* Socket addresses: IPv4, IPv6 and Unix. */
#include "net/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#define AS(type, address) ((struct type *)&(address)->storage)
#define UNIX_PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

enum { MAX_HOST_BYTES = 256 };

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Digits only; -1 for anything else, or above `most`. */
static long read_number(const char *text, long most)
{
    if (!*text || text[strspn(text, "0123456789")])
        return -1;
    long number = strtol(text, NULL, 10);
    return number <= most ? number : -1;
}

static int refuse(const char *text, const char *why, lull__reason *reason)
{
    lull__reason_set(reason, "the address \"%.150s\" %s", text, why);
    return -EINVAL;
}

int lull__address_split(const char *text, int default_port, char *host, size_t host_size,
                        lull__reason *reason)
{
    const char *start = text;
    const char *end = strchrnul(text, ':');
    const char *rest = end;
    if (*text == '[') {
        start++;
        end = strchr(start, ']');
        if (!end || (end[1] && end[1] != ':') || !memchr(start, ':', (size_t)(end - start)))
            return refuse(text, "is not of the form [ipv6]:port", reason);
        rest = end + 1;
    } else if (*end && strchr(end + 1, ':')) {
        rest = end = strchr(text, '\0'); /* an IPv6 address alone */
    }

    if (!*text)
        return refuse(text, "is empty", reason);
    long port = *rest ? read_number(rest + 1, UINT16_MAX) : default_port;
    if (port < 0)
        return refuse(text, *rest ? "has a port that is not a number up to 65535" : "has no port",
                      reason);
    if ((size_t)(end - start) >= host_size)
        return refuse(text, "has a host name that is too long", reason);
    snprintf(host, host_size, "%.*s", (int)(end - start), start);
    return (int)port;
}

static int parse_unix(lull__address *ret, const char *text, const char *name, bool abstract,
                      lull__reason *reason)
{
    lull__address address = {.storage.ss_family = AF_UNIX};
    struct sockaddr_un *local = AS(sockaddr_un, &address);
    size_t length = strlen(name);
    if (length == 0)
        return refuse(text, "has no path", reason);
    if (length >= sizeof local->sun_path)
        return refuse(text, "has a path of more than 107 bytes", reason);
    memcpy(local->sun_path + abstract, name, length);
    address.size = (socklen_t)(UNIX_PATH_OFFSET + length + 1);
    *ret = address;
    return 0;
}

static bool parse_ipv6(lull__address *address, char *host)
{
    struct sockaddr_in6 *ipv6 = AS(sockaddr_in6, address);
    char *zone = strchr(host, '%');
    if (zone) {
        *zone++ = '\0';
        long number = read_number(zone, INT32_MAX);
        ipv6->sin6_scope_id = number >= 0 ? (uint32_t)number : if_nametoindex(zone);
        if (ipv6->sin6_scope_id == 0)
            return false;
    }
    ipv6->sin6_family = AF_INET6;
    address->size = sizeof *ipv6;
    return inet_pton(AF_INET6, host, &ipv6->sin6_addr) == 1;
}

int lull__address_parse(lull__address *ret, const char *text, int default_port,
                        lull__reason *reason)
{
    const char *name = after(text, "unix-abstract:");
    if (name)
        return parse_unix(ret, text, name, true, reason);
    name = after(text, "unix://");
    if (name && *name != '/')
        return refuse(text, "is not of the form unix:path or unix:///path", reason);
    name = name ? name : after(text, "unix:");
    if (name)
        return parse_unix(ret, text, name, false, reason);

    char host[MAX_HOST_BYTES];
    int port = lull__address_split(text, default_port, host, sizeof host, reason);
    if (port < 0)
        return port;

    lull__address address = {.storage.ss_family = AF_INET, .size = sizeof(struct sockaddr_in)};
    if (strchr(host, ':')) {
        if (!parse_ipv6(&address, host))
            return refuse(text, "is neither host:port nor a valid IPv6 address", reason);
    } else if (*host && inet_pton(AF_INET, host, &AS(sockaddr_in, &address)->sin_addr) != 1) {
        refuse(text, "is not numeric", reason);
        return -ENOENT;
    }
    lull__address_set_port(&address, port);
    *ret = address;
    return 0;
}

static bool kernel_has_ipv6(void)
{
    int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno != EAFNOSUPPORT;
    close(fd);
    return true;
}

static int look_up(lull__address *ret, size_t most, const char *host, int port,
                   lull__reason *reason)
{
    struct addrinfo *found = NULL;
    int r = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (r != 0) {
        lull__reason_set(reason, "cannot resolve \"%.150s\": %s", host, gai_strerror(r));
        return r == EAI_MEMORY ? -ENOMEM : -EADDRNOTAVAIL;
    }
    size_t count = 0;
    for (const struct addrinfo *entry = found; entry && count < most; entry = entry->ai_next) {
        ret[count] = (lull__address){.size = entry->ai_addrlen};
        memcpy(&ret[count].storage, entry->ai_addr, entry->ai_addrlen);
        lull__address_set_port(&ret[count], port);
        size_t same = 0;
        while (!lull__address_equal(&ret[same], &ret[count]))
            same++;
        count += same == count; /* /etc/hosts may list an address twice */
    }
    freeaddrinfo(found);
    return (int)count;
}

int lull__address_resolve(lull__address *ret, size_t most, const char *text, lull__reason *reason)
{
    /* One IPv6 socket takes both families. */
    bool everywhere = text[0] == ':' && !strchr(text + 1, ':');
    int r = lull__address_parse(ret, text, -1, reason);
    if (r == 0 && everywhere && kernel_has_ipv6())
        r = lull__address_parse(ret, "::", lull__address_port(ret), reason);
    if (r != -ENOENT)
        return r < 0 ? r : 1;

    char host[MAX_HOST_BYTES];
    int port = lull__address_split(text, -1, host, sizeof host, reason);
    return port < 0 ? port : look_up(ret, most, host, port, reason);
}

static lull__address unmapped(const lull__address *address)
{
    const struct sockaddr_in6 *ipv6 = AS(sockaddr_in6, address);
    if (ipv6->sin6_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&ipv6->sin6_addr))
        return *address;
    lull__address plain = {.storage.ss_family = AF_INET, .size = sizeof(struct sockaddr_in)};
    AS(sockaddr_in, &plain)->sin_port = ipv6->sin6_port;
    AS(sockaddr_in, &plain)->sin_addr.s_addr = ipv6->sin6_addr.s6_addr32[3];
    return plain;
}

lull__address_text lull__address_format(const lull__address *address)
{
    lull__address plain = unmapped(address);
    lull__address_text out = {""};
    char host[INET6_ADDRSTRLEN] = "";
    int port = lull__address_port(&plain);

    if (plain.any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &AS(sockaddr_in, &plain)->sin_addr, host, sizeof host);
        snprintf(out.text, sizeof out.text, "%s:%d", host, port);
    } else if (plain.any.sa_family == AF_INET6) {
        const struct sockaddr_in6 *ipv6 = AS(sockaddr_in6, &plain);
        inet_ntop(AF_INET6, &ipv6->sin6_addr, host, sizeof host);
        if (ipv6->sin6_scope_id)
            snprintf(out.text, sizeof out.text, "[%s%%%u]:%d", host, ipv6->sin6_scope_id, port);
        else
            snprintf(out.text, sizeof out.text, "[%s]:%d", host, port);
    } else if (plain.any.sa_family == AF_UNIX) {
        const char *path = AS(sockaddr_un, &plain)->sun_path;
        int length = plain.size > UNIX_PATH_OFFSET ? (int)(plain.size - UNIX_PATH_OFFSET) : 0;
        if (length > 0 && !path[0])
            snprintf(out.text, sizeof out.text, "unix-abstract:%.*s", length - 1, path + 1);
        else
            snprintf(out.text, sizeof out.text, "unix:%s%.*s",
                     length > 1 && path[0] == '/' && path[1] == '/' ? "//" : "", length, path);
    }
    return out;
}

int lull__address_port(const lull__address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohs(AS(sockaddr_in, address)->sin_port);
    return address->any.sa_family == AF_INET6 ? ntohs(AS(sockaddr_in6, address)->sin6_port) : 0;
}

void lull__address_set_port(lull__address *address, int port)
{
    if (address->any.sa_family == AF_INET)
        AS(sockaddr_in, address)->sin_port = htons((uint16_t)port);
    else if (address->any.sa_family == AF_INET6)
        AS(sockaddr_in6, address)->sin6_port = htons((uint16_t)port);
}

bool lull__address_equal(const lull__address *a, const lull__address *b)
{
    lull__address x = unmapped(a);
    lull__address y = unmapped(b);
    if (x.any.sa_family != y.any.sa_family || lull__address_port(&x) != lull__address_port(&y))
        return false;
    if (x.any.sa_family == AF_INET)
        return AS(sockaddr_in, &x)->sin_addr.s_addr == AS(sockaddr_in, &y)->sin_addr.s_addr;
    if (x.any.sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&AS(sockaddr_in6, &x)->sin6_addr,
                                  &AS(sockaddr_in6, &y)->sin6_addr) &&
               AS(sockaddr_in6, &x)->sin6_scope_id == AS(sockaddr_in6, &y)->sin6_scope_id;
    return x.size == y.size && memcmp(&x.storage, &y.storage, x.size) == 0;
}

bool lull__address_is_wildcard(const lull__address *address)
{
    lull__address plain = unmapped(address);
    if (plain.any.sa_family == AF_INET)
        return AS(sockaddr_in, &plain)->sin_addr.s_addr == htonl(INADDR_ANY);
    return plain.any.sa_family == AF_INET6 &&
           IN6_IS_ADDR_UNSPECIFIED(&AS(sockaddr_in6, &plain)->sin6_addr);
}
