/* Where servers are found: a channel's target, a registry's URL, and an entry in etcd.
 * Nothing here connects to anything. */
#include <string.h>

#include "client/resolver.h"
#include "discovery/etcd.h"
#include "discovery/url.h"
#include "tests/fuzz/fuzz.h"

/* The seeds use this as their password or token. */
#define SECRET "hunter2"

static void require_dialable(const char *address)
{
    lull__reason reason;
    REQUIRE(lull__is_dialable(address, 1, &reason));
    lull__endpoint whole = lull__endpoint_complete(address, 1);
    REQUIRE(lull__is_dialable(whole.text, -1, &reason));
}

static bool has_once(const char *text, const char *part)
{
    const char *first = strstr(text, part);
    return first && !strstr(first + 1, part);
}

static void parse_url(const char *text)
{
    lull__url url;
    lull__reason reason = {""};
    if (lull__url_parse(&url, text, &reason) < 0) {
        REQUIRE(reason.text[0] && strlen(lull__url_redact(text).text) <= strlen(text) + 3);
        return;
    }
    REQUIRE(*url.service && (url.n_endpoints == 0) == (url.scheme == LULL__DIR));
    REQUIRE(url.ttl_seconds >= 0 && url.ttl_seconds <= LULL__MAX_TTL_SECONDS);
    for (size_t i = 0; i < url.n_endpoints; i++)
        require_dialable(url.endpoints[i]);
    if (url.secret && strstr(url.secret, SECRET) && !strchr(text, '%') && has_once(text, SECRET))
        REQUIRE(!strstr(url.shown.text, SECRET));
    lull__url_clear(&url);
}

/* A registry's resolver would open the files that its URL names, and the system's certificates. */
static void parse_target(const char *text)
{
    lull__resolver *resolver = NULL;
    if (strstr(text, "_file") || strstr(text, "tls") || strstr(text, "server_name") ||
        lull__resolver_new(&resolver, text) < 0)
        return;
    REQUIRE(resolver->authority);
    resolver->kind->free(resolver);
}

static void ignore(void *arg, lull_log_level level, const char *line)
{
    (void)arg, (void)level, (void)line;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lull_log_set_handler(LULL_LOG_ERROR, ignore, NULL);
    char *text = strndup(size ? (const char *)data : "", size);
    REQUIRE(text);
    parse_url(text);
    parse_target(text);
    free(text);
#ifdef HAVE_JANSSON
    lull__endpoint address;
    if (lull__etcd_decode((ProtobufCBinaryData){size, (uint8_t *)data}, &address) >= 0)
        REQUIRE(memchr(address.text, '\0', sizeof address.text));
#endif
    return 0;
}
