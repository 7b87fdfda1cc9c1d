/* A server's statistics in Prometheus' text format. */
#pragma once

#include <event2/buffer.h>
#include <lull/base.h>

#define LULL__METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Appends them to `out`. Any thread. */
int lull__metrics_write(lull_server *server, struct evbuffer *out);
