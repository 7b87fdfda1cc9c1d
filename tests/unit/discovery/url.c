/* Registries' URLs. */
#include "discovery/url.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "tests/support/unit.h"

static lull__url parse(const char *text)
{
    lull__url url;
    lull__reason reason = {""};
    ck_assert_msg(lull__url_parse(&url, text, &reason) == 0, "%s", reason.text);
    return url;
}

TEST(every_part_is_read_and_decoded)
{
    lull__url url = parse("etcd://m%65:p@ss:%2F@a,b:1,[::1]:2/prod/or%64ers/"
                          "?ttl=5s&advertise=me:3&ca_file=/a%20b&server_name=etcd.test&");
    ck_assert_int_eq(url.scheme, LULL__ETCD);
    ck_assert_str_eq(url.user, "me");
    ck_assert_str_eq(url.secret, "p@ss:/");
    ck_assert_uint_eq(url.n_endpoints, 3);
    ck_assert_str_eq(lull__endpoint_complete(url.endpoints[0], 9).text, "a:9");
    ck_assert_str_eq(lull__endpoint_complete(url.endpoints[2], 9).text, "[::1]:2");
    ck_assert_str_eq(url.service, "prod/orders");
    ck_assert_int_eq(url.ttl_seconds, 5);
    ck_assert_str_eq(url.advertise, "me:3");
    ck_assert_str_eq(url.ca_file, "/a b");
    ck_assert(url.tls);
    ck_assert_str_eq(url.shown.text, "etcd://***@a,b:1,[::1]:2/prod/or%64ers/");
    lull__url_clear(&url);
}

TEST(a_folder_may_have_spaces_and_an_at_sign)
{
    lull__url url = parse("dir:///run/my app@1");
    ck_assert_str_eq(url.service, "/run/my app@1");
    ck_assert_str_eq(url.shown.text, "dir:///run/my app@1");
    lull__url_clear(&url);
}

static const struct {
    const char *url, *why;
} bad[] = {
    {"", "does not begin with"},
    {"etcd:/me:hush@a/b", "does not begin with"},
    {"me:hush@a/b", "does not begin with"},
    {"dir://", "must be absolute"},
    {"dir:///", "no folder"},
    {"dir:///a%00b", "control character"},
    {"dir:///a%2", "escape"},
    {"dir:///a?token=hush", "no parameter \"token\""},
    {"etcd:///a", "each host"},
    {"etcd://a,/b", "each host"},
    {"etcd://a:0/b", "each host"},
    {"etcd://unix/b", "each host"},
    {"etcd://a:65536/b", "each host"},
    {"etcd://a b/c", "each host"},
    {"etcd://0.0.0.0:1/c", "each host"},
    {"etcd://a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a/b", "more than 16"},
    {"etcd://a/", "no service"},
    {"etcd://a/%ff", "not ASCII"},
    {"etcd://me@a/b", "go together"},
    {"etcd://:hush@a/b", "user is empty"},
    {"etcd://me:hush/hush@a/b", "must be escaped"},
    {"etcd://me:hush?hush=1@a/b", "must be escaped"},
    {"etcd://me:hush#hush@a/b", "%23"},
    {"etcd://me:hush@a/b?password_file=c", "both"},
    {"etcd://a/b?key_file=c", "go together"},
    {"etcd://a/b?tls=yes", "tls must be"},
    {"etcd://a/b?tls=false&ca_file=c", "tls must be"},
    {"etcd://a/b?ttl=1&ttl=2", "twice"},
    {"etcd://a/b?ttl=500ms", "whole seconds"},
    {"etcd://a/b?ttl=99999999999999999999", "whole seconds"},
    {"consul://a,b/c", "one host"},
    {"consul://hush@a/b", "no user"},
    {"consul://a/b/c", "not a path"},
    {"consul://a/..", "not a path"},
    {"consul://a/b?hush", "name=value"},
    {"consul://a/b?token=hush@hush", "must be escaped"},
    {"consul://a/b?token=hush%0D%0AHost:c", "control character"},
    {"consul://a/b?server_name=c/d", "server_name"},
};

TEST_EACH(a_malformed_url_is_refused_without_showing_its_secret, LULL__COUNT(bad))
{
    lull__url url;
    lull__reason reason;
    ck_assert_int_eq(lull__url_parse(&url, bad[_i].url, &reason), -EINVAL);
    ck_assert_msg(strstr(reason.text, bad[_i].why), "%s", reason.text);
    ck_assert_ptr_null(strstr(reason.text, "hush"));
    lull__url_text shown = lull__url_redact(bad[_i].url);
    ck_assert_ptr_null(strstr(shown.text, "hush"));
}

TEST(the_length_is_limited)
{
    lull__url url;
    char text[LULL__MAX_URL_BYTES + 2] = "dir:///";
    memset(strchr(text, '\0'), 'a', LULL__MAX_URL_BYTES + 1 - strlen(text));
    ck_assert_int_eq(lull__url_parse(&url, text, &(lull__reason){""}), -EINVAL);
    text[LULL__MAX_URL_BYTES] = '\0';
    url = parse(text);
    lull__url_clear(&url);
}
