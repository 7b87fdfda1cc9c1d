/* Memory and text that last until the program ends. */
#include "rpcgen/memory.h"

#include <errno.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef union Allocation {
    union Allocation *previous;
    max_align_t alignment;
} Allocation;

typedef struct {
    const char *key;
    void *value;
} Entry;

/* Keeps everything reachable, so that a leak checker has nothing to report. */
static Allocation *volatile latest;

void die(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, pattern, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size)
{
    Allocation *allocation = calloc(1, sizeof(*allocation) + size);
    if (!allocation)
        die("out of memory");
    allocation->previous = latest;
    latest = allocation;
    return allocation + 1;
}

static void *allocate_for_protobuf(void *unused, size_t size)
{
    (void)unused;
    return allocate(size);
}

static void keep(void *unused, void *pointer)
{
    (void)unused;
    (void)pointer;
}

ProtobufCAllocator lasting_allocator = {.alloc = allocate_for_protobuf, .free = keep};

/* Makes room for `more` bytes and a NUL. */
static void reserve(Text *text, size_t more)
{
    if (text->data && text->size + more < text->capacity)
        return;
    text->capacity = text->capacity * 2 + more + 1;
    char *data = allocate(text->capacity);
    if (text->data)
        memcpy(data, text->data, text->size);
    text->data = data;
}

static PRINTF(2, 0) void put_list(Text *text, const char *pattern, va_list arguments)
{
    char *piece = NULL;
    int size = vasprintf(&piece, pattern, arguments);
    if (size < 0)
        die("out of memory");
    put_bytes(text, piece, (size_t)size);
    free(piece);
}

void put(Text *text, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    put_list(text, pattern, arguments);
    va_end(arguments);
}

void put_bytes(Text *text, const void *bytes, size_t size)
{
    reserve(text, size);
    if (size > 0)
        memcpy(text->data + text->size, bytes, size);
    text->size += size;
}

void put_stream(Text *text, FILE *stream)
{
    char piece[BUFSIZ];
    do
        put_bytes(text, piece, fread(piece, 1, sizeof(piece), stream));
    while (!feof(stream) && !ferror(stream));
    if (ferror(stream))
        die("cannot read: %s", strerror(errno));
}

char *format(const char *pattern, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, pattern);
    put_list(&text, pattern, arguments);
    va_end(arguments);
    return text.data;
}

bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool starts_with(const char *string, const char *start)
{
    return strncmp(string, start, strlen(start)) == 0;
}

ProtobufCBinaryData pack(const ProtobufCMessage *message)
{
    uint8_t *data = allocate(protobuf_c_message_get_packed_size(message));
    return (ProtobufCBinaryData){protobuf_c_message_pack(message, data), data};
}

void append(List *list, const void *item)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 4;
        void **items = NEW(void *, list->capacity);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->key, ((const Entry *)b)->key);
}

void **table_slot(Table *table, const char *key)
{
    Entry *entry = NEW(Entry, 1);
    entry->key = key;
    Entry **found = tsearch(entry, &table->root, compare_keys);
    if (!found)
        die("out of memory");
    return &(*found)->value;
}

void *table_get(const Table *table, const char *key)
{
    Entry **found = tfind(&(Entry){.key = key}, &table->root, compare_keys);
    return found ? (*found)->value : NULL;
}
