/* A proxy. It takes a message only when it can pass it on, so back-pressure runs from end to end.
 */
#include "proxy.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The two calls are on different loops, and either one's callback moves messages both ways. */
typedef struct {
    pthread_mutex_t lock;
    lull_call *front, *back;
    int watchers;
    bool headers_passed, requests_passed;
} relay;

/* lull refuses the keys that belong to one hop. */
static bool is_end_to_end(const lull_meta *entry)
{
    return strcmp(entry->key, "user-agent") != 0 && strcmp(entry->key, "content-length") != 0 &&
           strcmp(entry->key, "grpc-previous-rpc-attempts") != 0;
}

static void pass_metadata(relay *self, lull_section section)
{
    for (const lull_meta *each = NULL; (each = lull_call_next_meta(self->back, section, each));)
        if (is_end_to_end(each))
            lull_call_add_meta(self->front, section, each->key, each->value, each->size);
}

static void pass_headers(relay *self)
{
    if (self->headers_passed || !lull_call_next_meta(self->back, LULL_HEADERS, NULL))
        return;
    self->headers_passed = true;
    pass_metadata(self, LULL_HEADERS);
    lull_call_send_headers(self->front);
}

/* Returns 0 at the clean end of `from`. */
static int pass_messages(relay *self, lull_call *from, lull_call *to)
{
    while (lull_call_writable(to)) {
        lull_bytes message;
        int r = lull_call_recv_bytes(from, &message, LULL_NOWAIT);
        if (r <= 0)
            return r;
        pass_headers(self);
        r = lull_call_send_bytes(to, message, LULL_NOWAIT);
        if (r < 0)
            return r;
    }
    return -EAGAIN;
}

static void on_ready(lull_call *call, void *arg)
{
    (void)call;
    relay *self = arg;
    pthread_mutex_lock(&self->lock);
    if (self->back && !self->requests_passed && pass_messages(self, self->front, self->back) == 0) {
        self->requests_passed = true;
        lull_call_close_send(self->back);
    }
    if (self->back) {
        pass_headers(self);
        pass_messages(self, self->back, self->front);
    }
    pthread_mutex_unlock(&self->lock);
}

/* The front's end needs no passing on: it is the back's parent. */
static void on_closed(lull_call *call, void *arg)
{
    relay *self = arg;
    pthread_mutex_lock(&self->lock);
    if (call == self->back) {
        pass_headers(self);
        pass_metadata(self, LULL_TRAILERS);
        lull_call_finish(self->front, lull_call_code(call), "%s", lull_call_message(call));
    }
    bool last = --self->watchers == 0;
    pthread_mutex_unlock(&self->lock);
    if (!last)
        return;
    lull_call_unref(self->front);
    lull_call_unref(self->back);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const lull_watcher watcher = {sizeof watcher, .ready = on_ready, .closed = on_closed};

static int start_back(relay *self, lull_channel *backend)
{
    size_t count = 0;
    for (const lull_meta *each = NULL;
         (each = lull_call_next_meta(self->front, LULL_HEADERS, each));)
        count++;
    lull_meta *meta = calloc(count + 1, sizeof *meta);
    if (!meta)
        return -ENOMEM;
    lull_call_options options = {sizeof options, .parent = self->front, .meta = meta,
                                 .watcher = &watcher, .watcher_arg = self};
    for (const lull_meta *each = NULL;
         (each = lull_call_next_meta(self->front, LULL_HEADERS, each));)
        if (is_end_to_end(each))
            meta[options.n_meta++] = *each;

    lull_method method = {.path = lull_call_method(self->front), .kind = LULL_BIDI_STREAMING};
    pthread_mutex_lock(&self->lock);
    int r = lull_channel_start_bytes(backend, &method, NULL, &options, &self->back);
    self->watchers += r >= 0;
    pthread_mutex_unlock(&self->lock);
    free(meta);
    return r;
}

void proxy_call(lull_call *call, void *backend)
{
    relay *self = malloc(sizeof *self);
    if (!self)
        return;
    *self = (relay){PTHREAD_MUTEX_INITIALIZER, .front = lull_call_ref(call), .watchers = 1};
    int r = lull_call_watch(call, &watcher, self);
    if (r < 0)
        on_closed(call, self);
    else
        r = start_back(self, backend);
    if (r < 0)
        lull_call_finish(call, LULL_INTERNAL, "cannot pass the call on: %s", strerror(-r));
}
