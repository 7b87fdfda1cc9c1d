/* The generated helpers for optional fields, oneofs and maps. */
#include <string.h>

#include "kinds/fields.pb-c.h"
#include "kinds/legacy.pb-c.h"
#include "tests/support/unit.h"

static Kinds__Optionals *through_the_wire(const Kinds__Optionals *message)
{
    uint8_t bytes[64];
    Kinds__Optionals *copy =
        kinds__optionals__unpack(NULL, kinds__optionals__pack(message, bytes), bytes);
    ck_assert_ptr_nonnull(copy);
    return copy;
}

TEST(absent_fields_read_as_their_defaults_and_are_not_sent)
{
    Kinds__Optionals message = KINDS__OPTIONALS__INIT;
    ck_assert(!kinds__optionals__has_count(&message) && !kinds__optionals__has_label(&message));
    ck_assert(!kinds__optionals__has_point(&message) && !kinds__optionals__has_text(&message));
    ck_assert_str_eq(kinds__optionals__get_label(&message), "");
    ck_assert_ptr_null(kinds__optionals__get_point(&message));
    ck_assert_uint_eq(kinds__optionals__get_data(&message).len, 0);
    ck_assert_uint_eq(kinds__optionals__get_packed_size(&message), 0);
}

TEST(zero_and_empty_values_stay_present_across_the_wire)
{
    Kinds__Point point = KINDS__POINT__INIT;
    Kinds__Optionals message = KINDS__OPTIONALS__INIT;
    kinds__optionals__set_count(&message, 0);
    kinds__optionals__set_label(&message, protobuf_c_empty_string);
    kinds__optionals__set_blob(&message, (ProtobufCBinaryData){0});
    kinds__optionals__set_colour(&message, KINDS__COLOUR__NONE);
    kinds__optionals__set_point(&message, &point);
    kinds__optionals__set_text(&message, protobuf_c_empty_string);

    Kinds__Optionals *copy = through_the_wire(&message);
    ck_assert(kinds__optionals__has_count(copy) && kinds__optionals__has_label(copy));
    ck_assert(kinds__optionals__has_blob(copy) && kinds__optionals__has_colour(copy));
    ck_assert(kinds__optionals__has_point(copy) && kinds__optionals__has_text(copy));
    ck_assert(!kinds__optionals__has_ratio(copy));
    kinds__optionals__free_unpacked(copy, NULL);
}

TEST(a_cleared_field_is_absent_again)
{
    Kinds__Optionals message = KINDS__OPTIONALS__INIT;
    kinds__optionals__set_count(&message, 3);
    kinds__optionals__set_label(&message, "three");
    ck_assert_int_eq(kinds__optionals__get_count(&message), 3);
    ck_assert_str_eq(kinds__optionals__get_label(&message), "three");
    kinds__optionals__clear_count(&message);
    kinds__optionals__clear_label(&message);
    ck_assert_int_eq(message.count, 0);
    ck_assert_uint_eq(kinds__optionals__get_packed_size(&message), 0);
}

TEST(a_oneof_holds_the_member_set_last)
{
    Kinds__Optionals message = KINDS__OPTIONALS__INIT;
    kinds__optionals__set_text(&message, "text");
    kinds__optionals__set_hue(&message, KINDS__COLOUR__RED);
    ck_assert_str_eq(kinds__optionals__get_text(&message), "");
    kinds__optionals__clear_text(&message);
    ck_assert_int_eq(kinds__optionals__get_hue(&message), KINDS__COLOUR__RED);
    kinds__optionals__clear_hue(&message);
    ck_assert_int_eq(message.choice_case, KINDS__OPTIONALS__CHOICE__NOT_SET);
}

TEST(a_string_that_equals_its_default_can_be_present)
{
    Kinds__Legacy__Defaults message = KINDS__LEGACY__DEFAULTS__INIT;
    ck_assert(!kinds__legacy__defaults__has_text(&message));
    kinds__legacy__defaults__set_text(&message, "other");
    ck_assert(kinds__legacy__defaults__has_text(&message));
    kinds__legacy__defaults__clear_text(&message);
    ck_assert_uint_eq(kinds__legacy__defaults__get_packed_size(&message), 0);

    kinds__legacy__defaults__set_word(&message, kinds__legacy__defaults__get_word(&message));
    ck_assert_uint_eq(kinds__legacy__defaults__get_packed_size(&message), 2 + strlen("none"));
}

TEST(a_map_gives_the_last_entry_with_the_key)
{
    /* by_name {"a": 1, "": 2, "a": 3}, by_number {-1: {x: 4}} and by_flag {true: "y"}. */
    static const uint8_t bytes[] = "\n\5\n\1a\20\1"
                                   "\n\2\20\2"
                                   "\n\5\n\1a\20\3"
                                   "\22\6\10\1\22\2\10\4"
                                   "\32\5\10\1\22\1y";
    Kinds__Maps *maps = kinds__maps__unpack(NULL, sizeof(bytes) - 1, bytes);
    ck_assert_ptr_nonnull(maps);
    ck_assert_int_eq(kinds__maps__find_by_name(maps, "a")->value, 3);
    ck_assert_int_eq(kinds__maps__find_by_name(maps, "")->value, 2);
    ck_assert_ptr_null(kinds__maps__find_by_name(maps, "b"));
    ck_assert_int_eq(kinds__maps__find_by_number(maps, -1)->value->x, 4);
    ck_assert_ptr_null(kinds__maps__find_by_number(maps, 1));
    ck_assert_str_eq(kinds__maps__find_by_flag(maps, 2)->value, "y");
    ck_assert_ptr_null(kinds__maps__find_by_flag(maps, false));
    kinds__maps__free_unpacked(maps, NULL);
}

TEST(a_proto2_entry_without_a_key_has_the_empty_one)
{
    static const uint8_t one_empty_entry[] = {0x8a, 0x01, 0x00};
    Kinds__Legacy__Defaults *message =
        kinds__legacy__defaults__unpack(NULL, sizeof(one_empty_entry), one_empty_entry);
    ck_assert_ptr_nonnull(kinds__legacy__defaults__find_levels(message, ""));
    ck_assert_ptr_null(kinds__legacy__defaults__find_levels(message, "a"));
    kinds__legacy__defaults__free_unpacked(message, NULL);
}
