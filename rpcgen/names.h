/* Gives everything in the model its C names. */
#pragma once

#include "rpcgen/model.h"

/* A name that is reserved or taken gets underscores until it is free. A file's names depend only on
 * the file and its imports, so that separate runs agree. Two files that share a name and do not
 * import each other are an error in any file that imports both.
 *
 * `prefix`, unless it is NULL, goes before every name but those of the well-known types. */
void assign_names(const Model *model, const char *prefix);
