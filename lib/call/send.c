/* The user's messages, on their way out. */
#include <errno.h>
#include <string.h>

#include "call/state.h"
#include "wire/codec.h"
#include "wire/compression.h"

static int copy_bytes(lull_bytes bytes, lull__block **ret)
{
    lull__block *block = lull__block_new(LULL__PREFIX_BYTES + bytes.size);
    if (!block)
        return -ENOMEM;
    if (bytes.size)
        memcpy(block->bytes + LULL__PREFIX_BYTES, bytes.data, bytes.size);
    block->size = LULL__PREFIX_BYTES + bytes.size;
    *ret = block;
    return 0;
}

static int encode(const lull_call *call, const ProtobufCMessage *message, lull__block **ret,
                  lull__reason *reason)
{
    const ProtobufCMessageDescriptor *type =
        call->is_client ? call->method.request : call->method.response;
    /* By name, as two libraries may each have their own copy of a type. */
    if (type && message->descriptor && message->descriptor != type &&
        strcmp(message->descriptor->name, type->name) != 0) {
        lull__reason_set(reason, "it is a %s, not a %s", message->descriptor->name, type->name);
        return -EBADMSG;
    }
    return lull__encode(message, LULL__PREFIX_BYTES, ret, reason);
}

int lull__call_frame(const lull_call *call, const ProtobufCMessage *message,
                     const lull_bytes *bytes, lull_compression compression, lull__block **ret)
{
    lull__reason reason;
    lull__block *block = NULL;
    int r = 0;
    if (message) {
        r = encode(call, message, &block, &reason);
    } else if (bytes->size > INT32_MAX) {
        lull__reason_set(&reason, "it has 2 GiB or more");
        r = -EMSGSIZE;
    } else if (!compression) {
        r = copy_bytes(*bytes, &block);
    }
    if (r >= 0 && compression) {
        lull__block *plain = block;
        lull_bytes source = message ? (lull_bytes){plain->bytes + LULL__PREFIX_BYTES,
                                                   plain->size - LULL__PREFIX_BYTES}
                                    : *bytes;
        r = lull__compress(compression, source, LULL__PREFIX_BYTES, &block);
        lull__block_unref(plain);
    }
    if (r < 0) {
        lull__log(LULL_LOG_ERROR, "%s: cannot send a message: %s", call->method.path,
                  r == -ENOMEM ? LULL__OUT_OF_MEMORY : reason.text);
        return r;
    }
    lull__frame_seal(block, compression != LULL_IDENTITY);
    *ret = block;
    return 0;
}

/* Under the lock. If there is no room, the loop will tell when there is. */
static bool has_room(lull_call *call)
{
    if (call->outbox.size + call->in_stream < LULL__SEND_HIGH_WATER)
        return true;
    if (!call->sender_starved)
        lull__call_kick(call);
    call->sender_starved = true;
    return false;
}

/* Under the lock. */
static int check_open(const lull_call *call)
{
    if (!lull__call_is_pending(call) || (call->is_client && call->input_closed))
        return -ECANCELED;
    return call->output_closed ? -EPIPE : 0;
}

/* Under the lock. The headers name the compression, so they are fixed before it is used. */
static lull_compression choose_compression(lull_call *call)
{
    if (call->skips_compression || !call->compression_out)
        return LULL_IDENTITY;
    call->headers_sealed |= !call->is_client;
    return call->compression_out;
}

static int enqueue(lull_call *call, lull__block *block, bool is_reply)
{
    lull__call_lock(call);
    int r = check_open(call);
    if (r == 0) {
        call->headers_sealed |= !call->is_client;
        lull__queue_push(&call->outbox, block);
        if (is_reply)
            lull__call_settle(call, LULL_OK, "");
        else
            lull__call_kick(call);
    }
    lull__call_unlock(call);
    if (r < 0)
        lull__block_unref(block);
    return r;
}

static int send_one(lull_call *call, const ProtobufCMessage *message, const lull_bytes *bytes,
                    lull_wait wait)
{
    int r = lull__call_check_wait(call, wait);
    if (r < 0)
        return r;
    if (!lull__call_sends_stream(call))
        return -EPIPE;

    lull__call_lock(call);
    while (r == 0 && (r = check_open(call)) == 0 && !has_room(call))
        r = lull__call_await(call, wait);
    lull_compression compression = r == 0 ? choose_compression(call) : LULL_IDENTITY;
    lull__call_unlock(call);

    lull__block *block = NULL;
    if (r == 0)
        r = lull__call_frame(call, message, bytes, compression, &block);
    return r < 0 ? r : enqueue(call, block, false);
}

int lull_call_send(lull_call *call, const ProtobufCMessage *message, lull_wait wait)
{
    return call && message ? send_one(call, message, NULL, wait) : -EINVAL;
}

int lull_call_send_bytes(lull_call *call, lull_bytes message, lull_wait wait)
{
    return call && (message.data || !message.size) ? send_one(call, NULL, &message, wait) : -EINVAL;
}

/* With neither `message` nor `bytes`, the user passed none. */
static int reply(lull_call *call, const ProtobufCMessage *message, const lull_bytes *bytes)
{
    if (!call || call->is_client)
        return -EINVAL;
    if (!lull__call_is_pending(call))
        return -ECANCELED;
    lull__call_lock(call);
    lull_compression compression = choose_compression(call);
    lull__call_unlock(call);

    lull__block *block = NULL;
    int r =
        message || bytes ? lull__call_frame(call, message, bytes, compression, &block) : -EINVAL;
    if (r >= 0)
        return enqueue(call, block, true);
    lull_call_finish(call, lull__call_code_for(r), "the server could not encode its response");
    return r;
}

int lull_call_reply(lull_call *call, const ProtobufCMessage *message)
{
    return reply(call, message, NULL);
}

int lull_call_reply_bytes(lull_call *call, lull_bytes message)
{
    return reply(call, NULL, message.data || !message.size ? &message : NULL);
}

bool lull_call_writable(lull_call *call)
{
    if (!call)
        return false;
    lull__call_lock(call);
    bool writable = check_open(call) < 0 || has_room(call);
    lull__call_unlock(call);
    return writable;
}

int lull_call_close_send(lull_call *call)
{
    if (!call || !call->is_client)
        return -EINVAL;
    lull__call_lock(call);
    int r = check_open(call);
    if (r == 0) {
        call->output_closed = true;
        lull__call_kick(call);
    }
    lull__call_unlock(call);
    return r == -EPIPE ? 0 : r;
}

int lull_call_set_compression(lull_call *call, lull_compression compression)
{
    if (!call || call->is_client || (unsigned)compression > LULL_DEFLATE)
        return -EINVAL;
    if (compression && !(call->accepted_compressions & 1U << compression))
        return -ENOTSUP;
    lull__call_lock(call);
    int r = call->headers_sealed || !lull__call_is_pending(call) ? -EALREADY : 0;
    if (r == 0)
        call->compression_out = compression;
    lull__call_unlock(call);
    return r;
}

void lull_call_compress_messages(lull_call *call, bool compress)
{
    if (!call)
        return;
    lull__call_lock(call);
    call->skips_compression = !compress;
    lull__call_unlock(call);
}
