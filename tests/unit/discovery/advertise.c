/* The address that a server gives a registry. Nothing here opens a socket to it. */
#include "server/advertise.h"

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"

static int advertise(lull__endpoint *ret, const char *listening, const char *wanted,
                     lull__scheme scheme)
{
    lull__address listener;
    lull__reason reason;
    ck_assert_int_eq(lull__address_parse(&listener, listening, -1, &reason), 0);
    return lull__advertise(ret, wanted, &listener, scheme, &reason);
}

static const struct {
    const char *listening, *wanted;
    lull__scheme scheme;
    int error;
    const char *advertised;
} cases[] = {
    {"127.0.0.1:7", NULL, LULL__ETCD, 0, "127.0.0.1:7"},
    {"[::1]:7", NULL, LULL__CONSUL, 0, "[::1]:7"},
    {"0.0.0.0:7", "a.test", LULL__ETCD, 0, "a.test:7"},
    {"0.0.0.0:7", "a.test:8", LULL__ETCD, 0, "a.test:8"},
    {"0.0.0.0:7", "::1", LULL__ETCD, 0, "[::1]:7"},
    {"0.0.0.0:7", "0.0.0.0", LULL__ETCD, -EINVAL, ""},
    {"0.0.0.0:7", "a\nttl=1", LULL__DIR, -EINVAL, ""},
    {"unix:/a", NULL, LULL__DIR, 0, "unix:/a"},
    {"unix:a", NULL, LULL__DIR, -EDESTADDRREQ, ""},
    {"unix:/a", NULL, LULL__ETCD, -EDESTADDRREQ, ""},
    {"unix:/a", "a.test", LULL__ETCD, -EINVAL, ""},
    {"unix:/a", "a.test:8", LULL__ETCD, 0, "a.test:8"},
};

TEST_EACH(the_choice_or_else_the_listener_is_advertised, LULL__COUNT(cases))
{
    lull__endpoint found = {""};
    ck_assert_int_eq(advertise(&found, cases[_i].listening, cases[_i].wanted, cases[_i].scheme),
                     cases[_i].error);
    ck_assert_str_eq(found.text, cases[_i].advertised);
}

TEST(a_wildcard_becomes_an_address_of_this_host_and_loopback_comes_last)
{
    lull__endpoint found;
    lull__address address;
    ck_assert_int_eq(advertise(&found, "0.0.0.0:7", NULL, LULL__ETCD), 0);
    ck_assert_int_eq(lull__address_parse(&address, found.text, -1, &(lull__reason){""}), 0);
    ck_assert_int_eq(lull__address_port(&address), 7);
    lull__address_set_port(&address, 0);

    struct ifaddrs *all;
    bool ours = false;
    bool has_network = false;
    ck_assert_int_eq(getifaddrs(&all), 0);
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!each->ifa_addr || each->ifa_addr->sa_family != AF_INET)
            continue;
        ours |= lull__address_equal(&address, &(lull__address){.any = *each->ifa_addr});
        has_network |= (each->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING;
    }
    freeifaddrs(all);
    ck_assert(ours);
    ck_assert(has_network == (strncmp(found.text, "127.", 4) != 0));
}
