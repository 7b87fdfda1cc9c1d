/* Writing log lines. Control characters are replaced, so a peer's text cannot forge a line. */
#pragma once

#include <lull/log.h>
#include <stdbool.h>
#include <stdint.h>

void lull__log(lull_log_level level, const char *format, ...) LULL_PRINTF(2, 3);

/* Logs an error line that ends in the text of `error`, a negative errno. */
void lull__log_failure(int error, const char *format, ...) LULL_PRINTF(2, 3);

/* The same, as an expression whose value is `error`. It evaluates `error` once, first. */
#define lull__log_errno(error, ...)                  \
    __extension__({                                  \
        int lull__error = (error);                   \
        lull__log_failure(lull__error, __VA_ARGS__); \
        lull__error;                                 \
    })

/* For what a peer can cause at will: true for the first time, the second, the fourth and so on, so
 * that a flood cannot fill the log. */
static inline bool lull__log_is_due(uint64_t count)
{
    return !(count & (count - 1));
}

#define LULL__OUT_OF_MEMORY "out of memory"

/* The cause of a failure, in words, for a status message or a log line. */
typedef struct {
    char text[256];
} lull__reason;

void lull__reason_set(lull__reason *reason, const char *format, ...) LULL_PRINTF(2, 3);
