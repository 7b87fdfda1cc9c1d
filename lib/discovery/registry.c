/* What a server's registration and a channel's resolver both keep of their registry. */
#include "discovery/registry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const missing_library[LULL__CONSUL + 1] = {
    [LULL__DIR] = NULL,
#ifndef HAVE_JANSSON
    [LULL__ETCD] = "jansson",
#endif
#ifndef HAVE_CURL
    [LULL__CONSUL] = "libcurl",
#endif
};

static int try_files(lull__registry *registry)
{
    const lull__url *url = &registry->url;
    lull__small_file secret;
    int r = lull__registry_secret(registry, &secret);
    if (r < 0 || !url->tls)
        return r;
    r = lull_tls_new_client(&registry->tls, LULL_OPTIONS(lull_tls_options, .ca_file = url->ca_file,
                                                         .certificate_file = url->certificate_file,
                                                         .key_file = url->key_file,
                                                         .server_name = url->server_name));
    return r < 0 ? lull__registry_fail_errno(registry, r, "its TLS files") : 0;
}

int lull__registry_init(lull__registry *registry, const char *url, lull__reason *reason)
{
    *registry = (lull__registry){.timeout = LULL__REGISTRY_TIMEOUT};
    int r = lull__url_parse(&registry->url, url, reason);
    if (r < 0)
        return r;
    const char *library = missing_library[registry->url.scheme];
    r = library ? lull__registry_fail(registry, -EINVAL, "lull was built without %s", library)
                : try_files(registry);
    if (r < 0) {
        *reason = registry->failure;
        lull__registry_clear(registry);
    }
    return r;
}

void lull__registry_clear(lull__registry *registry)
{
    lull__url_clear(&registry->url);
    lull_tls_unref(registry->tls);
    registry->tls = NULL;
}

int lull__registry_fail_errno(lull__registry *registry, int error, const char *what)
{
    char why[96];
    return lull__registry_fail(registry, error, "%.150s: %s", what,
                               strerror_r(-error, why, sizeof why));
}

void lull__registry_log_failure(lull__registry *registry, const char *action)
{
    if (registry->errand.stopping || strcmp(registry->failure.text, registry->logged.text) == 0)
        return;
    registry->logged = registry->failure;
    lull__log(LULL_LOG_WARNING, "cannot %s %s: %s", action, registry->url.shown.text,
              registry->failure.text);
}

bool lull__registry_recover(lull__registry *registry)
{
    bool had_failed = registry->logged.text[0];
    registry->logged.text[0] = '\0';
    return had_failed;
}

int lull__small_file_read(lull__small_file *ret, int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -EINVAL;
    char *text = ret->text;
    ssize_t length = read(fd, text, sizeof ret->text);
    if (length < 0)
        return -errno;
    if (length == sizeof ret->text)
        return -EFBIG;
    if (memchr(text, '\0', (size_t)length))
        return -EILSEQ;
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    text[length] = '\0';
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (strncmp(text, BYTE_ORDER_MARK, mark) == 0)
        memmove(text, text + mark, (size_t)length - mark + 1);
    return 0;
}

int lull__registry_secret(lull__registry *registry, lull__small_file *ret)
{
    const lull__url *url = &registry->url;
    ret->text[0] = '\0';
    if (!url->secret_file) {
        int length = snprintf(ret->text, sizeof ret->text, "%s", url->secret ? url->secret : "");
        return (size_t)length < sizeof ret->text
                   ? 0
                   : lull__registry_fail(registry, -EINVAL, "the secret has more than 4095 bytes");
    }
    int fd = open(url->secret_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return lull__registry_fail_errno(registry, -errno, url->secret_file);
    int r = lull__small_file_read(ret, fd);
    close(fd);
    if (r < 0 || !ret->text[0] || strpbrk(ret->text, "\r\n"))
        return lull__registry_fail(registry, -EINVAL, "%.150s is not a file of one short line",
                                   url->secret_file);
    return 0;
}
