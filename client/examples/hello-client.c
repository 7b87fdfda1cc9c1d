/* The smallest client: hello-client [NAME [TARGET]] prints the server's greeting. */
#include <stdio.h>

#include "hello.lull.h"

int main(int argc, char **argv)
{
    Hello__Request request = HELLO__REQUEST__INIT;
    request.name = argc > 1 ? argv[1] : (char *)"world";

    lull_channel *channel = NULL;
    lull_call *call = NULL;
    int r = lull_channel_new(&channel, argc > 2 ? argv[2] : "127.0.0.1:50051", NULL);
    if (r >= 0)
        r = hello_greeter_say_hello_wait(
            channel, &request, LULL_OPTIONS(lull_call_options, .timeout = lull_sec(10)), &call);

    const Hello__Reply *reply = r >= 0 ? hello_greeter_say_hello_response(call) : NULL;
    if (reply)
        printf("%s\n", reply->text);
    else if (r >= 0)
        fprintf(stderr, "%s: %s\n", lull_code_name(lull_call_code(call)), lull_call_message(call));
    else
        fprintf(stderr, "the call could not be made: error %d\n", -r);

    lull_call_unref(call);
    lull_channel_close(channel, lull_sec(1));
    return !reply;
}
