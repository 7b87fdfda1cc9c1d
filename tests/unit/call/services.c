/* Setting up health and reflection. tests/interop has their protocols. */
#include <stdio.h>

#include "grpc/health/v1/health.lull.h"
#include "grpc/reflection/v1/reflection.lull.h"
#include "tests/unit/call/rig.h"

static const calls_calls_handlers no_handlers;

static lull_service empty_service(const char *name)
{
    lull_service service = calls_calls_service;
    service.name = name;
    service.n_methods = 0;
    return service;
}

static lull_code check_health(char *name)
{
    Lull__Grpc__Health__V1__HealthCheckRequest question =
        LULL__GRPC__HEALTH__V1__HEALTH_CHECK_REQUEST__INIT;
    question.service = name;
    lull_call *call;
    ASSERT_OK(lull__grpc_health_v1_health_check_wait(channel, &question, NULL, &call));
    return lull_call_code(keep(call));
}

static size_t count_listed_services(void)
{
    Lull__Grpc__Reflection__V1__ServerReflectionRequest question =
        LULL__GRPC__REFLECTION__V1__SERVER_REFLECTION_REQUEST__INIT;
    lull__grpc__reflection__v1__server_reflection_request__set_list_services(&question, "*");
    lull_call *call;
    ASSERT_OK(lull__grpc_reflection_v1_server_reflection_server_reflection_info_start(channel, NULL,
                                                                                      &call));
    ASSERT_OK(lull_call_send(keep(call), &question.base, LULL_WAIT));
    const Lull__Grpc__Reflection__V1__ServerReflectionResponse *response = NULL;
    ck_assert_int_eq(
        lull__grpc_reflection_v1_server_reflection_server_reflection_info_recv_response(
            call, &response, LULL_WAIT),
        1);
    return response->list_services_response->n_service;
}

TEST(each_of_many_services_is_healthy_and_listed)
{
    enum { COUNT = 20000, OTHERS = 4 };
    static lull_service services[COUNT];
    static char names[COUNT][16];
    rig_make(NULL);
    ASSERT_OK(lull_server_enable_reflection(server));
    ck_assert_int_eq(lull_server_enable_reflection(server), -EEXIST);
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "many.S%zu", i);
        services[i] = empty_service(names[i]);
        if (lull_server_add_service(server, &services[i], &no_handlers, NULL, LULL_ON_LOOP) < 0)
            ck_abort();
    }
    rig_start(NULL, NULL);
    ck_assert(check_health(names[0]) == LULL_OK && check_health(names[COUNT - 1]) == LULL_OK);
    ck_assert_int_eq(check_health((char *)"many.S"), LULL_NOT_FOUND);
    ck_assert_uint_eq(count_listed_services(), COUNT + OTHERS);
    rig_down();
}

TEST(malformed_descriptors_stop_the_start_and_are_named)
{
    lull_service broken = empty_service("broken.Service");
    broken.descriptor_set = (lull_bytes){"\x0a\x02\xff\xff", 4};
    rig_make(NULL);
    ASSERT_OK(lull_server_enable_reflection(server));
    ASSERT_OK(lull_server_add_service(server, &broken, &no_handlers, NULL, LULL_ON_LOOP));
    ck_assert_int_gt(lull_server_listen(server, "127.0.0.1:0", NULL), 0);
    ck_assert_int_eq(lull_server_start(server), -EBADMSG);
    ck_assert(unit_logged("broken.Service"));

    broken.descriptor_set = (lull_bytes){0};
    rig_start(NULL, NULL);
    ck_assert_uint_eq(count_listed_services(), 5);
    rig_down();
}
