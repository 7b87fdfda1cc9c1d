/* Where lull's log lines go. By default: standard error, from LULL_LOG_INFO up. */
#ifndef LULL_LOG_H
#define LULL_LOG_H

#include <lull/base.h>

LULL_BEGIN_DECLS

typedef enum { LULL_LOG_DEBUG, LULL_LOG_INFO, LULL_LOG_WARNING, LULL_LOG_ERROR } lull_log_level;

/* Gets one line, lent for the call, with no newline or other control character. It is called from
 * any thread, one line at a time. It should not block, and must not call lull. */
typedef void lull_log_fn(void *arg, lull_log_level level, const char *line);

/* Sends the process's lines from `least` up to `handler`, or to standard error if that is NULL.
 * `arg` stays yours, and is not used once the handler is replaced. Any thread; cannot fail. */
void lull_log_set_handler(lull_log_level least, lull_log_fn *handler, void *arg);

LULL_END_DECLS
#endif
