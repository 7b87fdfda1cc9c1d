/* C names that had to change, and the wire names that must not. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "kinds/names.lull.h"
#include "tests/support/unit.h"

#define CHECK_MEMBER(type, descriptor, name, member)                                  \
    ck_assert_uint_eq(                                                                \
        protobuf_c_message_descriptor_get_field_by_name(&(descriptor), name)->offset, \
        offsetof(type, member))

TEST(reserved_words_get_an_underscore)
{
    CHECK_MEMBER(Words, words__descriptor, "linux", linux_);
    CHECK_MEMBER(Words, words__descriptor, "errno", errno_);
    CHECK_MEMBER(Words, words__descriptor, "base", base_);
    CHECK_MEMBER(Words, words__descriptor, "class", class_);
    CHECK_MEMBER(Words, words__descriptor, "st_mtime", st_mtime_);
    ck_assert_uint_eq(file___descriptor.sizeof_message, sizeof(FILE_));
    ck_assert_str_eq(file___descriptor.name, "FILE");
}

TEST(the_later_of_two_members_gives_way)
{
    CHECK_MEMBER(Pairs, pairs__descriptor, "x", x);
    CHECK_MEMBER(Pairs, pairs__descriptor, "n_x", n_x_);
    CHECK_MEMBER(Pairs, pairs__descriptor, "has_y", has_y);
    CHECK_MEMBER(Pairs, pairs__descriptor, "y", y_);
    CHECK_MEMBER(Pairs, pairs__descriptor, "z_case", z_case_);
    CHECK_MEMBER(Pairs, pairs__descriptor, "Upper", upper);
    CHECK_MEMBER(Pairs, pairs__descriptor, "upper", upper_);
}

TEST(the_later_of_two_types_gives_way)
{
    FooBar_ second = FOO__BAR___INIT;
    FooBar first = FOO_BAR__INIT;
    first.other = &second;
    ck_assert_str_eq(first.base.descriptor->name, "FooBar");
    ck_assert_str_eq(first.other->base.descriptor->name, "Foo_Bar");
}

TEST(a_helper_gives_way_to_a_function_of_the_message)
{
    Words words = WORDS__INIT;
    words__set_packed_size_(&words, 100);
    ck_assert_int_eq(words__get_packed_size_(&words), 100);
    ck_assert_uint_eq(words__get_packed_size(&words), 3);
}

TEST(stubs_give_way_to_each_other_and_to_lull)
{
    ck_assert_str_eq(registry_register_method->path, "/Registry/Register");
    ck_assert_str_eq(registry_get_send__method->path, "/Registry/GetSend");
    ck_assert_str_eq(registry_get_url_method->path, "/Registry/GetURL");
    ck_assert_str_eq(registry_get_url__method->path, "/Registry/GetUrl");
    ck_assert_str_eq(registry_get_url___method->path, "/RegistryGet/Url");
    ck_assert_str_eq(lull__service.name, "Lull");
}
