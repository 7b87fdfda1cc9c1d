/* Shows where a channel's calls go. For each line of input it makes a round of health checks, and
 * prints "round:" and each call's peer or failure. */
#include <lull/lull.h>
#include <stdio.h>

enum { CALLS_PER_ROUND = 8 };

static int make_round(lull_channel *channel)
{
    static const lull_method check = {.path = "/grpc.health.v1.Health/Check"};
    char line[CALLS_PER_ROUND * 1024];
    size_t length = 0;

    for (int i = 0; i < CALLS_PER_ROUND; i++) {
        lull_call *call;
        int r = lull_channel_start_bytes(channel, &check, &(lull_bytes){"", 0}, NULL, &call);
        if (r < 0)
            return r;
        lull_call_wait(call);
        length += (size_t)snprintf(line + length, sizeof line - length, "\t%.1000s",
                                   lull_call_code(call) == LULL_OK ? lull_call_peer(call)
                                                                   : lull_call_message(call));
        lull_call_unref(call);
    }
    fprintf(stderr, "round:%s\n", line);
    return 0;
}

int main(int argc, char **argv)
{
    lull_channel *channel = NULL;
    lull_tls *tls = NULL;
    char line[16];

    if (argc < 2) {
        fputs("usage: peer-client TARGET [AUTHORITY-FILE]\n", stderr);
        return 2;
    }
    lull_log_set_handler(LULL_LOG_DEBUG, NULL, NULL);
    int r =
        argv[2] ? lull_tls_new_client(&tls, LULL_OPTIONS(lull_tls_options, .ca_file = argv[2])) : 0;
    if (r >= 0)
        r = lull_channel_new(&channel, argv[1], LULL_OPTIONS(lull_channel_options, .tls = tls));
    while (r >= 0 && fgets(line, sizeof line, stdin))
        r = make_round(channel);
    lull_channel_close(channel, lull_forever());
    lull_tls_unref(tls);
    return r < 0;
}
