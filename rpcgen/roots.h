/* The folders in which imports are sought, and the names that files have inside them. */
#pragma once

#include "rpcgen/memory.h"

/* Adds a folder, or several with colons between, as protoc takes them. */
void roots_add(List *roots, const char *folders);

/* Adds the folder that holds the file at `path`. */
void roots_add_folder_of(List *roots, const char *path);

/* The name by which the file at `path` is imported. `path` may also be that name already. With
 * `in_own_folder`, which must be a root, it is the last part of `path`. */
const char *roots_name_of(const List *roots, const char *path, bool in_own_folder);

/* The path of the file that is imported as `name`, or NULL if no root has it. */
const char *roots_find(const List *roots, const char *name);
