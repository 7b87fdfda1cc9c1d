/* TLS records on their way between OpenSSL and a socket, batched to save system calls. */
#include "net/records.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "base/macros.h"
#include "net/socket.h"

#define MAX_BACKLOG_BYTES LULL__KIB(512)

size_t lull__records_backlog(const lull__records *records)
{
    return records->output ? records->output->size - records->output_sent : 0;
}

void lull__records_drop_output(lull__records *records)
{
    lull__block_unref(records->output);
    records->output = NULL;
    records->output_sent = 0;
}

int lull__records_reserve(lull__records *records, size_t size)
{
    if (records->output && lull__block_room(records->output) >= size)
        return 0;
    size_t backlog = lull__records_backlog(records);
    if (backlog + size > MAX_BACKLOG_BYTES)
        return -ENOBUFS;
    lull__block *larger = lull__block_new(2 * backlog + size);
    if (!larger)
        return -ENOMEM;
    if (records->output)
        memcpy(larger->bytes, records->output->bytes + records->output_sent, backlog);
    larger->size = backlog;
    lull__records_drop_output(records);
    records->output = larger;
    return 0;
}

int lull__records_flush(lull__records *records)
{
    size_t backlog = lull__records_backlog(records);
    if (backlog > 0) {
        struct iovec part = {records->output->bytes + records->output_sent, backlog};
        ssize_t sent = lull__socket_write(records->fd, &part, 1);
        if (sent < 0)
            return (int)sent;
        records->output_sent += (size_t)sent;
        if ((size_t)sent < backlog)
            return -EAGAIN;
    }
    lull__records_drop_output(records);
    return 0;
}

static int bio_write(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    lull__records *records = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (!records->output_ended) {
        records->error = lull__records_reserve(records, size);
        if (records->error < 0)
            return 0;
        memcpy(records->output->bytes + records->output->size, bytes, size);
        records->output->size += size;
    }
    *written = size;
    return 1;
}

static ssize_t take_input(lull__records *records, char *buffer, size_t size)
{
    size = LULL__MIN(size, records->input_size);
    memcpy(buffer, records->input, size);
    records->input += size;
    records->input_size -= size;
    return size > 0 ? (ssize_t)size : -EAGAIN;
}

static int bio_read(BIO *bio, char *buffer, size_t size, size_t *got)
{
    lull__records *records = BIO_get_data(bio);
    ssize_t r = records->input ? take_input(records, buffer, size)
                               : lull__socket_read(records->fd, buffer, size);
    BIO_clear_retry_flags(bio);
    if (r == -EAGAIN)
        BIO_set_retry_read(bio);
    else if (r < 0)
        records->error = (int)r;
    records->input_ended = r == 0;
    *got = r > 0 ? (size_t)r : 0;
    return r > 0;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)number;
    (void)pointer;
    const lull__records *records = BIO_get_data(bio);
    return command == BIO_CTRL_FLUSH || (command == BIO_CTRL_EOF && records->input_ended);
}

/* Made at the first use that finds memory for it, and kept. */
static const BIO_METHOD *bio_method(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static BIO_METHOD *method;
    pthread_mutex_lock(&lock);
    if (!method) {
        method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "lull");
        if (method) {
            BIO_meth_set_write_ex(method, bio_write);
            BIO_meth_set_read_ex(method, bio_read);
            BIO_meth_set_ctrl(method, bio_control);
        }
    }
    const BIO_METHOD *made = method;
    pthread_mutex_unlock(&lock);
    return made;
}

BIO *lull__records_new_bio(lull__records *records)
{
    const BIO_METHOD *method = bio_method();
    BIO *bio = method ? BIO_new(method) : NULL;
    if (bio) {
        BIO_set_data(bio, records);
        BIO_set_init(bio, 1);
    }
    return bio;
}
