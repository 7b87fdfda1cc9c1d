/* The rich details of a status. */
#include <errno.h>
#include <string.h>

#include "sample3.pb-c.h"
#include "tests/support/unit.h"
#include "tests/unit/wire/faults.h"
#include "wire/status.h"

static int pack_leaves(int count, const char *message, lull__arena *arena, lull_bytes *ret)
{
    Sample3__Leaf leaf = SAMPLE3__LEAF__INIT;
    lull_bytes details = {0};
    lull__reason reason;
    int r = 0;
    while (r == 0 && ++leaf.number <= count)
        r = lull__status_add_detail(&details, &leaf.base, arena, &reason);
    return r < 0 ? r : lull__status_pack(LULL_NOT_FOUND, message, details, arena, ret);
}

TEST(the_bytes_are_those_of_google_rpc_status)
{
    static const char expected[] = "\x08\x05\x12\x05no\xef\xbf\xbd\x1a\x26"
                                   "\x0a\x20type.googleapis.com/sample3.Leaf\x12\x02\x08\x01";
    lull__arena arena = {0};
    lull_bytes status;
    ck_assert_int_eq(pack_leaves(1, "no\xff", &arena, &status), 0);
    ck_assert_uint_eq(status.size, sizeof expected - 1);
    ck_assert_mem_eq(status.data, expected, status.size);
    lull__arena_clear(&arena);
}

TEST(details_are_found_by_type_and_place)
{
    const ProtobufCMessageDescriptor *leaf = &sample3__leaf__descriptor;
    lull__arena arena = {0};
    lull_bytes status;
    const ProtobufCMessage *found;
    ck_assert_int_eq(pack_leaves(2, NULL, &arena, &status), 0);
    ck_assert_int_eq(lull__status_find_detail(status, leaf, 1, &arena, &found), 0);
    ck_assert_int_eq(((const Sample3__Leaf *)found)->number, 2);
    ck_assert_int_eq(lull__status_find_detail(status, leaf, 2, &arena, &found), -ENOENT);
    ck_assert_int_eq(
        lull__status_find_detail(status, &sample3__tree__descriptor, 0, &arena, &found), -ENOENT);
    status.size--;
    ck_assert_int_eq(lull__status_find_detail(status, leaf, 0, &arena, &found), -EBADMSG);
    lull__arena_clear(&arena);
}

TEST(details_that_would_not_fit_in_trailers_are_refused)
{
    lull__arena arena = {0};
    lull_bytes status;
    ck_assert_int_eq(pack_leaves(LULL__STATUS_DETAILS_BYTES / 40, "", &arena, &status), 0);
    ck_assert_int_eq(pack_leaves(LULL__STATUS_DETAILS_BYTES / 40 + 1, "", &arena, &status),
                     -EMSGSIZE);
    lull__arena_clear(&arena);
}

static int pack_and_find(void)
{
    lull__arena arena = {0};
    lull_bytes status;
    const ProtobufCMessage *found;
    int r = pack_leaves(20, "gone", &arena, &status);
    if (r == 0)
        r = lull__status_find_detail(status, &sample3__leaf__descriptor, 19, &arena, &found);
    lull__arena_clear(&arena);
    return r;
}

TEST(details_survive_any_failed_allocation)
{
    ck_assert_int_gt(fail_each_allocation(pack_and_find), 40);
}
