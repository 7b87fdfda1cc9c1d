/* The peer's messages, on their way to the user. */
#include <errno.h>

#include "call/state.h"
#include "wire/codec.h"
#include "wire/compression.h"

/* The memory that a decoded message may take: this many times its size, and a little more. */
enum { MAX_EXPANSION = 32 };
#define EXPANSION_ALLOWANCE LULL__MIB(1)

static int unpack(lull_call *call, const uint8_t *frame, const ProtobufCMessageDescriptor *type,
                  lull__reason *reason)
{
    lull_bytes bytes = {frame + LULL__PREFIX_BYTES, lull__frame_size(frame)};
    call->was_compressed = frame[0];
    if (call->was_compressed) {
        int r = lull__decompress(call->compression_in, bytes, call->max_message_bytes,
                                 &call->inflated, reason);
        if (r < 0)
            return r;
        bytes = (lull_bytes){call->inflated->bytes, call->inflated->size};
    }
    bool lasts = call->reading || call->was_compressed;
    if (type) {
        size_t most = MAX_EXPANSION * bytes.size + EXPANSION_ALLOWANCE;
        lull__arena *arena = &call->reading_arena;
        return lasts ? lull__decode_in_place(type, bytes, most, arena, &call->single, reason)
                     : lull__decode(type, bytes, most, arena, &call->single, reason);
    }
    if (!lasts)
        bytes.data = lull__arena_copy(&call->reading_arena, bytes.data, bytes.size);
    if (!bytes.data) {
        lull__reason_set(reason, LULL__OUT_OF_MEMORY);
        return -ENOMEM;
    }
    call->single_bytes = bytes;
    return 0;
}

int lull__call_unpack(lull_call *call, const uint8_t *frame, const ProtobufCMessageDescriptor *type,
                      lull__reason *reason)
{
    int r = unpack(call, frame, type, reason);
    if (r >= 0 && lull__room_keep_input(call) < 0) {
        lull__reason_set(reason, "the server has no room to unpack it");
        r = -ENOMEM;
    }
    if (r < 0)
        lull__room_drop_input(call);
    return r;
}

void lull__call_publish(lull_call *call)
{
    if (call->is_client && call->input_closed && !call->unread)
        lull__call_settle(call, call->final_code, call->final_message);
}

/* Makes the inbox's next block the one that is read. Returns as lull_call_recv() does. */
static int next_block(lull_call *call, lull_wait wait)
{
    lull__block_unref(call->reading);
    call->reading = NULL;
    call->reading_offset = 0;

    int r = 0;
    lull__call_lock(call);
    while (r == 0) {
        if (!lull__call_is_pending(call)) {
            r = call->is_client && lull_call_code(call) == LULL_OK ? 0 : -ECANCELED;
            break;
        }
        call->reading = lull__queue_pop(&call->inbox);
        if (call->reading)
            r = 1;
        else if (call->input_closed)
            break;
        else
            r = lull__call_await(call, wait);
    }
    lull__call_unlock(call);
    return r;
}

/* Its bytes no longer count as unread, so the peer may send more. */
static void finish_block(lull_call *call)
{
    lull__call_lock(call);
    if (!call->discards_input)
        call->unread -= call->reading->size;
    call->read_since_pump += call->reading->size;
    if (call->read_since_pump >= LULL__CREDIT_STEP)
        lull__call_kick(call);
    lull__call_publish(call);
    lull__call_unlock(call);
}

static int receive(lull_call *call, const ProtobufCMessageDescriptor *type, lull_wait wait)
{
    int r = lull__call_receives_stream(call) ? lull__call_check_wait(call, wait) : -EINVAL;
    if (r < 0)
        return r;
    lull__room_drop_input(call);
    bool has_more = call->reading && call->reading_offset < call->reading->size;
    if (!has_more || !lull__call_is_pending(call)) {
        r = next_block(call, wait);
        if (r <= 0)
            return r;
    }

    lull__reason reason;
    const uint8_t *frame = call->reading->bytes + call->reading_offset;
    r = lull__call_unpack(call, frame, type, &reason);
    if (r < 0) {
        lull_call_finish(call, lull__call_code_for(r), "bad %s: %s",
                         call->is_client ? "response" : "request", reason.text);
        return -ECANCELED;
    }
    call->reading_offset += LULL__PREFIX_BYTES + lull__frame_size(frame);
    if (call->reading_offset == call->reading->size)
        finish_block(call);
    return 1;
}

int lull_call_recv(lull_call *call, const ProtobufCMessageDescriptor *type,
                   const ProtobufCMessage **ret, lull_wait wait)
{
    int r = call && type && ret ? receive(call, type, wait) : -EINVAL;
    if (r > 0)
        *ret = call->single;
    return r;
}

int lull_call_recv_bytes(lull_call *call, lull_bytes *ret, lull_wait wait)
{
    int r = call && ret ? receive(call, NULL, wait) : -EINVAL;
    if (r > 0)
        *ret = call->single_bytes;
    return r;
}

static bool has_response(lull_call *call)
{
    return lull_call_code(call) == LULL_OK && call->is_client && call->has_single;
}

const ProtobufCMessage *lull_call_response(lull_call *call)
{
    return has_response(call) ? call->single : NULL;
}

lull_bytes lull_call_response_bytes(lull_call *call)
{
    return has_response(call) ? call->single_bytes : (lull_bytes){0};
}

bool lull_call_was_compressed(lull_call *call)
{
    /* The loop receives a client's one response, and hands it over with the outcome. */
    if (!call || (call->is_client && !lull__call_receives_stream(call) && !has_response(call)))
        return false;
    return call->was_compressed;
}
