/* TLS records on their way between OpenSSL and a socket, batched to save system calls. */
#pragma once

#include <openssl/bio.h>
#include <stdbool.h>

#include "base/block.h"

typedef struct {
    int fd;
    int error; /* why OpenSSL's last read or write failed, or 0 */

    /* While `input` is set, OpenSSL reads from it alone, and otherwise from the socket. */
    const uint8_t *input;
    size_t input_size;
    bool input_ended;

    /* OpenSSL's writes never block: they gather here. NULL when all is sent. */
    lull__block *output;
    size_t output_sent;
    bool output_ended; /* what OpenSSL still writes is dropped */
} lull__records;

/* A BIO on `records`, which must outlive it; NULL without memory. */
BIO *lull__records_new_bio(lull__records *records);

/* Makes room for `size` more bytes of output. -ENOBUFS if a peer that does not read has provoked
 * too much of it. */
int lull__records_reserve(lull__records *records, size_t size);

size_t lull__records_backlog(const lull__records *records);

/* One system call. 0 if all is sent. */
int lull__records_flush(lull__records *records);

void lull__records_drop_output(lull__records *records);
