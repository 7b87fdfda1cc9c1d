/* The command lines of test programs. */
#include "flags.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <lull/base.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { USAGE_STATUS = 2 };

static flag *flags;

static flag *find(const char *name, size_t size)
{
    for (flag *each = flags; each->name; each++)
        if (strlen(each->name) == size && memcmp(each->name, name, size) == 0)
            return each;
    errx(USAGE_STATUS, "there is no flag --%.*s: see --help", (int)size, name);
}

static void help(void)
{
    printf("usage: %s [--FLAG=VALUE]...\n", program_invocation_short_name);
    for (const flag *each = flags; each->name; each++) {
        printf("  --%-22s %s", each->name, each->help);
        if (each->value)
            printf(" (default: %s)", each->value);
        putchar('\n');
    }
}

void flags_parse(flag *known, int argc, char **argv)
{
    flags = known;
    for (int i = 1; i < argc; i++) {
        const char *name = argv[i] + strspn(argv[i], "-");
        size_t size = strcspn(name, "=");
        if (name == argv[i])
            errx(USAGE_STATUS, "%s is no flag: see --help", name);
        if (strcmp(name, "help") == 0) {
            help();
            exit(0);
        }
        if (strcmp(name, "version") == 0) {
            printf("%s %s\n", program_invocation_short_name, lull_version());
            exit(0);
        }
        flag *found = find(name, size);
        if (name[size])
            found->value = name + size + 1;
        else
            found->value = i + 1 < argc && argv[i + 1][0] != '-' ? argv[++i] : "true";
    }
}

const char *flag_text(const char *name)
{
    return find(name, strlen(name))->value;
}

int flag_number(const char *name)
{
    const char *text = flag_text(name);
    if (!text)
        return 0;
    char *end;
    long number = strtol(text, &end, 10);
    if (end == text || *end || number < 0 || number > INT_MAX)
        errx(USAGE_STATUS, "--%s takes a number, not \"%s\"", name, text);
    return (int)number;
}

bool flag_is_set(const char *name)
{
    const char *text = flag_text(name);
    if (text && strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0)
        errx(USAGE_STATUS, "--%s takes true or false, not \"%s\"", name, text);
    return text && strcasecmp(text, "true") == 0;
}
