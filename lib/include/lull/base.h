/* Types and conventions that every other lull header uses.
 *
 * A function that returns `int` gives 0 or more on success and a negative errno on failure. On
 * failure it leaves its outputs untouched and never calls back. Any function can return -EINVAL for
 * a NULL or otherwise invalid argument, and any that allocates can return -ENOMEM. */
#ifndef LULL_BASE_H
#define LULL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define LULL_BEGIN_DECLS extern "C" { _Pragma("GCC visibility push(default)")
#define LULL_END_DECLS _Pragma("GCC visibility pop") }
#else
#define LULL_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define LULL_END_DECLS _Pragma("GCC visibility pop")
#endif
/* clang-format on */

#define LULL_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Options begin with their size, so that they can grow. Zero or NULL in a field means its default,
 * and so does a NULL pointer to the whole:
 *
 *     lull_server_new(&server, LULL_OPTIONS(lull_server_options, .workers = 8));
 *
 * In C++, zero the struct and set `size` to its sizeof. */
#define LULL_OPTIONS(type, ...) (&(const type){.size = sizeof(type), __VA_ARGS__})

LULL_BEGIN_DECLS

typedef struct lull_call lull_call;
typedef struct lull_channel lull_channel;
typedef struct lull_executor lull_executor;
typedef struct lull_future lull_future;
typedef struct lull_server lull_server;
typedef struct lull_timer lull_timer;
typedef struct lull_tls lull_tls;

/* A struct, so that a bare number with no unit does not compile. */
typedef struct {
    int64_t ns;
} lull_duration;

/* The five makers of durations work on any thread and cannot fail. */
static inline lull_duration lull_ns(int64_t count)
{
    lull_duration duration = {count};
    return duration;
}

static inline lull_duration lull_ms(int32_t count)
{
    return lull_ns(count * INT64_C(1000000));
}

static inline lull_duration lull_sec(int32_t count)
{
    return lull_ns(count * INT64_C(1000000000));
}

static inline lull_duration lull_forever(void)
{
    return lull_ns(INT64_MAX);
}

/* No time at all, for an option in which zero would mean the default. */
static inline lull_duration lull_no_time(void)
{
    return lull_ns(-1);
}

/* Bytes that someone else owns. */
typedef struct {
    const void *data;
    size_t size;
} lull_bytes;

/* The outcome of a call: gRPC's status codes. */
typedef enum {
    LULL_PENDING = -1, /* no outcome yet; never sent */
    LULL_OK,
    LULL_CANCELLED,
    LULL_UNKNOWN,
    LULL_INVALID_ARGUMENT,
    LULL_DEADLINE_EXCEEDED,
    LULL_NOT_FOUND,
    LULL_ALREADY_EXISTS,
    LULL_PERMISSION_DENIED,
    LULL_RESOURCE_EXHAUSTED,
    LULL_FAILED_PRECONDITION,
    LULL_ABORTED,
    LULL_OUT_OF_RANGE,
    LULL_UNIMPLEMENTED,
    LULL_INTERNAL,
    LULL_UNAVAILABLE,
    LULL_DATA_LOSS,
    LULL_UNAUTHENTICATED
} lull_code;

#define LULL_CODE_COUNT (LULL_UNAUTHENTICATED + 1)

/* The code's name, such as "NOT_FOUND", as a static string. Any thread; never NULL. */
const char *lull_code_name(lull_code code);

/* The library's version, such as "0.1.0", as a static string. Any thread; cannot fail. */
const char *lull_version(void);

LULL_END_DECLS
#endif
