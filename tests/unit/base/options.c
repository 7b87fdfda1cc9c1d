#include "base/options.h"

#include <errno.h>

#include "tests/support/unit.h"

typedef struct {
    size_t size, first;
} older;

typedef struct {
    size_t size, first, second;
} newer;

TEST(fields_that_the_caller_lacks_are_zero)
{
    newer ours = {1, 1, 1};
    ck_assert_int_eq(lull__options_read(&ours, sizeof ours, &(older){sizeof(older), 5}), 0);
    ck_assert(ours.first == 5 && ours.second == 0);
    ck_assert_int_eq(lull__options_read(&ours, sizeof ours, NULL), 0);
    ck_assert_uint_eq(ours.first, 0);
}
END_TEST

TEST(a_newer_struct_is_refused_only_if_it_sets_a_newer_field)
{
    older ours;
    ck_assert_int_eq(lull__options_read(&ours, sizeof ours, &(newer){sizeof(newer), 5, 0}), 0);
    ck_assert_uint_eq(ours.first, 5);
    ck_assert_int_eq(lull__options_read(&ours, sizeof ours, &(newer){sizeof(newer), 5, 1}),
                     -EINVAL);
    ck_assert(unit_logged("newer than lull"));
}
END_TEST

TEST(a_struct_without_its_size_is_refused)
{
    older ours;
    ck_assert_int_eq(lull__options_read(&ours, sizeof ours, &(older){0, 5}), -EINVAL);
    ck_assert(unit_logged("LULL_OPTIONS"));
}
END_TEST

TEST(writing_stays_inside_the_callers_size)
{
    newer theirs = {sizeof(older), 0, 9};
    lull__options_write(&theirs, &(newer){sizeof(newer), 1, 2}, sizeof(newer));
    ck_assert(theirs.size == sizeof(older) && theirs.first == 1 && theirs.second == 9);
}
END_TEST
