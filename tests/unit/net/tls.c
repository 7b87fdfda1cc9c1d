#include "net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/unit/net/link.h"

typedef enum { WHOLE, HALF, FROM_WINDOWS } copy_kind;

static void copy(const char *from, const char *to, copy_kind kind)
{
    char text[4096];
    FILE *in = fopen(from, "re");
    FILE *out = fopen(to, "we");
    ck_assert(in && out);
    size_t size = fread(text, 1, sizeof text, in) / (kind == HALF ? 2 : 1);
    fputs(kind == FROM_WINDOWS ? "\xef\xbb\xbf" : "", out);
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%s%c", text[i] == '\n' && kind == FROM_WINDOWS ? "\r" : "", text[i]);
    ck_assert_int_eq(fclose(in) | fclose(out), 0);
}

/* Whether a new connection gets a certificate for `name`. */
static bool serves(lull_tls *tls, const char *name)
{
    test_link link =
        link_open(client_tls(TLS_OPTIONS(.ca_file = PEM("ca"))), lull__tls_ref(tls), name);
    link_close(&link);
    return link.client_result == 0;
}

static const struct {
    const char *certificate, *key, *ca;
    int error;
    const char *logged;
} faults[] = {
    {NULL, NULL, NULL, -EINVAL, "both a certificate_file and a key_file"},
    {PEM("server"), NULL, NULL, -EINVAL, "both a certificate_file and a key_file"},
    {PEM("none"), KEY("server"), NULL, -ENOENT, "none.pem: No such file"},
    {PEM("server"), KEY("none"), NULL, -ENOENT, "none.key: No such file"},
    {PEM("server"), KEY("server"), PEM("none"), -ENOENT, "none.pem: No such file"},
    {KEY("server"), KEY("server"), NULL, -EINVAL, "server.key: it is not a list of whole PEM"},
    {PEM("server"), PEM("server"), NULL, -EINVAL, "server.pem: it holds no whole PEM private key"},
    {PEM("server"), KEY("server"), "/dev/null", -EINVAL, "CA file /dev/null: it is not a list"},
    {PEM("server"), KEY("client"), NULL, -EINVAL, "client.key: it does not match"},
    {PEM("server"), KEY("rsa"), NULL, -EINVAL, "rsa.key: it does not match"},
    {PEM("server"), KEY("encrypted"), NULL, -EINVAL, "encrypted.key: it is encrypted"},
};

TEST_EACH(a_bad_file_is_named_with_its_fault, LULL__COUNT(faults))
{
    lull_tls *tls = NULL;
    int r = lull_tls_new_server(&tls,
                                TLS_OPTIONS(.certificate_file = faults[_i].certificate,
                                            .key_file = faults[_i].key, .ca_file = faults[_i].ca));
    ck_assert_int_eq(r, faults[_i].error);
    ck_assert_ptr_null(tls);
    ck_assert(unit_logged(faults[_i].logged));
    ck_assert_uint_eq(ERR_peek_error(), 0);
}

TEST(files_may_have_crlf_and_a_byte_order_mark)
{
    enter_scratch_folder();
    copy(PEM("chained"), "my chain.pem", FROM_WINDOWS);
    copy(KEY("chained"), "ключ.pem", FROM_WINDOWS);
    copy(PEM("ca"), "ca.pem", FROM_WINDOWS);
    const lull_tls_options *options = TLS_OPTIONS(.certificate_file = "my chain.pem",
                                                  .key_file = "ключ.pem", .ca_file = "ca.pem");
    test_link link = link_open(client_tls(options), server_tls(options), "a.wild.test");
    ck_assert_int_eq(link.client_result, 0);
    ck_assert_int_eq(link.server_result, 0);
    link_close(&link);
}

static lull_tls *serve_from_copies(void)
{
    enter_scratch_folder();
    copy(PEM("server"), "pem", WHOLE);
    copy(KEY("server"), "key", WHOLE);
    return server_tls(TLS_OPTIONS(.certificate_file = "pem", .key_file = "key"));
}

TEST(a_reload_takes_only_a_whole_pair)
{
    lull_tls *tls = serve_from_copies();
    copy(PEM("client"), "pem", HALF);
    ck_assert_int_eq(lull_tls_reload(tls), -EINVAL);
    copy(PEM("client"), "pem", WHOLE);
    ck_assert_int_eq(lull_tls_reload(tls), -EINVAL);
    ck_assert(serves(tls, "localhost"));
    copy(KEY("client"), "key", WHOLE);
    ck_assert_int_eq(lull_tls_reload(tls), 0);
    ck_assert(serves(tls, "client.test"));
    lull_tls_unref(tls);
}

TEST(changed_files_are_picked_up_once_both_are_there)
{
    lull_tls *tls = serve_from_copies();
    copy(PEM("client"), "pem", WHOLE);
    ck_assert(serves(tls, "localhost"));
    ck_assert(unit_logged("keeping the old settings"));
    copy(KEY("client"), "key", WHOLE);
    while (!serves(tls, "client.test"))
        usleep(100000);
    ck_assert(!serves(tls, "localhost"));
    lull_tls_unref(tls);
}
