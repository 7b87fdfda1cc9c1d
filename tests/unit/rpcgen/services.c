/* The generated description of a service. */
#include <lull/google/protobuf/descriptor.pb-c.h>

#include "kinds/fields.lull.h"
#include "tests/support/unit.h"

TEST(each_method_has_its_path_kind_and_types)
{
    ck_assert_str_eq(kinds_shapes_service.name, "kinds.Shapes");
    ck_assert_uint_eq(kinds_shapes_service.n_methods, 4);
    ck_assert_ptr_eq(kinds_shapes_list_ids_method, &kinds_shapes_service.methods[1]);
    ck_assert_str_eq(kinds_shapes_get_http_thing_method->path, "/kinds.Shapes/GetHTTPThing");
    ck_assert_int_eq(kinds_shapes_get_http_thing_method->kind, LULL_UNARY);
    ck_assert_int_eq(kinds_shapes_list_ids_method->kind, LULL_SERVER_STREAMING);
    ck_assert_int_eq(kinds_shapes_upload_method->kind, LULL_CLIENT_STREAMING);
    ck_assert_int_eq(kinds_shapes_chat_method->kind, LULL_BIDI_STREAMING);
    ck_assert_ptr_eq(kinds_shapes_upload_method->request, &kinds__point__descriptor);
    ck_assert_ptr_eq(kinds_shapes_upload_method->response, &google__protobuf__empty__descriptor);
    ck_assert_uint_eq(kinds_idle_service.n_methods, 0);
}

static void add_x(lull_call *call, const Kinds__Point *request, void *arg)
{
    (void)call;
    *(int *)arg += request->x;
}

static void add_one(lull_call *call, void *arg)
{
    (void)call;
    *(int *)arg += 1;
}

TEST(invoke_calls_the_handler_if_there_is_one)
{
    const kinds_shapes_handlers handlers = {.get_http_thing = add_x, .chat = add_one};
    Kinds__Point point = KINDS__POINT__INIT;
    point.x = 10;
    int sum = 0;
    ck_assert(kinds_shapes_service.invoke(&handlers, 0, NULL, &point.base, &sum));
    ck_assert(!kinds_shapes_service.invoke(&handlers, 2, NULL, NULL, &sum));
    ck_assert(kinds_shapes_service.invoke(&handlers, 3, NULL, NULL, &sum));
    ck_assert(!kinds_shapes_service.invoke(&handlers, 4, NULL, NULL, &sum));
    ck_assert_int_eq(sum, 11);
}

TEST(the_descriptor_set_has_the_imports_and_no_source)
{
    lull_bytes bytes = kinds_shapes_service.descriptor_set;
    Google__Protobuf__FileDescriptorSet *set =
        google__protobuf__file_descriptor_set__unpack(NULL, bytes.size, bytes.data);
    ck_assert_ptr_nonnull(set);
    ck_assert_uint_eq(set->n_file, 3);
    ck_assert_str_eq(set->file[0]->name, "google/protobuf/empty.proto");
    ck_assert_str_eq(set->file[2]->name, "kinds/fields.proto");
    ck_assert_str_eq(set->file[2]->service[0]->method[0]->name, "GetHTTPThing");
    ck_assert_ptr_null(set->file[2]->source_code_info);
    google__protobuf__file_descriptor_set__free_unpacked(set, NULL);
}
