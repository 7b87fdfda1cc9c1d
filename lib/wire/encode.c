/* A message to bytes: inspect, retouch if need be, pack with protobuf-c. */
#include "wire/codec.h"

#include <errno.h>

#include "base/macros.h"
#include "wire/fault.h"
#include "wire/inspect.h"
#include "wire/retouch.h"

/* Past this bound the exact size is worth a walk of its own. */
#define LARGEST_ESTIMATE LULL__MIB(8)
/* A block that was estimated at more than this, and is mostly empty, is not queued as it is. */
#define LARGEST_LOOSE_BLOCK LULL__KIB(16)
#define SMALLEST_BULKY_MESSAGE LULL__KIB(8)

typedef struct {
    ProtobufCBuffer base;
    uint8_t *at;
} appender;

/* A blob that is passed on often lands a few bytes further into its page than it came from. For
 * such a pair, the instruction that glibc uses for long copies is ten times slower on AMD's
 * processors, so the copy goes in pieces that are too short for it. */
static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    enum { PAGE = 4096, NEAR = 64, SHORT_COPY = 2048 };
    appender *self = (appender *)buffer;
    size_t step = ((uintptr_t)self->at - (uintptr_t)bytes) % PAGE < NEAR ? SHORT_COPY : size;
    for (size_t done = 0; done < size; done += step)
        memcpy(self->at + done, bytes + done, LULL__MIN(step, size - done));
    self->at += size;
}

/* protobuf_c_message_pack() moves each submessage to make room for its length. The other way
 * measures each first and copies through a callback, which is slower for all but bulky ones. */
static size_t pack(const ProtobufCMessage *message, const lull__inspection *inspection,
                   uint8_t *out)
{
    if (inspection->bound < ((uint64_t)inspection->submessages + 1) * SMALLEST_BULKY_MESSAGE)
        return protobuf_c_message_pack(message, out);
    appender buffer = {{append}, out};
    return protobuf_c_message_pack_to_buffer(message, &buffer.base);
}

static lull__block *tighten(lull__block *block, size_t headroom)
{
    lull__block *tight = lull__block_new(block->size);
    if (tight) {
        tight->size = block->size;
        memcpy(tight->bytes + headroom, block->bytes + headroom, block->size - headroom);
    }
    lull__block_unref(block);
    return tight;
}

static int pack_block(const ProtobufCMessage *message, const lull__inspection *inspection,
                      size_t headroom, lull__block **ret)
{
    size_t room = inspection->bound <= LARGEST_ESTIMATE
                      ? (size_t)inspection->bound
                      : protobuf_c_message_get_packed_size(message);
    if (room > INT32_MAX)
        return lull__fault(inspection->reason, -EMSGSIZE, "is 2 GiB or more");
    lull__block *block = lull__block_new(headroom + room);
    if (!block)
        return -ENOMEM;
    block->size = headroom + pack(message, inspection, block->bytes + headroom);
    if (room > LARGEST_LOOSE_BLOCK && block->size < room / 2)
        block = tighten(block, headroom);
    if (!block)
        return -ENOMEM;
    *ret = block;
    return 0;
}

int lull__encode(const ProtobufCMessage *message, size_t headroom, lull__block **ret,
                 lull__reason *reason)
{
    if (!message || !message->descriptor ||
        message->descriptor->magic != PROTOBUF_C__MESSAGE_DESCRIPTOR_MAGIC) {
        lull__reason_set(reason, "the message is NULL, or was not set up with its __INIT");
        return -EBADMSG;
    }
    lull__inspection inspection = {.reason = reason};
    int r = lull__inspect(message, &inspection);
    if (r == 0 && inspection.needs_retouch) {
        lull__arena scratch = {0};
        const ProtobufCMessage *copy = lull__retouch(message, &scratch);
        r = copy ? pack_block(copy, &inspection, headroom, ret) : -ENOMEM;
        lull__arena_clear(&scratch);
    } else if (r == 0) {
        r = pack_block(message, &inspection, headroom, ret);
    }
    return r < 0 ? lull__fault_finish(reason, r, message->descriptor) : 0;
}
