/* What reflection looks up: files by name, by symbol and by extension, in one sorted table. */
#include "server/catalog.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "outline.pb-c.h"
#include "wire/codec.h"

typedef enum { FILE_NAME, SYMBOL, EXTENSION } key_kind;

struct lull__catalog_file {
    ProtobufCBinaryData bytes; /* first, as the key of `contents` */
    size_t index;
    const char *name;
    /* The names of its imports, until they are found among the files that came with it. */
    size_t n_imports;
    const char **import_names;
    const lull__catalog_file **imports;
};

typedef struct {
    key_kind kind;
    int32_t number; /* of an extension; `name` is then the type that it extends */
    const char *name;
    const lull__catalog_file *file;
} entry;

struct lull__catalog {
    lull__arena arena;
    size_t n_files;
    entry *entries;
    size_t n_entries, capacity;
    /* While it is built: */
    lull__catalog_file *newest;
    void *contents, *sets; /* trees of the files by their bytes, and of the sets by their address */
    bool out_of_memory;
};

/* ---- Building. A NULL name or scope follows a failed allocation, and is passed over. ---- */

static void *allocate(lull__catalog *self, size_t size)
{
    void *memory = lull__arena_alloc(&self->arena, size);
    self->out_of_memory |= !memory;
    return memory;
}

static const char *qualify(lull__catalog *self, const char *scope, const char *name)
{
    size_t size = scope ? strlen(scope) + strlen(name) + 2 : 0;
    char *full = scope ? allocate(self, size) : NULL;
    if (full)
        snprintf(full, size, "%s%s%s", scope, *scope ? "." : "", name);
    return full;
}

/* Adds an entry for the newest file, and returns `name`. */
static const char *add(lull__catalog *self, key_kind kind, const char *name, int32_t number)
{
    if (self->n_entries == self->capacity) {
        size_t capacity = 2 * self->capacity + 64;
        entry *entries = reallocarray(self->entries, capacity, sizeof *entries);
        self->out_of_memory |= !entries;
        if (!entries)
            return NULL;
        self->entries = entries;
        self->capacity = capacity;
    }
    if (name)
        self->entries[self->n_entries++] = (entry){kind, number, name, self->newest};
    return name;
}

static const char *add_symbol(lull__catalog *self, const char *scope, const char *name)
{
    return add(self, SYMBOL, qualify(self, scope, name), 0);
}

static void add_members(lull__catalog *self, const char *scope,
                        Lull__Outline__Member *const *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_symbol(self, scope, members[i]->name);
}

/* An enum's values are named beside it, not inside it. */
static void add_enums(lull__catalog *self, const char *scope, Lull__Outline__Named *const *enums,
                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_symbol(self, scope, enums[i]->name);
        add_members(self, scope, enums[i]->members, enums[i]->n_members);
    }
}

static void add_extensions(lull__catalog *self, const char *scope,
                           Lull__Outline__Extension *const *extensions, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *type = extensions[i]->extendee;
        add_symbol(self, scope, extensions[i]->name);
        add(self, EXTENSION, qualify(self, "", type + (*type == '.')), extensions[i]->number);
    }
}

static void add_messages(lull__catalog *self, const char *scope,
                         Lull__Outline__Message *const *messages, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Lull__Outline__Message *message = messages[i];
        const char *name = add_symbol(self, scope, message->name);
        add_members(self, name, message->fields, message->n_fields);
        add_members(self, name, message->oneofs, message->n_oneofs);
        add_messages(self, name, message->messages, message->n_messages);
        add_enums(self, name, message->enums, message->n_enums);
        add_extensions(self, name, message->extensions, message->n_extensions);
    }
}

static int compare_contents(const void *left, const void *right)
{
    const ProtobufCBinaryData *a = left, *b = right;
    return a->len == b->len ? memcmp(a->data, b->data, a->len) : a->len < b->len ? -1 : 1;
}

static int add_file(lull__catalog *self, ProtobufCBinaryData bytes,
                    const Lull__Outline__File *outline)
{
    lull__catalog_file *file = allocate(self, sizeof *file);
    uint8_t *copy = allocate(self, bytes.len);
    const char **names = allocate(self, outline->n_imports * sizeof *names);
    if (self->out_of_memory)
        return -ENOMEM;
    *file = (lull__catalog_file){.index = self->n_files++,
                                 .bytes = {bytes.len, memcpy(copy, bytes.data, bytes.len)},
                                 .n_imports = outline->n_imports,
                                 .import_names = names};
    self->newest = file;
    self->out_of_memory = !tsearch(file, &self->contents, compare_contents);
    file->name = add(self, FILE_NAME, qualify(self, "", outline->name), 0);
    for (size_t i = 0; i < outline->n_imports; i++)
        names[i] = qualify(self, "", outline->imports[i]);

    const char *package = outline->package;
    add_messages(self, package, outline->messages, outline->n_messages);
    add_enums(self, package, outline->enums, outline->n_enums);
    add_extensions(self, package, outline->extensions, outline->n_extensions);
    for (size_t i = 0; i < outline->n_services; i++) {
        const Lull__Outline__Named *service = outline->services[i];
        add_members(self, add_symbol(self, package, service->name), service->members,
                    service->n_members);
    }
    return self->out_of_memory ? -ENOMEM : 0;
}

/* Files are the same if their bytes are: two import roots may each have an "api.proto". */
static int find_or_add_file(lull__catalog *self, ProtobufCBinaryData bytes, lull__arena *scratch,
                            lull__catalog_file **ret, lull__reason *reason)
{
    if (bytes.len == 0) {
        lull__reason_set(reason, "a file is empty");
        return -EBADMSG;
    }
    lull__catalog_file **known = tfind(&bytes, &self->contents, compare_contents);
    if (known) {
        *ret = *known;
        return 0;
    }
    const ProtobufCMessage *outline;
    int r = lull__decode(&lull__outline__file__descriptor, (lull_bytes){bytes.data, bytes.len},
                         SIZE_MAX, scratch, &outline, reason);
    if (r == 0)
        r = add_file(self, bytes, (const Lull__Outline__File *)outline);
    *ret = self->newest;
    return r;
}

static int compare_names(const void *left, const void *right)
{
    const lull__catalog_file *const *a = left, *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

/* `set` is sorted by name. */
static int link_imports(lull__catalog *self, lull__catalog_file *file,
                        lull__catalog_file *const *set, size_t count)
{
    const lull__catalog_file **imports = allocate(self, file->n_imports * sizeof(void *));
    if (!imports)
        return -ENOMEM;
    size_t found = 0;
    for (size_t i = 0; i < file->n_imports; i++) {
        const lull__catalog_file *key = &(lull__catalog_file){.name = file->import_names[i]};
        lull__catalog_file **import = bsearch(&key, set, count, sizeof(void *), compare_names);
        if (import)
            imports[found++] = *import;
    }
    file->imports = imports;
    file->n_imports = found;
    return 0;
}

static int add_set(lull__catalog *self, lull_bytes bytes, lull__arena *scratch,
                   lull__reason *reason)
{
    const ProtobufCMessage *message;
    int r =
        lull__decode(&lull__outline__files__descriptor, bytes, SIZE_MAX, scratch, &message, reason);
    if (r < 0)
        return r;
    const Lull__Outline__Files *set = (const Lull__Outline__Files *)message;
    lull__catalog_file **files = lull__arena_alloc(scratch, set->n_files * sizeof(void *));
    if (!files)
        return -ENOMEM;
    for (size_t i = 0; r == 0 && i < set->n_files; i++)
        r = find_or_add_file(self, set->files[i], scratch, &files[i], reason);
    if (r == 0)
        qsort(files, set->n_files, sizeof(void *), compare_names);
    for (size_t i = 0; r == 0 && i < set->n_files; i++)
        if (!files[i]->imports)
            r = link_imports(self, files[i], files, set->n_files);
    return r;
}

static int compare_keys(const entry *a, const entry *b)
{
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* Of the files with one key, that of the service added first is the one found. */
static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_keys(a, b);
    return order ? order : (a->file->index > b->file->index) - (a->file->index < b->file->index);
}

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* The services of one file share their set. */
static int add_service(lull__catalog *self, const lull_service *service)
{
    lull_bytes set = service->descriptor_set;
    if (set.size == 0 || tfind(set.data, &self->sets, compare_addresses))
        return 0;
    if (!tsearch(set.data, &self->sets, compare_addresses))
        return -ENOMEM;
    lull__arena scratch = {0};
    lull__reason reason;
    int r = add_set(self, set, &scratch, &reason);
    lull__arena_clear(&scratch);
    if (r == 0 || r == -ENOMEM)
        return r;
    lull__log(LULL_LOG_ERROR, "the descriptors of %s are malformed: %s", service->name,
              reason.text);
    return -EBADMSG;
}

static void keep(void *key)
{
    (void)key;
}

int lull__catalog_new(lull__catalog **ret, const lull_service *const *services, size_t count)
{
    lull__catalog *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    int r = 0;
    for (size_t i = 0; r == 0 && i < count; i++)
        r = add_service(self, services[i]);
    tdestroy(self->contents, keep);
    tdestroy(self->sets, keep);
    if (r < 0) {
        lull__catalog_free(self);
        return r;
    }
    if (self->n_entries > 0)
        qsort(self->entries, self->n_entries, sizeof *self->entries, compare_entries);
    *ret = self;
    return 0;
}

void lull__catalog_free(lull__catalog *catalog)
{
    if (!catalog)
        return;
    lull__arena_clear(&catalog->arena);
    free(catalog->entries);
    free(catalog);
}

/* ---- Looking up ---- */

/* The place of the first entry that is not below `key`. */
static size_t search(const lull__catalog *catalog, entry key)
{
    size_t low = 0, high = catalog->n_entries;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_keys(&catalog->entries[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const lull__catalog_file *find(const lull__catalog *catalog, entry key)
{
    size_t place = search(catalog, key);
    return place < catalog->n_entries && compare_keys(&catalog->entries[place], &key) == 0
               ? catalog->entries[place].file
               : NULL;
}

const lull__catalog_file *lull__catalog_find_file(const lull__catalog *catalog, const char *name)
{
    return find(catalog, (entry){.kind = FILE_NAME, .name = name});
}

const lull__catalog_file *lull__catalog_find_symbol(const lull__catalog *catalog, const char *name)
{
    return find(catalog, (entry){.kind = SYMBOL, .name = name});
}

const lull__catalog_file *lull__catalog_find_extension(const lull__catalog *catalog,
                                                       const char *type, int32_t number)
{
    return find(catalog, (entry){.kind = EXTENSION, .name = type, .number = number});
}

int32_t *lull__catalog_extensions(const lull__catalog *catalog, const char *type,
                                  lull__arena *arena, size_t *count)
{
    size_t first = search(catalog, (entry){.kind = EXTENSION, .name = type});
    size_t end = search(catalog, (entry){.kind = EXTENSION, .name = type, .number = INT32_MAX});
    int32_t *numbers = lull__arena_alloc(arena, (end - first) * sizeof *numbers);
    *count = 0;
    for (size_t i = first; numbers && i < end; i++)
        if (i == first || catalog->entries[i].number != catalog->entries[i - 1].number)
            numbers[(*count)++] = catalog->entries[i].number;
    return numbers;
}

ProtobufCBinaryData *lull__catalog_with_imports(const lull__catalog *catalog,
                                                const lull__catalog_file *file, lull__arena *arena,
                                                size_t *count)
{
    const lull__catalog_file **queue = lull__arena_alloc(arena, catalog->n_files * sizeof(void *));
    ProtobufCBinaryData *encoded = lull__arena_alloc(arena, catalog->n_files * sizeof *encoded);
    bool *queued = lull__arena_alloc(arena, catalog->n_files * sizeof *queued);
    if (!queue || !encoded || !queued)
        return NULL;
    memset(queued, 0, catalog->n_files * sizeof *queued);

    queued[file->index] = true;
    queue[0] = file;
    *count = 1;
    for (size_t i = 0; i < *count; i++) {
        encoded[i] = queue[i]->bytes;
        for (size_t j = 0; j < queue[i]->n_imports; j++) {
            const lull__catalog_file *import = queue[i]->imports[j];
            if (!queued[import->index])
                queue[(*count)++] = import;
            queued[import->index] = true;
        }
    }
    return encoded;
}
