/* One section of a call's custom metadata. */
#include "wire/metadata.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"
#include "wire/base64.h"
#include "wire/item.h"

/* With the call's own headers, a section still fits nghttp2's 64 KiB header block. */
#define MAX_SECTION_BYTES LULL__KIB(60)
enum { ENTRY_OVERHEAD_BYTES = 32 }; /* RFC 9113, 6.5.2 */

#define KEY(text)              \
    {                          \
        text, sizeof(text) - 1 \
    }

/* What lull sends itself, and what RFC 9113, 8.2.2 and 8.3.1, keeps out of a message. */
static const lull__item reserved_keys[] = {
    KEY("connection"), KEY("content-length"),   KEY("content-type"), KEY("host"),
    KEY("keep-alive"), KEY("proxy-connection"), KEY("te"),           KEY("transfer-encoding"),
    KEY("upgrade"),    KEY("user-agent"),
};

static const lull__item allowed_grpc_keys[] = {
    KEY("grpc-retry-pushback-ms"),
    KEY("grpc-status-details-bin"),
    KEY("grpc-tags-bin"),
    KEY("grpc-trace-bin"),
};

static char to_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
}

static bool matches(const char *lower, const char *any_case, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (lower[i] != to_lower(any_case[i]))
            return false;
    return true;
}

static bool is_binary(const char *key, size_t size)
{
    return size >= 4 && key[size - 4] == '-' && matches("bin", key + size - 3, 3);
}

static bool is_among(const lull__item *keys, size_t count, const char *key, size_t size)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i].size == size && matches(keys[i].text, key, size))
            return true;
    return false;
}

static bool is_reserved(const char *key, size_t size)
{
    if (size >= 5 && matches("grpc-", key, 5))
        return !is_among(allowed_grpc_keys, LULL__COUNT(allowed_grpc_keys), key, size);
    return is_among(reserved_keys, LULL__COUNT(reserved_keys), key, size);
}

static bool is_valid_key(const char *key, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char c = to_lower(key[i]);
        if (!(c >= 'a' && c <= 'z') && !(c >= '0' && c <= '9') && c != '-' && c != '_' && c != '.')
            return false;
    }
    return size > 0;
}

static bool is_printable(const char *value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (value[i] < ' ' || value[i] > '~')
            return false;
    return true;
}

/* An entry is followed by room for its value, and then by its key if it has its own. */
static char *value_of(lull__meta_entry *entry)
{
    return (char *)(entry + 1);
}

static void append(lull__metadata *section, lull__meta_entry *entry, const char *key,
                   size_t key_size, size_t size)
{
    value_of(entry)[size] = '\0';
    *entry = (lull__meta_entry){{key, value_of(entry), size}, key_size, NULL};
    *(section->last ? &section->last->next : &section->first) = entry;
    section->last = entry;
    section->count++;
    section->bytes += key_size + size + ENTRY_OVERHEAD_BYTES;
}

static int receive_binary(lull__metadata *section, lull__arena *arena, const char *key,
                          size_t key_size, lull__item list)
{
    key = lull__arena_copy(arena, key, key_size);
    if (!key)
        return -ENOMEM;
    do {
        lull__item item = lull__item_take(&list);
        lull__meta_entry *entry = lull__arena_alloc(arena, sizeof *entry + item.size + 1);
        size_t size;
        if (!entry)
            return -ENOMEM;
        if (!lull__base64_decode(item.text, item.size, (uint8_t *)value_of(entry), &size))
            return -EBADMSG;
        append(section, entry, key, key_size, size);
    } while (list.text);
    return 0;
}

int lull__metadata_receive(lull__metadata *section, lull__arena *arena, const char *key,
                           size_t key_size, const char *value, size_t size)
{
    if (is_binary(key, key_size))
        return receive_binary(section, arena, key, key_size, (lull__item){value, size});

    lull__meta_entry *entry = lull__arena_alloc(arena, sizeof *entry + size + key_size + 2);
    if (!entry)
        return -ENOMEM;
    char *own_key = memcpy(value_of(entry) + size + 1, key, key_size);
    own_key[key_size] = '\0';
    if (size)
        memcpy(value_of(entry), value, size);
    append(section, entry, own_key, key_size, size);
    return 0;
}

static int check_entry(const lull_meta *entry, size_t key_size, lull__reason *reason)
{
    const char *fault = NULL;
    if (!is_valid_key(entry->key, key_size))
        fault = "must be one or more letters, digits, '-', '_' and '.'";
    else if (is_reserved(entry->key, key_size))
        fault = "is reserved by gRPC or HTTP/2";
    else if (!entry->value && entry->size)
        fault = "has a NULL value";
    else if (!is_binary(entry->key, key_size) && !is_printable(entry->value, entry->size))
        fault = "has a value that is not printable ASCII, so it must end in \"-bin\"";
    if (!fault)
        return 0;
    lull__reason_set(reason, "the metadata key \"%.100s\" %s", entry->key, fault);
    return -EINVAL;
}

int lull__metadata_add(lull__metadata *section, lull__arena *arena, const lull_meta *entry,
                       lull__reason *reason)
{
    if (!entry->key) {
        lull__reason_set(reason, "a metadata key is NULL");
        return -EINVAL;
    }
    size_t key_size = strlen(entry->key);
    int r = check_entry(entry, key_size, reason);
    if (r < 0)
        return r;

    /* A value that starts or ends with a space makes the whole message malformed (RFC 9113,
     * 8.2.1), and gRPC lets the spaces be stripped. */
    bool binary = is_binary(entry->key, key_size);
    lull__item value = {entry->value, entry->size};
    if (!binary)
        value = lull__item_trim(value.text, value.size);
    size_t size = binary ? lull__base64_length(value.size) : value.size;
    if (value.size > MAX_SECTION_BYTES ||
        section->bytes + key_size + size + ENTRY_OVERHEAD_BYTES > MAX_SECTION_BYTES) {
        lull__reason_set(reason, "the metadata key \"%.100s\" takes its section past %zu bytes",
                         entry->key, MAX_SECTION_BYTES);
        return -EMSGSIZE;
    }

    lull__meta_entry *kept = lull__arena_alloc(arena, sizeof *kept + size + key_size + 2);
    if (!kept) {
        lull__reason_set(reason, "out of memory for metadata");
        return -ENOMEM;
    }
    char *key = value_of(kept) + size + 1;
    for (size_t i = 0; i <= key_size; i++)
        key[i] = to_lower(entry->key[i]);
    if (binary)
        lull__base64_encode(entry->value, entry->size, value_of(kept));
    else if (size)
        memcpy(value_of(kept), value.text, size);
    append(section, kept, key, key_size, size);
    return 0;
}

const lull_meta *lull__metadata_find(const lull__metadata *section, const char *key, size_t nth)
{
    size_t size = strlen(key);
    for (const lull__meta_entry *entry = section->first; entry; entry = entry->next)
        if (entry->key_size == size && matches(entry->meta.key, key, size) && nth-- == 0)
            return &entry->meta;
    return NULL;
}
