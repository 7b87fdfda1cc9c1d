/* Pieces of C source that every generated file uses. Text from a .proto file passes through here,
 * and stays text whatever it contains. */
#pragma once

#include "rpcgen/model.h"

/* The comment that opens a generated file. */
void put_banner(Text *out, const File *file);

/* The banner, the include guard and `#include <system_header>`. `kind` tells a file's headers
 * apart. */
void put_header_start(Text *out, const File *file, const char *kind, const char *system_header);

/* Includes the messages of `other`, unless `included` has it already. */
void put_include(Text *out, List *included, const File *other);

/* Includes the header of the same file whose name ends in `ending`. */
void put_own_include(Text *out, const File *file, const char *ending);

/* What goes around a header's declarations; the second also ends the include guard. */
void put_declarations_start(Text *out, const File *file);
void put_header_end(Text *out, const File *file);

/* The banner, and put_own_include(). */
void put_source_start(Text *out, const File *file, const char *ending);

/* The declaration's comments from the .proto file, if it has any. */
void put_comments(Text *out, const char *indent, const Declaration *declaration);

/* `head(parameters)`, broken after commas to fit the line. */
void put_signature(Text *out, const char *head, const char *parameters);

/* " PROTOBUF_C__DEPRECATED" or "". */
const char *deprecation(const Declaration *declaration);

/* "int32_t x" or "char *x". */
const char *declarator(const char *type, const char *name);
