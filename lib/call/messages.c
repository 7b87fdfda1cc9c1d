/* From a stream's DATA to whole messages. */
#include "call/state.h"

static const char *what_comes(const lull_call *call)
{
    return call->is_client ? "response" : "request";
}

static bool is_listening(const lull_call *call)
{
    return !call->incoming.complaint && lull__call_is_pending(call);
}

static bool check_prefix(lull_call *call, const uint8_t *prefix)
{
    size_t size = lull__frame_size(prefix);
    if (prefix[0] > 1)
        lull__call_complain(call, LULL_INTERNAL, "a %s has the unknown flags 0x%02x",
                            what_comes(call), prefix[0]);
    else if (prefix[0] && !call->compression_in)
        lull__call_complain(call, LULL_INTERNAL,
                            "a %s is compressed, but grpc-encoding names no compression",
                            what_comes(call));
    else if (size > call->max_message_bytes)
        lull__call_complain(call, LULL_RESOURCE_EXHAUSTED,
                            "a %s of %zu bytes is over the limit of %zu", what_comes(call), size,
                            call->max_message_bytes);
    else if (call->has_single)
        lull__call_complain(call, LULL_UNIMPLEMENTED, "%s has one %s, but a second came",
                            call->method.path, what_comes(call));
    else
        return true;
    return false;
}

static bool admit(lull_call *call, size_t size)
{
    if (lull__account_admits(&call->connection->account, size))
        return true;
    lull__call_complain(call, LULL_RESOURCE_EXHAUSTED,
                        "the server has no room to buffer a request");
    return false;
}

static void take_single(lull_call *call, const uint8_t *frame)
{
    lull__reason reason;
    const lull_method *method = &call->method;
    int r = lull__call_unpack(call, frame, call->is_client ? method->response : method->request,
                              &reason);
    if (r < 0) {
        lull__call_complain(call, lull__call_code_for(r), "bad %s: %s", what_comes(call),
                            reason.text);
        return;
    }
    call->has_single = true;
}

/* Hands whole messages to the receiver: `block`, which it takes over, or else a copy of `bytes`. */
static void take_streamed(lull_call *call, lull__block *block, lull_bytes bytes)
{
    int r = 0;
    lull__call_lock(call);
    size_t before = call->inbox.size;
    if (call->discards_input)
        lull__block_unref(block);
    else if (block)
        lull__queue_push(&call->inbox, block);
    else
        r = lull__queue_push_copy(&call->inbox, bytes);
    call->unread += call->inbox.size - before;
    lull__call_notify(call);
    lull__call_unlock(call);
    if (r < 0)
        lull__call_complain(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
}

/* Takes the messages that are whole at the start of `input`, with no gathering. */
static void take_whole(lull_call *call, lull_bytes *input)
{
    const uint8_t *first = input->data;
    lull__time now = call->connection->heard_at;
    size_t size = 0;
    while (input->size - size >= LULL__PREFIX_BYTES) {
        const uint8_t *frame = first + size;
        size_t whole = LULL__PREFIX_BYTES + lull__frame_size(frame);
        if (whole > input->size - size || !check_prefix(call, frame) || !admit(call, size + whole))
            break;
        size += whole;
        lull__low_water_note_message(&call->connection->low_water, whole, now);
        if (!lull__call_receives_stream(call)) {
            take_single(call, frame);
            break;
        }
    }
    if (size && lull__call_receives_stream(call))
        take_streamed(call, NULL, (lull_bytes){first, size});
    *input = (lull_bytes){first + size, input->size - size};
}

static void gather(lull_call *call, lull_bytes *input)
{
    lull__gatherer *gatherer = &call->gatherer;
    if (!gatherer->block &&
        !(lull__gather_prefix(gatherer, input) && check_prefix(call, gatherer->prefix) &&
          admit(call, lull__frame_size(gatherer->prefix))))
        return;
    lull__block *block = NULL;
    int r = lull__gather_message(gatherer, input, &block);
    if (r < 0) {
        lull__call_complain(call, LULL_RESOURCE_EXHAUSTED, LULL__OUT_OF_MEMORY);
    } else if (r > 0 && lull__call_receives_stream(call)) {
        take_streamed(call, block, (lull_bytes){0});
    } else if (r > 0) {
        call->reading = block;
        take_single(call, block->bytes);
    }
}

/* A stream that has used up its window is not about to bring the rest of its message. */
static void expect_the_rest(lull_call *call)
{
    size_t missing = is_listening(call) ? lull__gather_missing(&call->gatherer) : 0;
    if (missing)
        missing = LULL__MIN(missing, lull__h2_stream_window(&call->stream));
    lull__low_water_expect(&call->connection->low_water, &call->low_water, missing);
}

void lull__call_on_data(lull__h2_stream *stream, lull_bytes bytes)
{
    lull_call *call = lull__call_of(stream);
    call->uncredited += bytes.size;
    while (bytes.size && is_listening(call)) {
        if (!call->gatherer.prefix_size)
            take_whole(call, &bytes);
        if (bytes.size && is_listening(call))
            gather(call, &bytes);
    }
    expect_the_rest(call);
    lull__call_lock(call);
    lull__room_account(call);
    if (call->uncredited >= LULL__CREDIT_STEP)
        lull__call_kick(call);
    lull__call_unlock(call);
}

void lull__call_on_input_ended(lull__h2_stream *stream)
{
    lull_call *call = lull__call_of(stream);
    if (call->is_client) {
        lull__call_poke(call);
        return;
    }
    if (!is_listening(call))
        return;
    if (call->gatherer.prefix_size) {
        lull__call_complain(call, LULL_INTERNAL, "the stream ended inside a request");
    } else if (!call->has_single && !lull__call_receives_stream(call)) {
        lull__call_complain(call, LULL_UNIMPLEMENTED, "%s has one request, but none came",
                            call->method.path);
    } else {
        lull__call_lock(call);
        call->input_closed = true;
        lull__call_notify(call);
        lull__call_kick(call);
        lull__call_unlock(call);
    }
}
