/* Messages to and from bytes, through protobuf-c. */
#include "wire/codec.h"

#include <errno.h>

typedef struct {
    lull__arena *arena;
    size_t budget;
    int error;
} memory;

static void *allocate(void *arg, size_t size)
{
    memory *from = arg;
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

static void keep(void *arg, void *piece)
{
    (void)arg;
    (void)piece;
}

int lull__decode(const ProtobufCMessageDescriptor *type, lull_bytes bytes, size_t max_memory,
                 lull__arena *arena, const ProtobufCMessage **ret, lull__reason *reason)
{
    memory from = {arena, max_memory, -EBADMSG};
    ProtobufCAllocator allocator = {allocate, keep, &from};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
    if (!message) {
        lull__reason_set(reason, "cannot decode %s", type->name);
        return from.error;
    }
    *ret = message;
    return 0;
}

int lull__encode(const ProtobufCMessage *message, size_t headroom, lull__block **ret,
                 lull__reason *reason)
{
    if (!protobuf_c_message_check(message)) {
        lull__reason_set(reason, "cannot encode an invalid message");
        return -EBADMSG;
    }
    lull__block *block = lull__block_new(headroom + protobuf_c_message_get_packed_size(message));
    if (!block) {
        lull__reason_set(reason, "out of memory for an encoded message");
        return -ENOMEM;
    }
    block->size = headroom + protobuf_c_message_pack(message, block->bytes + headroom);
    *ret = block;
    return 0;
}
