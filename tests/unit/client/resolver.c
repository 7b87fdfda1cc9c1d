#include "client/resolver.h"

#include <errno.h>
#include <lull/client.h>

#include "base/macros.h"
#include "tests/support/unit.h"

static const struct {
    const char *target, *scheme, *authority;
} GOOD[] = {
    {"shop.test", "dns", "shop.test"},
    {"shop.test:80", "dns", "shop.test:80"},
    {"dns:shop.test:80", "dns", "shop.test:80"},
    {"dns:///shop_1.test.:80", "dns", "shop_1.test.:80"},
    {"dns://127.0.0.1/shop.test", "dns", "shop.test"},
    {"dns://[::1]:5353/shop.test", "dns", "shop.test"},
    {"127.0.0.1:80", "dns", "127.0.0.1:80"},
    {"[::1]:80", "dns", "[::1]:80"},
    {"unix", "dns", "unix"},
    {"ipv4:127.0.0.1", "ipv4", "127.0.0.1:443"},
    {"ipv4:///127.0.0.1:1,127.0.0.2:2", "ipv4", "127.0.0.1:1"},
    {"ipv6:::1,[::1]:2", "ipv6", "[::1]:443"},
    {"unix:relative/path", "unix", "localhost"},
    {"unix:///absolute/path", "unix", "localhost"},
    {"unix-abstract:name", "unix-abstract", "localhost"},
};

TEST_EACH(a_target_gives_its_resolver_and_authority, LULL__COUNT(GOOD))
{
    lull__resolver *resolver = NULL;
    ck_assert_int_eq(lull__resolver_new(&resolver, GOOD[_i].target), 0);
    ck_assert_str_eq(resolver->kind->scheme, GOOD[_i].scheme);
    ck_assert_str_eq(resolver->authority, GOOD[_i].authority);
    resolver->kind->free(resolver);
}
END_TEST

static const char *const BAD[] = {
    "",
    ":80",
    "shop.test:",
    "shop.test:0",
    "shop.test:65536",
    "shop.test:http",
    "shop test:80",
    "shop.test/path",
    "http://shop.test",
    "dns:",
    "dns:///",
    "dns://shop.test:80",
    "dns://name.test/shop.test",
    "dns:///unix:path",
    "[::1:80",
    "ipv4:",
    "ipv4::80",
    "ipv4:shop.test:80",
    "ipv4:127.0.0.1:0",
    "ipv4:127.0.0.1:80,",
    "ipv4:[::1]:80",
    "ipv4:unix:path",
    "ipv6:127.0.0.1:80",
    "unix:",
    "unix://host/path",
    "unix-abstract:",
};

TEST_EACH(a_malformed_target_is_an_error_that_names_it, LULL__COUNT(BAD))
{
    lull_channel *channel = NULL;
    ck_assert_int_eq(lull_channel_new(&channel, BAD[_i], NULL), -EINVAL);
    ck_assert_ptr_null(channel);
    lull__reason expected;
    lull__reason_set(&expected, "bad target \"%s\": ", BAD[_i]);
    ck_assert(unit_logged(expected.text));
}
END_TEST
