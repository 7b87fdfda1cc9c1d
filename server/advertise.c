/* The address under which a server appears in a registry. */
#include "server/advertise.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char name[IF_NAMESIZE];
} interface;

/* The kernel lists routes to one destination by their metric, best first. */
static interface default_interface(void)
{
    interface found = {""};
    char line[256];
    char destination[9];
    char mask[9];
    FILE *routes = fopen("/proc/net/route", "re");
    while (routes && !found.name[0] && fgets(line, sizeof line, routes)) {
        interface row;
        if (sscanf(line, "%15s %8s %*s %*s %*s %*s %*s %8s", row.name, destination, mask) == 3 &&
            strcmp(destination, "00000000") == 0 && strcmp(mask, "00000000") == 0)
            found = row;
    }
    if (routes)
        fclose(routes);
    return found;
}

/* How likely other hosts are to reach the address; 0 if a listener of `family` cannot use it. */
static int rank(const struct ifaddrs *candidate, int family, const interface *preferred)
{
    const struct sockaddr *address = candidate->ifa_addr;
    if (!address || !(candidate->ifa_flags & IFF_RUNNING) ||
        (address->sa_family != AF_INET && address->sa_family != family))
        return 0;
    if (address->sa_family == AF_INET6 &&
        IN6_IS_ADDR_LINKLOCAL(&((const struct sockaddr_in6 *)address)->sin6_addr))
        return 0;
    return 1 + (address->sa_family == AF_INET) + 2 * !(candidate->ifa_flags & IFF_LOOPBACK) +
           4 * (strcmp(candidate->ifa_name, preferred->name) == 0);
}

static int replace_wildcard(lull__address *address, lull__reason *reason)
{
    struct ifaddrs *all = NULL;
    interface preferred = default_interface();
    lull__address best = {0};
    int best_rank = 0;
    if (getifaddrs(&all) < 0)
        all = NULL;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        int its_rank = rank(each, address->any.sa_family, &preferred);
        if (its_rank <= best_rank)
            continue;
        best_rank = its_rank;
        best.size = each->ifa_addr->sa_family == AF_INET ? sizeof(struct sockaddr_in)
                                                         : sizeof(struct sockaddr_in6);
        memcpy(&best.storage, each->ifa_addr, best.size);
    }
    if (all)
        freeifaddrs(all);
    if (best_rank == 0) {
        lull__reason_set(reason, "the host's address is not known: set advertise");
        return -EDESTADDRREQ;
    }
    lull__address_set_port(&best, lull__address_port(address));
    *address = best;
    return 0;
}

static int from_listener(lull__endpoint *ret, lull__address address, lull__scheme scheme,
                         lull__reason *reason)
{
    int r = lull__address_is_wildcard(&address) ? replace_wildcard(&address, reason) : 0;
    if (r < 0)
        return r;
    lull__address_text shown = lull__address_format(&address);
    bool relative = strncmp(shown.text, "unix:", 5) == 0 && shown.text[5] != '/';
    if (address.any.sa_family == AF_UNIX && (scheme != LULL__DIR || relative)) {
        lull__reason_set(reason, "only dir:// lists a Unix socket, and only by an absolute path");
        return -EDESTADDRREQ;
    }
    snprintf(ret->text, sizeof ret->text, "%s", shown.text);
    return 0;
}

int lull__advertise(lull__endpoint *ret, const char *wanted, const lull__address *listener,
                    lull__scheme scheme, lull__reason *reason)
{
    if (!listener) {
        lull__reason_set(reason, "the server has no listener yet");
        return -EDESTADDRREQ;
    }
    if (!wanted)
        return from_listener(ret, *listener, scheme, reason);
    int port = lull__address_port(listener);
    if (!lull__is_dialable(wanted, port > 0 ? port : -1, reason))
        return -EINVAL;
    *ret = lull__endpoint_complete(wanted, port);
    return 0;
}
