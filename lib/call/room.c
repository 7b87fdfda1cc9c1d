/* The memory that a server's calls hold: counting it, and refusing or ending calls for lack of it.
 */
#include <errno.h>

#include "call/state.h"

/* The call itself, and its stream in nghttp2. */
#define CALL_BYTES (sizeof(lull_call) + LULL__KIB(1))
/* A call that grows by less is better left to finish. */
#define LEAST_REFUSED_BYTES LULL__KIB(4)
/* A streamed request that takes this much once it is unpacked is counted at once. */
#define BULKY_REQUEST_BYTES LULL__KIB(64)

#define NO_ROOM "the server has no room to buffer the call's messages"

static size_t held_input(const lull_call *call)
{
    return atomic_load_explicit(&call->held_input, memory_order_relaxed);
}

/* Under the lock: what stays until its last holder lets go. */
static size_t lasting_size(const lull_call *call)
{
    return CALL_BYTES + call->arena.size + held_input(call);
}

static size_t whole_size(const lull_call *call)
{
    const lull__block *gathered = call->gatherer.block;
    return lasting_size(call) + call->unread + call->in_stream +
           (gathered ? gathered->capacity : 0);
}

static void set_held(lull_call *call, size_t held)
{
    if (held != call->held)
        lull__account_change(&call->connection->account, call->held, held);
    call->held = held;
}

void lull__room_account(lull_call *call)
{
    if (!call->is_client)
        set_held(call, whole_size(call));
}

/* Under the lock. Only a call that a handler has seen is the server's loss. */
static void cut(lull_call *call)
{
    call->blocked_on = NO_ROOM;
    lull__call_cut(call, call->reached_handler ? LULL__CUT_BY_US : LULL__CUT_BY_PEER,
                   LULL_RESOURCE_EXHAUSTED, NO_ROOM);
}

void lull__room_check_output(lull_call *call)
{
    if (call->outbox.size >= LEAST_REFUSED_BYTES && !call->is_client &&
        !lull__account_admits(&call->connection->account, call->outbox.size))
        cut(call);
}

void lull__room_drop_input(lull_call *call)
{
    lull__arena_recycle(&call->reading_arena);
    lull__block_unref(call->inflated);
    call->inflated = NULL;
    atomic_store_explicit(&call->held_input, 0, memory_order_relaxed);
}

/* Another thread cannot ask the account. The loop counts what it took when it next runs the call.
 */
int lull__room_keep_input(lull_call *call)
{
    if (call->is_client)
        return 0;
    size_t size = call->reading_arena.size + (call->inflated ? call->inflated->capacity : 0);
    if (size >= BULKY_REQUEST_BYTES && lull__loop_current() == call->loop && call->connection &&
        !lull__account_admits(&call->connection->account, size))
        return -ENOBUFS;
    size += call->reading ? call->reading->capacity : 0;
    atomic_store_explicit(&call->held_input, size, memory_order_relaxed);
    return 0;
}

/* A peer could otherwise fill a worker's queue, or a slow handler's, with cancelled calls. */
void lull__room_leave(lull_call *call)
{
    lull__budget *budget = call->connection->account.budget;
    set_held(call, 0);
    if (!budget || !lull__call_cut_by(call) || call->references == 1)
        return;
    lull__call_lock(call);
    if (!call->reached_handler) {
        lull__room_drop_input(call);
        lull__block_unref(call->reading);
        call->reading = NULL;
    }
    call->held = lasting_size(call);
    lull__call_unlock(call);
    call->orphan_of = budget;
    call->peer->orphaned += call->held;
    lull__budget_add_orphan(budget, call->held);
}

void lull__room_release(lull_call *call)
{
    call->peer->orphaned -= call->held;
    lull__budget_remove_orphan(call->orphan_of, call->held);
}

/* A reset, because a status would wait behind whatever the peer is not reading. */
static void give_up(lull_call *call)
{
    lull__call_lock(call);
    cut(call);
    lull__call_unlock(call);
    lull__call_reset(call, LULL__H2_ENHANCE_YOUR_CALM);
    set_held(call, 0);
}

/* The newest go first, and those that hold messages before those that do not. */
void lull__connection_make_room(lull__connection *connection)
{
    static const size_t least_sizes[] = {CALL_BYTES + LEAST_REFUSED_BYTES, 0};
    const lull__account *account = &connection->account;
    for (size_t i = 0; i < LULL__COUNT(least_sizes); i++) {
        for (lull__list *node = connection->calls.previous;
             node != &connection->calls && lull__account_must_yield(account);
             node = node->previous) {
            lull_call *call = LULL__CONTAINER(node, lull_call, link);
            if (call->stream.h2 && call->held >= least_sizes[i])
                give_up(call);
        }
    }
    if (connection->held_output && lull__account_must_yield(account))
        lull__connection_close(connection,
                               "the server has no room to buffer what it does not read");
}
