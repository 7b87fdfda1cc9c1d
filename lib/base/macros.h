/* Small macros that every layer uses. */
#pragma once

#include <stddef.h>

#define LULL__COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LULL__MIN(a, b) ((a) < (b) ? (a) : (b))
#define LULL__MAX(a, b) ((a) > (b) ? (a) : (b))
#define LULL__KIB(count) ((size_t)(count) << 10)
#define LULL__MIB(count) ((size_t)(count) << 20)

/* The struct of which `pointer` is the `member`. */
#define LULL__CONTAINER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* The default model for a shared library would cost a function call per access. */
#define LULL__THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
