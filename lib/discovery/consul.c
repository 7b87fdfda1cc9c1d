/* Requests to a Consul agent, and its entries. */
#include "discovery/consul.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "net/address.h"

#define INDEX_HEADER "X-Consul-Index:"
#define TOKEN_HEADER "X-Consul-Token: "

enum { DEFAULT_PORT = 8500, DEFAULT_TLS_PORT = 8501 };
enum { WAIT_SECONDS = 10, MIN_REAP_SECONDS = 60, HTTP_OK = 200, HTTP_NOT_FOUND = 404 };

typedef struct {
    CURL *easy;
    CURLU *url;
    struct curl_slist *headers, *route;
    char *body;
    size_t size, capacity;
    uint64_t index;
} exchange;

static void request_clear(exchange *request)
{
    curl_easy_cleanup(request->easy);
    curl_url_cleanup(request->url);
    curl_slist_free_all(request->headers);
    curl_slist_free_all(request->route);
    free(request->body);
}

static size_t take_body(char *bytes, size_t one, size_t count, void *arg)
{
    exchange *request = arg;
    size_t size = request->size + one * count;
    if (count == 0 || size > LULL__MAX_LISTING_BYTES)
        return 0;
    if (size > request->capacity) {
        char *grown = realloc(request->body, 2 * size);
        if (!grown)
            return 0;
        request->body = grown;
        request->capacity = 2 * size;
    }
    memcpy(request->body + request->size, bytes, count);
    request->size = size;
    return count;
}

static size_t take_header(char *bytes, size_t one, size_t count, void *arg)
{
    char line[64];
    snprintf(line, sizeof line, "%.*s", (int)count, bytes);
    if (strncasecmp(line, INDEX_HEADER, strlen(INDEX_HEADER)) == 0)
        ((exchange *)arg)->index = strtoull(line + strlen(INDEX_HEADER), NULL, 10);
    return one * count;
}

/* The functions that set a request up return false without memory. */
static bool add_query(exchange *request, const char *name, const char *value)
{
    char part[LULL__MAX_URL_BYTES];
    snprintf(part, sizeof part, "%s=%s", name, value ? value : "");
    return !value ||
           !curl_url_set(request->url, CURLUPART_QUERY, part, CURLU_APPENDQUERY | CURLU_URLENCODE);
}

static bool set_target(exchange *request, const lull__url *url, const char *path, const char *name)
{
    int port = url->tls ? DEFAULT_TLS_PORT : DEFAULT_PORT;
    lull__endpoint agent = lull__endpoint_complete(url->endpoints[0], port);
    lull__endpoint named =
        url->server_name ? lull__endpoint_complete(url->server_name, port) : agent;
    char *escaped = curl_easy_escape(request->easy, name ? name : "", 0);
    if (!escaped)
        return false;
    char text[2048];
    snprintf(text, sizeof text, "http%s://%s/v1/%s%s", url->tls ? "s" : "", named.text, path,
             escaped);
    curl_free(escaped);
    if (curl_url_set(request->url, CURLUPART_URL, text, 0))
        return false;

    /* The URL has the name that TLS checks; this says where to connect. */
    snprintf(text, sizeof text, "::%s", agent.text);
    request->route = curl_slist_append(NULL, text);
    return request->route && !curl_easy_setopt(request->easy, CURLOPT_CONNECT_TO, request->route) &&
           !curl_easy_setopt(request->easy, CURLOPT_CURLU, request->url);
}

static bool set_options(exchange *request, const lull__url *url)
{
    CURL *easy = request->easy;
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, request);
    if (url->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    /* A proxy from the environment is for other traffic, and must not see the token. */
    return !curl_easy_setopt(easy, CURLOPT_PROXY, "") &&
           (!url->ca_file || !curl_easy_setopt(easy, CURLOPT_CAINFO, url->ca_file)) &&
           !curl_easy_setopt(easy, CURLOPT_SSLCERT, url->certificate_file) &&
           !curl_easy_setopt(easy, CURLOPT_SSLKEY, url->key_file);
}

static int out_of_memory(lull__registry *registry)
{
    return lull__registry_fail_errno(registry, -ENOMEM, "cannot ask Consul");
}

static int set_token(exchange *request, lull__registry *registry)
{
    lull__small_file secret;
    if (lull__registry_secret(registry, &secret) < 0)
        return -EINVAL;
    const char *token = secret.text[0] ? secret.text : secure_getenv("CONSUL_HTTP_TOKEN");
    if (!token || !*token)
        return 0;
    char line[sizeof TOKEN_HEADER + sizeof secret];
    snprintf(line, sizeof line, TOKEN_HEADER "%s", token);
    line[strcspn(line, "\r\n")] = '\0';
    request->headers = curl_slist_append(NULL, line);
    curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers);
    return request->headers ? 0 : out_of_memory(registry);
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static int prepare(exchange *request, lull__consul *consul, lull__registry *registry,
                   const char *path, const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libcurl);
    if (!consul->multi)
        consul->multi = curl_multi_init();
    request->easy = curl_easy_init();
    request->url = curl_url();
    if (!consul->multi || !request->easy || !request->url ||
        !set_target(request, &registry->url, path, name) || !set_options(request, &registry->url))
        return out_of_memory(registry);
    return set_token(request, registry);
}

static CURLcode transfer(CURLM *multi, CURL *easy, lull__errand *errand, lull__time deadline)
{
    if (curl_multi_add_handle(multi, easy))
        return CURLE_OUT_OF_MEMORY;
    int running = 1;
    while (!curl_multi_perform(multi, &running) && running) {
        struct curl_waitfd bell = {.fd = errand->bell, .events = CURL_WAIT_POLLIN};
        int ms = lull__errand_ms_left(errand, deadline);
        if (ms == 0 || curl_multi_wait(multi, &bell, 1, ms, NULL))
            break;
        lull__errand_hush(errand);
    }
    const CURLMsg *end = curl_multi_info_read(multi, &running);
    CURLcode result = end ? end->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(multi, easy);
    return result;
}

/* Some of Consul's refusals quote the token. */
static int explain_refusal(const exchange *request, lull__registry *registry, long status)
{
    const char *token = request->headers ? request->headers->data + strlen(TOKEN_HEADER) : NULL;
    const char *body = request->body ? request->body : "";
    const char *quote = token ? memmem(body, request->size, token, strlen(token)) : NULL;
    size_t length = quote ? (size_t)(quote - body) : request->size;
    while (length > 0 && body[length - 1] == '\n')
        length--;
    return lull__registry_fail(registry, status == HTTP_NOT_FOUND ? -ENOENT : -EPROTO,
                               "HTTP %ld: %.*s", status, (int)LULL__MIN(length, 200), body);
}

static int perform(exchange *request, lull__consul *consul, lull__registry *registry,
                   lull__time wait)
{
    CURLcode result = transfer(consul->multi, request->easy, &registry->errand,
                               lull__now() + wait + registry->timeout);
    if (result == CURLE_WRITE_ERROR)
        return lull__registry_fail(registry, -EMSGSIZE, "the answer is too large");
    if (result)
        return lull__registry_fail(registry, -EHOSTDOWN, "%s", curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &status);
    return status == HTTP_OK ? 0 : explain_refusal(request, registry, status);
}

static bool set_body(exchange *request, const json_t *body)
{
    char text[4 * LULL__MAX_URL_BYTES];
    size_t length = body ? json_dumpb(body, text, sizeof text - 1, JSON_COMPACT) : 0;
    if (body && (length == 0 || length >= sizeof text))
        return false;
    text[length] = '\0';
    return !curl_easy_setopt(request->easy, CURLOPT_COPYPOSTFIELDS, text) &&
           !curl_easy_setopt(request->easy, CURLOPT_CUSTOMREQUEST, "PUT");
}

int lull__consul_put(lull__consul *consul, lull__registry *registry, lull__consul_change change)
{
    exchange request = {0};
    int r = prepare(&request, consul, registry, change.path, change.name);
    if (r >= 0 && !set_body(&request, change.body))
        r = out_of_memory(registry);
    if (r >= 0)
        r = perform(&request, consul, registry, 0);
    request_clear(&request);
    return r;
}

static bool set_filters(exchange *request, const lull__url *url, uint64_t index)
{
    char index_text[24];
    char wait_text[24];
    snprintf(index_text, sizeof index_text, "%" PRIu64, index);
    snprintf(wait_text, sizeof wait_text, "%ds", WAIT_SECONDS);
    return add_query(request, "passing", "true") && add_query(request, "dc", url->datacenter) &&
           add_query(request, "tag", url->tag) && add_query(request, "index", index_text) &&
           add_query(request, "wait", wait_text);
}

int lull__consul_list(lull__consul *consul, lull__registry *registry, uint64_t *index, json_t **ret)
{
    exchange request = {0};
    int r = prepare(&request, consul, registry, "health/service/", registry->url.service);
    if (r >= 0 && !set_filters(&request, &registry->url, *index))
        r = out_of_memory(registry);
    if (r >= 0) /* Consul adds up to a sixteenth to the wait. */
        r = perform(&request, consul, registry, *index ? LULL__SEC(WAIT_SECONDS) * 17 / 16 : 0);

    json_t *list =
        r < 0 ? NULL : json_loadb(request.body, request.size, JSON_DECODE_INT_AS_REAL, NULL);
    if (r >= 0 && (!json_is_array(list) || request.index == 0))
        r = lull__registry_fail(registry, -EPROTO, "the answer is not Consul's list of instances");
    /* An index that went back belongs to a new history. */
    *index = r < 0 || request.index < *index ? 0 : request.index;
    if (r >= 0)
        *ret = list;
    else
        json_decref(list);
    request_clear(&request);
    return r;
}

void lull__consul_close(lull__consul *consul)
{
    if (consul->multi)
        curl_multi_cleanup(consul->multi);
    consul->multi = NULL;
}

json_t *lull__consul_encode(const lull__url *url, const lull__entry *entry)
{
    char host[sizeof entry->address];
    char ttl[16];
    char reap[16];
    int port = lull__address_split(entry->address.text, -1, host, sizeof host, &(lull__reason){""});
    snprintf(ttl, sizeof ttl, "%ds", entry->ttl_seconds);
    snprintf(reap, sizeof reap, "%ds", LULL__MAX(entry->ttl_seconds, MIN_REAP_SECONDS));
    return json_pack("{s:s, s:s, s:s, s:i, s:[s*], s:{s:s, s:s, s:s}}", "ID", entry->id, "Name",
                     url->service, "Address", host, "Port", port, "Tags", url->tag, "Check", "TTL",
                     ttl, "Status", "passing", "DeregisterCriticalServiceAfter", reap);
}

static const char *text_of(const json_t *instance, const char *part, const char *field)
{
    const char *text = json_string_value(json_object_get(json_object_get(instance, part), field));
    return text ? text : "";
}

bool lull__consul_decode(const json_t *instance, lull__consul_instance *ret)
{
    snprintf(ret->name, sizeof ret->name, "%s/%s", text_of(instance, "Node", "Node"),
             text_of(instance, "Service", "ID"));
    const char *host = text_of(instance, "Service", "Address");
    if (!*host)
        host = text_of(instance, "Node", "Address");
    double port = json_number_value(json_object_get(json_object_get(instance, "Service"), "Port"));
    if (!*host || port < 1 || port > UINT16_MAX)
        return false;
    int length = snprintf(ret->address.text, sizeof ret->address.text,
                          strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, (int)port);
    return (size_t)length < sizeof ret->address.text;
}
