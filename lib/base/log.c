/* Writing log lines. */
#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE = 1024 };

static struct {
    pthread_mutex_t lock;
    _Atomic lull_log_level least;
    lull_log_fn *handler;
    void *arg;
} sink = {.lock = PTHREAD_MUTEX_INITIALIZER, .least = LULL_LOG_INFO};

void lull_log_set_handler(lull_log_level least, lull_log_fn *handler, void *arg)
{
    pthread_mutex_lock(&sink.lock);
    sink.least = least;
    sink.handler = handler;
    sink.arg = arg;
    pthread_mutex_unlock(&sink.lock);
}

static void emit(lull_log_level level, char *line)
{
    static const char *const labels[] = {"debug: ", "", "warning: ", "error: "};

    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';

    pthread_mutex_lock(&sink.lock);
    if (sink.handler)
        sink.handler(sink.arg, level, line);
    else
        fprintf(stderr, "lull: %s%s\n", labels[level], line);
    pthread_mutex_unlock(&sink.lock);
}

void lull__log(lull_log_level level, const char *format, ...)
{
    if (level < atomic_load_explicit(&sink.least, memory_order_relaxed))
        return;
    char line[MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    emit(level, line);
}

void lull__log_failure(int error, const char *format, ...)
{
    char what[MAX_LINE];
    char why[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    lull__log(LULL_LOG_ERROR, "%s: %s", what, strerror_r(-error, why, sizeof why));
}

void lull__reason_set(lull__reason *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
}
