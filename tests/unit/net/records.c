#include "net/records.h"

#include <errno.h>
#include <poll.h>

#include "tests/unit/net/link.h"

TEST(writes_gather_until_the_flush_and_then_hold_no_memory)
{
    lull__records records = {0};
    int peer = -1;
    connect_pair(&records.fd, &peer);
    BIO *bio = lull__records_new_bio(&records);
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(BIO_write(bio, "abc", 3), 3);
    char got[400];
    ck_assert_int_eq(lull__socket_read(peer, got, sizeof got), -EAGAIN);
    ck_assert_uint_eq(lull__records_backlog(&records), 300);

    ck_assert_int_eq(lull__records_flush(&records), 0);
    ck_assert_ptr_null(records.output);
    await(peer, POLLIN);
    ck_assert_int_eq(lull__socket_read(peer, got, sizeof got), 300);
    ck_assert_mem_eq(got + 294, "abcabc", 6);
    BIO_free(bio);
}

TEST(output_that_nobody_takes_is_bounded)
{
    lull__records records = {.fd = -1};
    BIO *bio = lull__records_new_bio(&records);
    static const char alert[1000];
    while (BIO_write(bio, alert, sizeof alert) > 0)
        continue;
    ck_assert_int_eq(records.error, -ENOBUFS);
    ck_assert_uint_le(lull__records_backlog(&records), LULL__MIB(1));
    lull__records_drop_output(&records);
    BIO_free(bio);
}
