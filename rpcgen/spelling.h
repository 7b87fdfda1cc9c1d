/* How .proto names are spelled in C, and which spellings are not ours to use. */
#pragma once

#include <stdbool.h>

/* protobuf-c's spellings of "getHTTP_thing": GetHTTPThing, get_http_thing and GET_HTTP_THING. It
 * starts a word only at a capital that follows none, so GetHTTPThing is get_httpthing. */
const char *spell_type(const char *name);
const char *spell_lower(const char *name);
const char *spell_upper(const char *name);

/* A struct member: the name in small letters. */
const char *spell_member(const char *name);

/* lull's spelling, which knows acronyms: "v1.GetHTTPThing" is v1_get_http_thing. */
const char *spell_stub(const char *name);

/* Whether C, C++, a compiler, the C library or lull has a use for the name. */
bool is_reserved(const char *name);
