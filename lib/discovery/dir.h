/* The entries of dir://: one file each, of name=value lines. Readers pass over names that they do
 * not know, so the format only ever gains lines. */
#pragma once

#include "discovery/registry.h"

/* Puts the entry's file in place, whole, in the open folder. */
int lull__dir_write(int folder, const lull__entry *entry);

typedef struct {
    const char *name;
    const char *address; /* NULL if the file is malformed */
    const char *fault;   /* then, why */
    lull__time left;     /* until it expires: negative once it has, or LULL__NEVER */
} lull__dir_file;

typedef int lull__dir_visit_fn(void *arg, int folder, const lull__dir_file *file);

/* Visits each file that is not hidden. Stops at an error, its own or the visitor's. */
int lull__dir_scan(const char *path, lull__dir_visit_fn *visit, void *arg);
