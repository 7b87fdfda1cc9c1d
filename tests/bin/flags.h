/* Command lines in the manner of gRPC's test programs: --name=value, --name value, or --name for
 * true. One dash does as well as two. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *name;
    const char *value; /* the default; NULL for none */
    const char *help;
} flag;

/* `known` ends with a zeroed flag, and is kept. Answers --help and --version, and exits after them
 * or a mistake. */
void flags_parse(flag *known, int argc, char **argv);

const char *flag_text(const char *name);

/* These exit if the value is of another kind. A flag with no value is 0 or false. */
int flag_number(const char *name);
bool flag_is_set(const char *name);
