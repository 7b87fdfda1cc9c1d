/* The table of resolvers, and the one for targets that hold their addresses themselves. */
#include "client/resolver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "client/dns.h"
#include "client/follower.h"

typedef struct {
    lull__resolver base;
    lull__address_text authority;
    size_t count;
    lull__address addresses[];
} fixed_list;

static fixed_list *fixed_new(size_t count)
{
    fixed_list *list = calloc(1, sizeof *list + count * sizeof(lull__address));
    if (list) {
        list->count = count;
        list->base.authority = list->authority.text;
    }
    return list;
}

static int create_unix(lull__resolver **ret, const char *target, lull__reason *reason)
{
    lull__address address;
    if (lull__address_parse(&address, target, -1, reason) < 0)
        return -EINVAL;
    fixed_list *list = fixed_new(1);
    if (!list)
        return -ENOMEM;
    list->addresses[0] = address;
    list->base.authority = "localhost";
    *ret = &list->base;
    return 0;
}

static bool read_ip(lull__address *ret, const char *text, int family, lull__reason *reason)
{
    if (lull__address_parse(ret, text, LULL__DEFAULT_PORT, reason) < 0)
        return false;
    bool has_host = family == AF_INET6 || text[0] != ':';
    if (ret->any.sa_family == family && has_host && lull__address_port(ret))
        return true;
    lull__reason_set(reason, "\"%.150s\" is not an %s address with a port from 1", text,
                     family == AF_INET ? "IPv4" : "IPv6");
    return false;
}

static int create_ips(lull__resolver **ret, const char *target, int family, lull__reason *reason)
{
    const char *text = strchr(target, ':') + 1;
    text += strncmp(text, "///", 3) == 0 ? 3 : 0;
    size_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ',';

    fixed_list *list = fixed_new(count);
    char *copy = strdup(text);
    char *rest = copy;
    int r = list && copy ? 0 : -ENOMEM;
    for (size_t i = 0; i < count && r >= 0; i++)
        r = read_ip(&list->addresses[i], strsep(&rest, ","), family, reason) ? 0 : -EINVAL;
    free(copy);
    if (r < 0) {
        free(list);
        return r;
    }
    list->authority = lull__address_format(&list->addresses[0]);
    *ret = &list->base;
    return 0;
}

static int create_ipv4(lull__resolver **ret, const char *target, lull__reason *reason)
{
    return create_ips(ret, target, AF_INET, reason);
}

static int create_ipv6(lull__resolver **ret, const char *target, lull__reason *reason)
{
    return create_ips(ret, target, AF_INET6, reason);
}

static void fixed_resolve(lull__resolver *resolver)
{
    fixed_list *list = (fixed_list *)resolver;
    if (!resolver->is_heard)
        lull__resolver_report(resolver, list->addresses, list->count);
}

static void fixed_free(lull__resolver *resolver)
{
    free(resolver);
}

static const lull__resolver_kind *const KINDS[] = {
    &lull__dns_resolver,
    &lull__dir_resolver,
    &lull__etcd_resolver,
    &lull__consul_resolver,
    &(const lull__resolver_kind){"ipv4", false, create_ipv4, fixed_resolve, fixed_free},
    &(const lull__resolver_kind){"ipv6", false, create_ipv6, fixed_resolve, fixed_free},
    &(const lull__resolver_kind){"unix", false, create_unix, fixed_resolve, fixed_free},
    &(const lull__resolver_kind){"unix-abstract", false, create_unix, fixed_resolve, fixed_free},
};

/* In "host:port" the host looks like a scheme, so an unknown one is refused only before a slash. */
static const lull__resolver_kind *kind_of(const char *target)
{
    size_t length = strcspn(target, ":");
    for (size_t i = 0; target[length] && i < LULL__COUNT(KINDS); i++)
        if (strlen(KINDS[i]->scheme) == length && strncmp(target, KINDS[i]->scheme, length) == 0)
            return KINDS[i];
    return target[length] && target[length + 1] == '/' ? NULL : &lull__dns_resolver;
}

int lull__resolver_new(lull__resolver **ret, const char *target)
{
    const lull__resolver_kind *kind = kind_of(target);
    lull__reason reason = {"its scheme is not known"};
    int r = kind ? kind->create(ret, target, &reason) : -EINVAL;
    if (r >= 0)
        (*ret)->kind = kind;
    else if (r != -ENOMEM)
        lull__log(LULL_LOG_ERROR, "bad target \"%s\": %s", lull__url_redact(target).text,
                  reason.text);
    return r;
}
