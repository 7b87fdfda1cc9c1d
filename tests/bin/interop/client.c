/* The client of gRPC's interoperability cases. It runs one, and exits with 0 if that passed. */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "../flags.h"
#include "cases.h"
#include "common.h"

lull_channel *open_channel(void)
{
    const char *host = flag_text("server_host"), *claimed = flag_text("server_host_override");
    const char *authorities = flag_text("ca_file");
    if (!authorities && flag_is_set("use_test_ca"))
        authorities = TEST_CREDENTIALS "ca.pem";
    if (claimed && !*claimed)
        claimed = NULL;
    char target[300];
    snprintf(target, sizeof target, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host,
             flag_number("server_port"));

    lull_tls *tls = NULL;
    lull_channel *channel = NULL;
    int r = 0;
    if (flag_is_set("use_tls"))
        r = lull_tls_new_client(
            &tls, LULL_OPTIONS(lull_tls_options, .ca_file = authorities, .server_name = claimed));
    if (r >= 0)
        r = lull_channel_new(&channel, target,
                             LULL_OPTIONS(lull_channel_options, .tls = tls, .authority = claimed));
    lull_tls_unref(tls);
    if (r < 0)
        errx(1, "cannot make a channel to %s: %s", target, strerror(-r));
    return channel;
}

void close_channel(lull_channel *channel)
{
    if (lull_channel_close(channel, lull_sec(60)) < 0)
        errx(1, "a call was left open");
}

int main(int argc, char **argv)
{
    static flag flags[] = {
        {"server_host", "127.0.0.1", "the server's name or address"},
        {"server_host_override", NULL, "the name to claim and check in its place"},
        {"server_port", "10000", "the server's port"},
        {"test_case", "large_unary", "the case to run"},
        {"use_tls", "false", "whether to speak TLS"},
        {"use_test_ca", "false", "whether to trust gRPC's test authority, and not the system's"},
        {"ca_file", NULL, "the authorities to trust in place of either"},
        {"soak_iterations", "10", "the calls of rpc_soak, channel_soak and long_lived_channel"},
        {"iteration_interval", "10", "the seconds between those of long_lived_channel"},
        {"concurrent_calls", "1000", "the calls of concurrent_large_unary"},
        {0}};
    flags_parse(flags, argc, argv);

    const char *name = flag_text("test_case");
    for (const test_case *each = test_cases; each->name; each++) {
        if (strcmp(each->name, name) != 0)
            continue;
        lull_channel *channel = open_channel();
        each->run(channel);
        close_channel(channel);
        printf("%s passed\n", name);
        return 0;
    }
    warnx("there is no case %s; there are:", name);
    for (const test_case *each = test_cases; each->name; each++)
        fprintf(stderr, "  %s\n", each->name);
    return 2;
}
