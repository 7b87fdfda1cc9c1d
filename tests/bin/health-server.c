/* Serves reflected.proto and hello.proto on 127.0.0.1:$PORT, with reflection. It takes one option:
 * --plain for no reflection; --cold to start with the greeter not serving; --own-health for a
 * health service of its own, which always says SERVICE_UNKNOWN. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hello.lull.h"
#include "own_health.lull.h"
#include "reflected.lull.h"

static void set_health(lull_call *call, const Reflected__V1__Setting *setting, void *server)
{
    Google__Protobuf__Empty empty = GOOGLE__PROTOBUF__EMPTY__INIT;
    int r = lull_server_set_health(server, setting->service, setting->serving);
    if (r < 0)
        lull_call_finish(call, LULL_INVALID_ARGUMENT, "%s", strerror(-r));
    else
        reflected_v1_control_set_health_reply(call, &empty);
}

static void say_hello(lull_call *call, const Hello__Request *request, void *arg)
{
    (void)arg;
    Hello__Reply reply = HELLO__REPLY__INIT;
    reply.text = request->name;
    hello_greeter_say_hello_reply(call, &reply);
}

static void check(lull_call *call, const Grpc__Health__V1__HealthCheckRequest *request, void *arg)
{
    (void)request;
    (void)arg;
    Grpc__Health__V1__HealthCheckResponse response = GRPC__HEALTH__V1__HEALTH_CHECK_RESPONSE__INIT;
    response.status = 3;
    grpc_health_v1_health_check_reply(call, &response);
}

int main(int argc, char **argv)
{
    static const reflected_v1_control_handlers control = {.set_health = set_health};
    static const hello_greeter_handlers greeter = {.say_hello = say_hello};
    static const grpc_health_v1_health_handlers health = {.check = check};
    const char *option = argc > 1 ? argv[1] : "", *port = getenv("PORT");
    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%s", port ? port : "0");

    /* Health and reflection are set up before the services that they tell of. */
    lull_server *server = NULL;
    int r = lull_server_new(&server, NULL);
    if (r >= 0 && strcmp(option, "--plain") != 0)
        r = lull_server_enable_reflection(server);
    if (r >= 0 && strcmp(option, "--cold") == 0)
        r = lull_server_set_health(server, hello_greeter_service.name, false);
    if (r >= 0 && strcmp(option, "--own-health") == 0)
        r = grpc_health_v1_health_serve(server, &health, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = reflected_v1_control_serve(server, &control, server, lull_server_workers(server));
    if (r >= 0)
        r = hello_greeter_serve(server, &greeter, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_listen(server, address, NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}
