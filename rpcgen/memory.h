/* Memory and text that last until the program ends. Running out of memory ends it with an error. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include <protobuf-c/protobuf-c.h>

#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define NEW(type, count) ((type *)allocate(sizeof(type) * (count)))

extern ProtobufCAllocator lasting_allocator;

/* Prints the program's name and the message, and exits with status 1. */
_Noreturn void die(const char *pattern, ...) PRINTF(1, 2);

/* Zeroed memory. */
void *allocate(size_t size);

char *format(const char *pattern, ...) PRINTF(1, 2);

bool equal(const char *a, const char *b);
bool starts_with(const char *string, const char *start);

ProtobufCBinaryData pack(const ProtobufCMessage *message);

/* Text that grows. It starts zeroed; `data` is NULL while it is empty, and ends in a NUL after. */
typedef struct {
    char *data;
    size_t size, capacity;
} Text;

void put(Text *text, const char *pattern, ...) PRINTF(2, 3);
void put_bytes(Text *text, const void *bytes, size_t size);
void put_stream(Text *text, FILE *stream);

/* A list of pointers that grows. It starts zeroed. */
typedef struct {
    void **items;
    size_t count, capacity;
} List;

void append(List *list, const void *item);

/* Declares `item`, a pointer to `type`, for each item in turn. */
#define EACH(type, item, list)                                        \
    for (size_t item##_at = 0; item##_at < (list).count; item##_at++) \
        for (__typeof__(type) *item = (list).items[item##_at]; item; item = NULL)

/* Pointers by name. It starts zeroed. */
typedef struct {
    void *root;
} Table;

/* The place of the value for `key`, which is kept. The value is NULL at first. */
void **table_slot(Table *table, const char *key);
void *table_get(const Table *table, const char *key);
