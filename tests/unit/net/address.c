#include <errno.h>

#include "tests/unit/net/link.h"

static const struct {
    const char *text, *shown;
} good[] = {
    {"1.2.3.4:80", "1.2.3.4:80"},
    {"1.2.3.4", "1.2.3.4:443"},
    {":65535", "0.0.0.0:65535"},
    {"[::1]:0", "[::1]:0"},
    {"[::1]", "[::1]:443"},
    {"2001:db8::7", "[2001:db8::7]:443"},
    {"[fe80::1%lo]:5", "[fe80::1%1]:5"},
    {"[::ffff:1.2.3.4]:80", "1.2.3.4:80"},
    {"unix:a b/é", "unix:a b/é"},
    {"unix:///run/x", "unix:/run/x"},
    {"unix:////x", "unix:////x"},
    {"unix-abstract:name", "unix-abstract:name"},
};

TEST_EACH(an_address_is_shown_in_a_form_that_reads_back, LULL__COUNT(good))
{
    lull__address address;
    lull__reason reason;
    ck_assert_int_eq(lull__address_parse(&address, good[_i].text, 443, &reason), 0);
    lull__address_text shown = lull__address_format(&address);
    ck_assert_str_eq(shown.text, good[_i].shown);
    lull__address again = address_of(shown.text);
    ck_assert(lull__address_equal(&address, &again));
}

static const struct {
    const char *text, *why;
} bad[] = {
    {"", "is empty"},          {"1.2.3.4", "has no port"},          {"host:", "not a number"},
    {"host:65536", "65535"},   {"host:-1", "not a number"},         {"host: 1", "not a number"},
    {"[::1", "[ipv6]:port"},   {"[::1]80", "[ipv6]:port"},          {"[1.2.3.4]:1", "[ipv6]:port"},
    {"[::g]:1", "valid IPv6"}, {"[::1%no-such]:1", "IPv6"},         {"unix:", "no path"},
    {"unix://host/x", "///"},  {"h:99999999999999999999", "65535"},
};

TEST_EACH(a_malformed_address_is_named_with_its_fault, LULL__COUNT(bad))
{
    lull__address address;
    lull__reason reason;
    ck_assert_int_eq(lull__address_parse(&address, bad[_i].text, -1, &reason), -EINVAL);
    assert_contains(reason.text, bad[_i].text);
    assert_contains(reason.text, bad[_i].why);
}

TEST(a_unix_path_may_have_107_bytes)
{
    char text[120] = "unix:";
    memset(text + 5, 'x', 107);
    lull__address address = address_of(text);
    lull__address_text shown = lull__address_format(&address);
    ck_assert_str_eq(shown.text, text);

    text[5 + 107] = 'x';
    lull__reason reason;
    ck_assert_int_eq(lull__address_parse(&address, text, -1, &reason), -EINVAL);
}

TEST(a_name_is_split_and_resolved_but_not_parsed)
{
    lull__address found[4];
    lull__reason reason;
    char host[10];
    ck_assert_int_eq(lull__address_parse(found, "localhost:7", -1, &reason), -ENOENT);
    ck_assert_int_eq(lull__address_split("localhost:7", -1, host, sizeof host, &reason), 7);
    ck_assert_str_eq(host, "localhost");
    ck_assert_int_eq(lull__address_split("localhosts:7", -1, host, sizeof host, &reason), -EINVAL);

    int count = lull__address_resolve(found, 4, "localhost:7", &reason);
    lull__address loopback = address_of("127.0.0.1:7");
    int matches = 0;
    for (int i = 0; i < count; i++)
        matches += lull__address_equal(&found[i], &loopback);
    ck_assert_int_eq(matches, 1);
}

TEST(an_empty_host_is_one_wildcard)
{
    lull__address found[4];
    lull__reason reason;
    ck_assert_int_eq(lull__address_resolve(found, 4, ":7", &reason), 1);
    ck_assert(lull__address_is_wildcard(found));
    ck_assert_int_eq(lull__address_port(found), 7);
}

TEST(addresses_differ_by_host_port_family_and_path)
{
    static const char *const texts[] = {"1.2.3.4:1", "1.2.3.4:2", "1.2.3.5:1", "[::1]:1",
                                        "[::2]:1",   "unix:a",    "unix:b",    "unix-abstract:a"};
    for (size_t i = 0; i < LULL__COUNT(texts); i++) {
        lull__address a = address_of(texts[i]);
        ck_assert(!lull__address_is_wildcard(&a));
        for (size_t j = 0; j < LULL__COUNT(texts); j++) {
            lull__address b = address_of(texts[j]);
            ck_assert_int_eq(lull__address_equal(&a, &b), i == j);
        }
    }
}
