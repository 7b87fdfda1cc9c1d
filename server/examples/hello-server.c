/* The smallest server: it greets on 127.0.0.1:$PORT until SIGTERM, and then drains. */
#include <stdio.h>
#include <stdlib.h>

#include "hello.lull.h"

static void say_hello(lull_call *call, const Hello__Request *request, void *arg)
{
    (void)arg;
    Hello__Reply reply = HELLO__REPLY__INIT;
    reply.text = request->name;
    hello_greeter_say_hello_reply(call, &reply);
}

int main(void)
{
    static const hello_greeter_handlers greeter = {.say_hello = say_hello};
    const char *port = getenv("PORT");
    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%s", port ? port : "50051");

    lull_server *server = NULL;
    int r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = hello_greeter_serve(server, &greeter, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_listen(server, address, NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}
