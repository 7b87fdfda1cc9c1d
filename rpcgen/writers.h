/* Each of these writes one generated file, or a part of one, from a model that has its names. */
#pragma once

#include "rpcgen/model.h"

void write_structs(Text *out, const File *file);       /* X.pb-c.h */
void write_helpers(Text *out, const Message *message); /* part of it */
void write_tables(Text *out, const File *file);        /* X.pb-c.c */
void write_stubs(Text *out, const File *file);         /* X.lull.h */
void write_services(Text *out, const File *file);      /* X.lull.c */

/* A server for all the services of `files`. */
void write_skeleton(Text *out, const List *files);

/* The functions that protobuf-c's own generator gives a message: their prototypes, or with `define`
 * their definitions. */
void write_functions(Text *out, const Message *message, bool define);

/* The parameters of the method's handler. */
const char *handler_parameters(const Method *method);
