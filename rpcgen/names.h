/* Gives everything in the model its C names. */
#pragma once

#include "rpcgen/model.h"

/* One C name in two files of which neither imports the other. */
typedef struct {
    const char *name;
    const Declaration *first, *second;
} Clash;

/* A name that is reserved or taken gets underscores until it is free. A file's names depend only on
 * the file and its imports, so that separate runs agree; the clashes that remain are returned.
 * `prefix`, unless it is NULL, goes before every name but those of the well-known types. */
List assign_names(const Model *model, const char *prefix);
