/* What reflection looks up: the files of a server's services, by name, symbol and extension.
 * Once built it does not change, so any thread may read it. */
#pragma once

#include <lull/service.h>

#include "base/arena.h"

typedef struct lull__catalog lull__catalog;
typedef struct lull__catalog_file lull__catalog_file;

/* Errors: -EBADMSG, which is logged, for a service whose descriptors are malformed; -ENOMEM. */
int lull__catalog_new(lull__catalog **ret, const lull_service *const *services, size_t count);
void lull__catalog_free(lull__catalog *catalog);

/* Each gives NULL if there is no such file. Symbols and types have their full names. */
const lull__catalog_file *lull__catalog_find_file(const lull__catalog *catalog, const char *name);
const lull__catalog_file *lull__catalog_find_symbol(const lull__catalog *catalog, const char *name);
const lull__catalog_file *lull__catalog_find_extension(const lull__catalog *catalog,
                                                       const char *type, int32_t number);

/* The numbers of the extensions of `type`, in rising order. NULL if memory ran out. */
int32_t *lull__catalog_extensions(const lull__catalog *catalog, const char *type,
                                  lull__arena *arena, size_t *count);

/* The encoded FileDescriptorProto of `file`, and then those of all that it imports, directly or
 * not. NULL if memory ran out. */
ProtobufCBinaryData *lull__catalog_with_imports(const lull__catalog *catalog,
                                                const lull__catalog_file *file, lull__arena *arena,
                                                size_t *count);
