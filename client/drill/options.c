/* lull-drill's command line. */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common.h"

/* Every gRPC server answers this one, with UNIMPLEMENTED. A health check would not do: some servers
 * have none, and a draining server does not take it for traffic. */
#define ABSENT_METHOD "/lull.drill.v1.Drill/Absent"

#define MAX_DEPLOYS 1000000
#define MAX_CALLS_PER_SECOND 100000
#define MIN_SECONDS 0.001
#define MAX_SECONDS 86400
#define MAX_REQUEST_BYTES (64 << 20)

const char *const mode_names[MODE_COUNT] = {"lagging", "rolling", "same-port"};

static const options defaults = {
    .mode = MODE_LAGGING,
    .deploys = 5,
    .signal = SIGTERM,
    .lag = 1,
    .grace = 30,
    .start_timeout = 30,
    .method = ABSENT_METHOD,
    .answer = LULL_UNIMPLEMENTED,
    .request = {"", 0},
    .rate = 200,
    .fresh = 0.1,
    .timeout = 15,
};

static const char help[] =
    "Usage: lull-drill [OPTION]... -- SERVER COMMAND...\n"
    "Keep a gRPC server under load, deploy it, and count the calls that it loses.\n"
    "The server must listen on " HOST ":$PORT.\n"
    "\n"
    "Deploys:\n"
    "  --deploys N          how many (5)\n"
    "  --mode lagging       new connections reach the old server for --lag more (default)\n"
    "  --mode rolling       two servers on fixed ports are restarted in turn\n"
    "  --mode same-port     the new server listens on the old one's port before that stops\n"
    "  --lag SECONDS        how long routing lags behind the signal (1)\n"
    "  --signal NAME        what stops a server (TERM)\n"
    "  --grace SECONDS      from that signal to KILL (30)\n"
    "  --start-timeout SECONDS  how long a server may take to answer (30)\n"
    "Calls:\n"
    "  --method /pkg.Service/Method  what to call; by default, a method that no server\n"
    "                       has, with UNIMPLEMENTED taken for the answer\n"
    "  --request FILE       the encoded request, or - for standard input (empty)\n"
    "  --header KEY:VALUE   metadata for each call; may be repeated\n"
    "  --rate N             calls per second (200)\n"
    "  --fresh SHARE        the share of calls that make their own connection (0.1)\n"
    "  --timeout SECONDS    each call's deadline (15)\n"
    "  --tls-ca FILE        use TLS, and trust these authorities\n"
    "  --tls-name NAME      the name in the server's certificate (localhost)\n"
    "Results:\n"
    "  --ledger FILE        also count calls run twice; the server appends each call's\n"
    "                       " ID_KEY " metadata as a line to $LEDGER_FILE\n"
    "  --json               print JSON rather than a table\n"
    "  --verbose            show the servers' output\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 if no call was lost, 1 if any was, 2 if the drill could not be run.\n";

static const struct option flags[] = {
    {"deploys", required_argument, NULL, 'n'}, {"mode", required_argument, NULL, 'M'},
    {"lag", required_argument, NULL, 'l'},     {"signal", required_argument, NULL, 's'},
    {"grace", required_argument, NULL, 'g'},   {"start-timeout", required_argument, NULL, 'S'},
    {"method", required_argument, NULL, 'm'},  {"request", required_argument, NULL, 'q'},
    {"header", required_argument, NULL, 'H'},  {"rate", required_argument, NULL, 'r'},
    {"fresh", required_argument, NULL, 'f'},   {"timeout", required_argument, NULL, 't'},
    {"tls-ca", required_argument, NULL, 'c'},  {"tls-name", required_argument, NULL, 'N'},
    {"ledger", required_argument, NULL, 'L'},  {"json", no_argument, NULL, 'j'},
    {"verbose", no_argument, NULL, 'v'},       {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},       {0},
};

static int parse_number(const char *name, const char *text, double least, double most, double *ret)
{
    char *end;
    double number = strtod(text, &end);

    if (end == text || *end || !(number >= least && number <= most))
        return fail(-EINVAL, "--%s takes a number from %.9g to %.9g, not '%s'", name, least, most,
                    text);
    *ret = number;
    return 0;
}

static int parse_deploys(options *o, const char *text)
{
    double count = 0;
    int r = parse_number("deploys", text, 1, MAX_DEPLOYS, &count);

    o->deploys = (unsigned)count;
    if (r >= 0 && o->deploys < count)
        return fail(-EINVAL, "--deploys takes a whole number, not '%s'", text);
    return r;
}

static int parse_mode(options *o, const char *text)
{
    for (o->mode = 0; o->mode < MODE_COUNT; o->mode++)
        if (strcmp(text, mode_names[o->mode]) == 0)
            return 0;
    return fail(-EINVAL, "--mode takes lagging, rolling or same-port, not '%s'", text);
}

static int parse_signal(options *o, const char *text)
{
    const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
    char *end;
    long number = strtol(text, &end, 10);

    for (o->signal = 1; o->signal < NSIG; o->signal++) {
        const char *known = sigabbrev_np(o->signal);

        if (known && (strcasecmp(name, known) == 0 || (!*end && number == o->signal)))
            return 0;
    }
    return fail(-EINVAL, "--signal takes a signal such as TERM or KILL, not '%s'", text);
}

static int parse_method(options *o, const char *text)
{
    const char *last = strrchr(text, '/');
    bool valid = text[0] == '/' && last > text + 1 && last[1];

    for (const char *c = text; *c; c++)
        valid = valid && isgraph((unsigned char)*c);
    if (!valid)
        return fail(-EINVAL, "--method takes /package.Service/Method, not '%s'", text);
    o->method = text;
    o->answer = LULL_OK;
    return 0;
}

static int parse_header(options *o, char *text)
{
    char *value = strchr(text, ':');

    if (!value || value == text)
        return fail(-EINVAL, "--header takes KEY:VALUE, not '%s'", text);
    if (o->n_headers == MAX_HEADERS)
        return fail(-E2BIG, "--header can be given at most %d times", MAX_HEADERS);
    *value++ = '\0';
    value += strspn(value, " ");
    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    o->headers[o->n_headers++] = (lull_meta){text, value, strlen(value)};
    return 0;
}

/* Pages that the file does not fill are never touched, so they cost nothing. */
static int read_request(options *o, const char *path)
{
    FILE *file = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "rbe");
    char *data = file ? malloc(MAX_REQUEST_BYTES + 1) : NULL;
    size_t size = data ? fread(data, 1, MAX_REQUEST_BYTES + 1, file) : 0;
    int r = 0;

    if (!data || ferror(file))
        r = fail_errno(-errno, path);
    else if (size > MAX_REQUEST_BYTES)
        r = fail(-EFBIG, "%s: a request can have at most %d MiB", path, MAX_REQUEST_BYTES >> 20);
    if (file)
        (void)fclose(file);
    options_clear(o);
    if (size > 0)
        o->request = (lull_bytes){data, size};
    else
        free(data);
    return r;
}

static int take_flag(options *o, const struct option *flag, char *text)
{
    switch (flag->val) {
    /* clang-format off */
    case 'n': return parse_deploys(o, text);
    case 'M': return parse_mode(o, text);
    case 's': return parse_signal(o, text);
    case 'm': return parse_method(o, text);
    case 'q': return read_request(o, text);
    case 'H': return parse_header(o, text);
    case 'l': return parse_number(flag->name, text, 0, MAX_SECONDS, &o->lag);
    case 'g': return parse_number(flag->name, text, 0, MAX_SECONDS, &o->grace);
    case 'S': return parse_number(flag->name, text, MIN_SECONDS, MAX_SECONDS, &o->start_timeout);
    case 't': return parse_number(flag->name, text, MIN_SECONDS, MAX_SECONDS, &o->timeout);
    case 'r': return parse_number(flag->name, text, 1, MAX_CALLS_PER_SECOND, &o->rate);
    case 'f': return parse_number(flag->name, text, 0, 1, &o->fresh);
    case 'c': o->tls_ca = text; return 0;
    case 'N': o->tls_name = text; return 0;
    case 'L': o->ledger = text; return 0;
    case 'j': o->json = true; return 0;
    case 'v': o->verbose = true; return 0;
    default: return -EINVAL;
        /* clang-format on */
    }
}

int options_parse(options *o, int argc, char **argv)
{
    *o = defaults;
    for (int flag, index = 0; (flag = getopt_long(argc, argv, "+", flags, &index)) >= 0;) {
        if (flag == '?')
            return fail(-EINVAL, "see --help");
        if (flag == 'h')
            return fputs(help, stdout) < 0 ? -EIO : 0;
        if (flag == 'V')
            return printf("lull-drill %s\n", lull_version()) < 0 ? -EIO : 0;

        int r = take_flag(o, &flags[index], optarg);
        if (r < 0)
            return r;
    }
    if (optind == argc)
        return fail(-EINVAL, "no server command was given; see --help");
    if (o->answer != LULL_OK && (o->ledger || o->request.size > 0))
        return fail(-EINVAL, "--ledger and --request need a --method");
    if (o->tls_name && !o->tls_ca)
        return fail(-EINVAL, "--tls-name needs --tls-ca");
    o->command = argv + optind;
    return 1;
}

void options_clear(options *o)
{
    if (o->request.size > 0)
        free((void *)o->request.data);
    o->request = defaults.request;
}
