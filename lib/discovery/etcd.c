/* Calls to an etcd cluster, and its entries in grpc-go's convention. */
#include "discovery/etcd.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PORT = 2379, MAX_VALUE_BYTES = 65536 };

static void wake(lull_call *call, void *errand)
{
    (void)call;
    lull__errand_wake(errand);
}

static void disconnect(lull__etcd *etcd)
{
    lull_channel_close(etcd->channel, lull_no_time());
    etcd->channel = NULL;
}

static void log_out(lull__etcd *etcd)
{
    free(etcd->token);
    etcd->token = NULL;
}

void lull__etcd_close(lull__etcd *etcd)
{
    disconnect(etcd);
    log_out(etcd);
}

/* A channel has one host, so that TLS checks that host's name, and so that a member which accepts
 * connections but answers nothing can be left for another. */
static int connect_to_host(lull__etcd *etcd, lull__registry *registry)
{
    const char *host = registry->url.endpoints[etcd->endpoint];
    char target[sizeof "dns:///" + sizeof(lull__endpoint)];
    snprintf(target, sizeof target, "dns:///%s", lull__endpoint_complete(host, DEFAULT_PORT).text);
    return lull_channel_new(&etcd->channel, target,
                            LULL_OPTIONS(lull_channel_options, .tls = registry->tls,
                                         .max_message_bytes = LULL__MAX_LISTING_BYTES));
}

static int start(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                 const ProtobufCMessage *request, lull_call **ret)
{
    const char *token = etcd->token ? etcd->token : "";
    /* With "hasleader", a member that is cut off from the others says so, and ends its watches. */
    const lull_meta meta[] = {{"hasleader", "true", 4}, {"token", token, strlen(token)}};
    const lull_watcher watcher = {.size = sizeof watcher, .ready = wake, .closed = wake};
    int r = etcd->channel ? 0 : connect_to_host(etcd, registry);
    if (r >= 0)
        r = lull_channel_start(etcd->channel, method, request,
                               LULL_OPTIONS(lull_call_options, .meta = meta,
                                            .n_meta = *token ? 2 : 1, .watcher = &watcher,
                                            .watcher_arg = &registry->errand),
                               ret);
    return r < 0 ? lull__registry_fail_errno(registry, r, "cannot call etcd") : 0;
}

int lull__etcd_open(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                    lull_call **ret)
{
    return start(etcd, registry, method, NULL, ret);
}

static int errno_of(lull_code code)
{
    switch (code) {
    case LULL_NOT_FOUND:
        return -ENOENT;
    case LULL_FAILED_PRECONDITION:
        return -ENOTSUP;
    case LULL_UNAUTHENTICATED:
    case LULL_INVALID_ARGUMENT: /* a token from before the last change of users or roles */
    case LULL_PERMISSION_DENIED:
        return -EACCES;
    default:
        return -EHOSTDOWN;
    }
}

int lull__etcd_give_up(lull__etcd *etcd, lull__registry *registry, lull_call *call)
{
    lull_call_finish(call, LULL_DEADLINE_EXCEEDED, "no answer in time");
    lull_code code = lull_call_code(call);
    int r = lull__registry_fail(registry, errno_of(code), "%.60s: %s: %.170s",
                                registry->url.endpoints[etcd->endpoint], lull_code_name(code),
                                lull_call_message(call));
    lull_call_unref(call);
    if (r == -EACCES)
        log_out(etcd);
    if (r == -EHOSTDOWN) {
        disconnect(etcd);
        etcd->endpoint = (etcd->endpoint + 1) % registry->url.n_endpoints;
    }
    return r;
}

static int exchange(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                    const ProtobufCMessage *request, lull_call **ret)
{
    lull__time deadline = lull__now() + registry->timeout;
    lull_call *call = NULL;
    int r = start(etcd, registry, method, request, &call);
    if (r < 0)
        return r;
    while (lull_call_code(call) == LULL_PENDING &&
           lull__errand_wait(&registry->errand, -1, deadline))
        continue;
    if (lull_call_code(call) != LULL_OK)
        return lull__etcd_give_up(etcd, registry, call);
    if (ret)
        *ret = call;
    else
        lull_call_unref(call);
    return 0;
}

static int log_in(lull__etcd *etcd, lull__registry *registry)
{
    lull__small_file password;
    int r = lull__registry_secret(registry, &password);
    if (r < 0)
        return -EINVAL;
    Lull__Etcdserverpb__Login login = LULL__ETCDSERVERPB__LOGIN__INIT;
    login.user = lull__etcd_bytes(registry->url.user);
    login.password = lull__etcd_bytes(password.text);

    lull_call *call = NULL;
    r = exchange(etcd, registry, lull__etcdserverpb_auth_authenticate_method, &login.base, &call);
    if (r < 0 && r != -ENOTSUP) /* which says that authentication is off */
        return r;
    etcd->token = strdup(call ? lull__etcdserverpb_auth_authenticate_response(call)->token : "");
    lull_call_unref(call);
    return etcd->token ? 0 : lull__registry_fail_errno(registry, -ENOMEM, "cannot log in");
}

static int call_one_host(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                         const ProtobufCMessage *request, lull_call **ret)
{
    if (etcd->token || !registry->url.user) {
        int r = exchange(etcd, registry, method, request, ret);
        if (r != -EACCES || !registry->url.user) /* otherwise the token may have expired */
            return r;
    }
    int r = log_in(etcd, registry);
    return r < 0 ? r : exchange(etcd, registry, method, request, ret);
}

int lull__etcd_call(lull__etcd *etcd, lull__registry *registry, const lull_method *method,
                    const ProtobufCMessage *request, lull_call **ret)
{
    for (size_t tried = 0; tried < registry->url.n_endpoints; tried++) {
        if (lull__errand_ms_left(&registry->errand, LULL__NEVER) == 0)
            return lull__registry_fail(registry, -ECANCELED, "interrupted");
        int r = call_one_host(etcd, registry, method, request, ret);
        if (r != -EHOSTDOWN)
            return r;
    }
    /* A cluster that was restored from a backup keeps a call with a newer token waiting. */
    log_out(etcd);
    return -EHOSTDOWN;
}

lull__etcd_key lull__etcd_entry_key(const lull__url *url, const char *id)
{
    lull__etcd_key key;
    snprintf(key.text, sizeof key.text, "%s/%s", url->service, id);
    return key;
}

lull__etcd_key lull__etcd_end_key(const lull__url *url)
{
    lull__etcd_key key;
    snprintf(key.text, sizeof key.text, "%s%c", url->service, '/' + 1);
    return key;
}

char *lull__etcd_encode(const lull__entry *entry)
{
    json_t *value = json_pack("{s:i, s:s, s:n}", "Op", 0, "Addr", entry->address.text, "Metadata");
    char text[2 * sizeof entry->address];
    size_t length = json_dumpb(value, text, sizeof text, JSON_COMPACT);
    json_decref(value);
    return length > 0 && length <= sizeof text ? strndup(text, length) : NULL;
}

int lull__etcd_decode(ProtobufCBinaryData value, lull__endpoint *ret)
{
    if (value.len == 0 || value.len > MAX_VALUE_BYTES)
        return -EBADMSG;
    json_t *parsed = json_loadb((const char *)value.data, value.len, JSON_DECODE_INT_AS_REAL, NULL);
    const char *address = json_string_value(json_object_get(parsed, "Addr"));
    bool valid = address && strlen(address) < sizeof ret->text;
    if (valid)
        snprintf(ret->text, sizeof ret->text, "%s", address);
    json_decref(parsed);
    return valid ? 0 : -EBADMSG;
}
