/* Time and messages. */
#include "common.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

LULL_PRINTF(2, 0)
static void write_line(const char *prefix, const char *format, va_list arguments, const char *end)
{
    (void)fprintf(stderr, "%s%s", isatty(STDERR_FILENO) ? ERASE_LINE : "", prefix);
    (void)vfprintf(stderr, format, arguments);
    (void)fputs(end, stderr);
}

void show_status(const char *format, ...)
{
    va_list arguments;

    if (!isatty(STDERR_FILENO))
        return;
    va_start(arguments, format);
    write_line("", format, arguments, "");
    va_end(arguments);
}

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line("", format, arguments, "\n");
    va_end(arguments);
}

int fail(int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    write_line("lull-drill: ", format, arguments, "\n");
    va_end(arguments);
    return error;
}

int fail_errno(int error, const char *what)
{
    return fail(error, "%s: %s", what, strerror(-error));
}
