/* How .proto names are spelled in C. The program never sets a locale, so <ctype.h> means ASCII. */
#include "rpcgen/spelling.h"

#include <ctype.h>
#include <string.h>

#include "rpcgen/memory.h"

static bool is_upper(char c)
{
    return isupper((unsigned char)c);
}

static bool is_lower(char c)
{
    return islower((unsigned char)c);
}

static const char *convert(const char *name, int (*change)(int))
{
    char *result = format("%s", name);
    for (char *c = result; *c; c++)
        *c = (char)change((unsigned char)*c);
    return result;
}

const char *spell_type(const char *name)
{
    char *result = allocate(strlen(name) + 1), *end = result;
    for (const char *c = name; *c; c++)
        if (*c != '_')
            *end++ = (char)(c == name || c[-1] == '_' ? toupper((unsigned char)*c) : *c);
    return result;
}

/* Puts an underscore before each character but the first at which `starts_word` holds. */
static const char *split_words(const char *name, bool (*starts_word)(const char *))
{
    char *result = allocate(strlen(name) * 2 + 1), *end = result;
    for (const char *c = name; *c; c++) {
        if (c != name && starts_word(c))
            *end++ = '_';
        *end++ = (char)(*c == '.' ? '_' : *c);
    }
    return result;
}

static bool starts_protobuf_c_word(const char *c)
{
    return is_upper(c[0]) && !is_upper(c[-1]);
}

static bool starts_stub_word(const char *c)
{
    if (!is_upper(c[0]) || c[-1] == '_' || c[-1] == '.')
        return false;
    if (!is_upper(c[-1]))
        return true;
    /* The last capital of a run starts a word, but not in "IDs" or "IPv6". */
    bool plural = c[1] == 's' && !is_lower(c[2]);
    bool version = c[1] == 'v' && isdigit((unsigned char)c[2]);
    return is_lower(c[1]) && !plural && !version;
}

const char *spell_lower(const char *name)
{
    return convert(split_words(name, starts_protobuf_c_word), tolower);
}

const char *spell_upper(const char *name)
{
    return convert(split_words(name, starts_protobuf_c_word), toupper);
}

const char *spell_member(const char *name)
{
    return convert(name, tolower);
}

const char *spell_stub(const char *name)
{
    return convert(split_words(name, starts_stub_word), tolower);
}
