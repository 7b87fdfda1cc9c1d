/* What a server's registration and a channel's resolver both keep of their registry. */
#pragma once

#include <lull/tls.h>

#include "discovery/errand.h"
#include "discovery/url.h"

#define LULL__REGISTRY_TIMEOUT LULL__SEC(2) /* for one request to one host */
#define LULL__MAX_LISTING_BYTES (16U << 20) /* of an answer */

typedef struct {
    lull__url url;
    lull_tls *tls; /* or NULL */
    lull__errand errand;

    /* These belong to the thread. */
    lull__time timeout;
    lull__reason failure, logged;
} lull__registry;

/* A server as a registry lists it. */
typedef struct {
    char id[96]; /* of this process alone, so that it cannot remove a successor's entry */
    lull__endpoint address;
    int ttl_seconds;
} lull__entry;

/* Reads the URL and tries the files that it names. It leaves the errand to its owner. */
int lull__registry_init(lull__registry *registry, const char *url, lull__reason *reason);
void lull__registry_clear(lull__registry *registry);

/* Sets `failure`, in an expression whose value is `error`. */
#define lull__registry_fail(registry, error, ...) \
    (lull__reason_set(&(registry)->failure, __VA_ARGS__), (error))

/* Sets `failure` to `what` and the text of the negative errno `error`, which it returns. */
int lull__registry_fail_errno(lull__registry *registry, int error, const char *what);

/* Logs `failure`, unless that is what it logged last. */
void lull__registry_log_failure(lull__registry *registry, const char *action);

/* Whether a failure had been logged since the last call. */
bool lull__registry_recover(lull__registry *registry);

typedef struct {
    char text[4096];
} lull__small_file;

/* The URL's password or token, or "". A file is read anew each time, so that it can be rotated. */
int lull__registry_secret(lull__registry *registry, lull__small_file *ret);

/* The text of a regular file, without a byte order mark or blanks at its end.
 * -EFBIG; -EINVAL for another kind of file; -EILSEQ if it has a NUL. */
int lull__small_file_read(lull__small_file *ret, int fd);
