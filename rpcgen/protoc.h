/* Runs protoc, which does all the parsing. */
#pragma once

#include "rpcgen/memory.h"
#include "rpcgen/views.pb-c.h"

/* The descriptors of the files called `names` and of all that they import. If protoc fails, prints
 * what it said and a remedy, and exits. */
const View__FileSet *protoc_parse(const char *protoc, const List *roots, const List *names,
                                  const char **ret_warnings);

/* Exits with an error if protoc would silently misread the file for the way that its lines end. */
void check_line_ends(const char *path);

/* Prints lines that start with a file's name and a colon, with the file's path in its place. */
void print_errors(const List *roots, const char *lines);
