/* Time and messages, as every part of lull-drill handles them. */
#ifndef LULL_DRILL_COMMON_H
#define LULL_DRILL_COMMON_H

#include <lull/base.h>

#define HOST "127.0.0.1"

/* Seconds on the monotonic clock. */
double now(void);

/* Shows a line on a terminal until the next line replaces it; does nothing elsewhere. */
void show_status(const char *format, ...) LULL_PRINTF(1, 2);

/* Writes a line to standard error. */
void say(const char *format, ...) LULL_PRINTF(1, 2);

/* Writes an error that names the program, and returns the negative errno `error`. */
int fail(int error, const char *format, ...) LULL_PRINTF(2, 3);

/* As fail(), with the text of the negative errno `error` after `what`. */
int fail_errno(int error, const char *what);

#endif
