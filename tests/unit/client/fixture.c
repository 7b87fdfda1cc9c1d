#include "tests/unit/client/fixture.h"

#include <stdio.h>
#include <string.h>

static void say_hello(lull_call *call, const Hello__Request *request, void *arg)
{
    greeter *self = arg;
    self->calls++;
    if (strcmp(request->name, "hold") == 0) {
        self->held = lull_call_ref(call);
        sem_post(&self->holding);
    } else {
        hello_greeter_say_hello_reply(call, &(Hello__Reply)HELLO__REPLY__INIT);
    }
}

void greeter_start(greeter *self, int port)
{
    static const hello_greeter_handlers handlers = {.say_hello = say_hello};
    *self = (greeter){0};
    sem_init(&self->holding, 0, 0);
    ck_assert_int_eq(
        lull_server_new(&self->server, LULL_OPTIONS(lull_server_options, .drain_quiet = lull_ms(50),
                                                    .drain_max_redirect = lull_ms(100))),
        0);
    ck_assert_int_eq(hello_greeter_serve(self->server, &handlers, self, LULL_ON_LOOP), 0);
    snprintf(self->address, sizeof self->address, "127.0.0.1:%d", port);
    self->port = lull_server_listen(self->server, self->address, NULL);
    ck_assert_int_gt(self->port, 0);
    snprintf(self->address, sizeof self->address, "127.0.0.1:%d", self->port);
    ck_assert_int_eq(lull_server_start(self->server), 0);
}

void greeter_stop(greeter *self)
{
    lull_call_unref(self->held);
    ck_assert_int_eq(lull_server_drain(self->server, lull_ns(0)), 0);
    ck_assert_int_eq(lull_future_await(lull_server_termination(self->server), lull_forever()), 0);
    lull_drain_report report = {.size = sizeof report};
    lull_server_report(self->server, &report);
    ck_assert_uint_eq(report.aborted, 0);
    ck_assert_int_eq(lull_server_free(self->server), 0);
}

lull_channel *channel_to(const char *target, const lull_channel_options *options)
{
    lull_channel *channel = NULL;
    ck_assert_int_eq(lull_channel_new(&channel, target, options), 0);
    return channel;
}

lull_call *start_held(lull_channel *channel, greeter *server)
{
    Hello__Request request = HELLO__REQUEST__INIT;
    request.name = (char *)"hold";
    lull_call *call = NULL;
    ck_assert_int_eq(
        lull_channel_start(channel, hello_greeter_say_hello_method, &request.base, NULL, &call), 0);
    sem_wait(&server->holding);
    return call;
}

lull_code greet(lull_channel *channel, const lull_call_options *options)
{
    lull_call *call = NULL;
    if (hello_greeter_say_hello_wait(channel, &(Hello__Request)HELLO__REQUEST__INIT, options,
                                     &call) < 0)
        return LULL_PENDING;
    lull_code code = lull_call_code(call);
    if (code != LULL_OK)
        fprintf(stderr, "%s: %s\n", lull_code_name(code), lull_call_message(call));
    lull_call_unref(call);
    return code;
}

void stop_loop(lull_executor *loop)
{
    ck_assert_int_eq(lull_executor_shutdown_gracefully(loop, lull_ns(0), lull_sec(30)), 0);
    ck_assert_int_eq(lull_future_await(lull_executor_termination(loop), lull_forever()), 0);
}
