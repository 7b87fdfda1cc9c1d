/* Serves echo.proto's Echo on 127.0.0.1:$PORT, with default options. */
#include <stdio.h>
#include <stdlib.h>

#include "echo.lull.h"

static void say(lull_call *call, const Bench__V1__Parcel *parcel, void *arg)
{
    (void)arg;
    bench_v1_echo_say_reply(call, parcel);
}

int main(void)
{
    static const bench_v1_echo_handlers handlers = {.say = say};
    const char *port = getenv("PORT");
    lull_server *server = NULL;
    char address[64];

    if (!port) {
        (void)fputs("usage: PORT=N echo-server\n", stderr);
        return 2;
    }
    (void)snprintf(address, sizeof address, "127.0.0.1:%s", port);

    int r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = bench_v1_echo_serve(server, &handlers, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_listen(server, address, NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}
