/* Bytes to a message: scan, rewrite if need be, unpack with protobuf-c, repair if need be. */
#include "wire/codec.h"

#include <errno.h>

#include "base/macros.h"
#include "base/pool.h"
#include "wire/fault.h"
#include "wire/repair.h"
#include "wire/rewrite.h"
#include "wire/scan.h"

/* Leaving blobs in place takes a rewrite, which costs far more for a byte than a copy does. */
#define LEAST_BLOB_BYTES_IN_PLACE LULL__KIB(32)
enum { LEAST_BLOB_SHARE_IN_PLACE = 128 };

typedef struct {
    ProtobufCAllocator allocator;
    lull__arena *arena;
    size_t budget;
    int error; /* why the allocator failed, or 0 */
} memory;

__attribute__((noinline)) static void *allocate_slowly(memory *from, size_t size)
{
    if (size > from->budget) {
        from->error = -EMSGSIZE;
        return NULL;
    }
    from->budget -= size;
    void *piece = lull__arena_alloc(from->arena, size);
    if (!piece)
        from->error = -ENOMEM;
    return piece;
}

static void *allocate(void *arg, size_t size)
{
    memory *from = arg;
    size = (size + LULL__ARENA_ALIGNMENT - 1) & ~(size_t)(LULL__ARENA_ALIGNMENT - 1);
    if (size > from->budget || size >= from->arena->room)
        return allocate_slowly(from, size);
    from->budget -= size;
    return lull__arena_alloc(from->arena, size);
}

static void leave_to_arena(void *arg, void *piece)
{
    (void)arg;
    (void)piece;
}

__attribute__((noinline)) static int unpack_rewritten(const ProtobufCMessageDescriptor *type,
                                                      lull__cursor bytes, size_t max_memory,
                                                      lull__repairs *repairs,
                                                      ProtobufCMessage **ret)
{
    lull__rewritten out = {0};
    int r = lull__rewrite(type, bytes, repairs->in_place, max_memory, &out, repairs->reason);
    if (r == 0)
        *ret = protobuf_c_message_unpack(type, repairs->allocator, out.size, out.bytes);
    lull__pool_free(out.bytes);
    repairs->rewritten = true;
    return r == 0 && !*ret ? lull__fault(repairs->reason, -EBADMSG, "has too many fields") : r;
}

__attribute__((cold)) static int explain(const ProtobufCMessageDescriptor *type, int error,
                                         size_t max_memory, lull__reason *reason)
{
    if (error == -EMSGSIZE)
        lull__reason_set(reason, " would take more than %zu bytes of memory", max_memory);
    return lull__fault_finish(reason, error, type);
}

static inline int decode(const ProtobufCMessageDescriptor *type, lull_bytes input,
                         size_t max_memory, lull__arena *arena, bool may_stay,
                         const ProtobufCMessage **ret, lull__reason *reason)
{
    if (input.size > INT32_MAX)
        return lull__fault_finish(reason, lull__fault(reason, -EMSGSIZE, "is 2 GiB or more"), type);
    const uint8_t *start = input.size ? input.data : (const void *)"";
    lull__cursor bytes = {start, start + input.size};
    memory from = {{allocate, leave_to_arena, &from}, arena, max_memory, 0};
    lull__repairs repairs = {.allocator = &from.allocator, .reason = reason};
    ProtobufCMessage *message = NULL;

    lull__survey survey = {0};
    if (lull__scan(type, bytes, &survey)) {
        repairs.in_place =
            may_stay && survey.blob_bytes >= LEAST_BLOB_BYTES_IN_PLACE &&
            survey.blob_bytes / LEAST_BLOB_SHARE_IN_PLACE >= input.size - survey.blob_bytes;
        if (!repairs.in_place)
            message = protobuf_c_message_unpack(type, &from.allocator, input.size, start);
    }

    /* When protobuf-c refuses a message it gives no reason, so the rewrite finds one. */
    int r = from.error;
    if (!message && r == 0)
        r = unpack_rewritten(type, bytes, max_memory, &repairs, &message);
    if (r == 0 && (repairs.rewritten || survey.has_maps))
        r = lull__repair(message, &repairs);
    if (r < 0)
        return explain(type, from.error ? from.error : r, max_memory, reason);
    *ret = message;
    return repairs.in_place;
}

int lull__decode(const ProtobufCMessageDescriptor *type, lull_bytes bytes, size_t max_memory,
                 lull__arena *arena, const ProtobufCMessage **ret, lull__reason *reason)
{
    return decode(type, bytes, max_memory, arena, false, ret, reason);
}

int lull__decode_in_place(const ProtobufCMessageDescriptor *type, lull_bytes bytes,
                          size_t max_memory, lull__arena *arena, const ProtobufCMessage **ret,
                          lull__reason *reason)
{
    return decode(type, bytes, max_memory, arena, true, ret, reason);
}
