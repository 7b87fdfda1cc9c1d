/* A call's life: its memory, its lock, its holders, and how they wake one another. */
#include <errno.h>
#include <string.h>

#include "base/options.h"
#include "base/pool.h"
#include "call/state.h"
#include "executor/sync.h"

/* Enough for the path and the usual metadata. */
enum { FIRST_ARENA_BYTES = 256 };

lull_call *lull__call_new(size_t size, const lull__call_owner *owner, lull_executor *loop)
{
    lull_call *call = lull__pool_alloc(size + FIRST_ARENA_BYTES);
    if (!call)
        return NULL;
    memset(call, 0, size);
    call->owner = owner;
    call->loop = loop;
    call->deadline = LULL__NEVER;
    call->max_message_bytes = owner->max_message_bytes;
    call->is_client = owner->is_client;
    call->holds = !owner->is_client; /* a server's call is held until its handler is started */
    call->pump.run = lull__call_pump;
    atomic_init(&call->references, 1);
    atomic_init(&call->code, LULL_PENDING);
    lull__arena_init(&call->arena, (char *)call + size, FIRST_ARENA_BYTES);
    lull__alarm_init(&call->alarm, loop, lull__call_expire);
    lull__list_init(&call->children);
    return call;
}

static void destroy(lull_call *call)
{
    if (call->orphan_of)
        lull__room_release(call);
    if (call->is_shared) {
        lull__peer_unref(call->peer);
        pthread_cond_destroy(&call->changed);
        pthread_mutex_destroy(&call->lock);
    }
    for (const lull__datum *datum = call->data; datum; datum = datum->next)
        if (!datum->key)
            lull__peer_unref(datum->value);
    lull__queue_clear(&call->outbox);
    lull__queue_clear(&call->inbox);
    lull__block_unref(call->reading);
    lull__block_unref(call->inflated);
    lull__arena_clear(&call->reading_arena);
    lull__arena_clear(&call->arena);
    lull__pool_free(call);
}

lull_call *lull__call_pin(lull_call *call)
{
    atomic_fetch_add_explicit(&call->references, 1, memory_order_relaxed);
    return call;
}

void lull__call_unpin(lull_call *call)
{
    /* A sole holder cannot race with anyone, so it skips the locked instruction. */
    if (atomic_load_explicit(&call->references, memory_order_acquire) == 1 ||
        atomic_fetch_sub_explicit(&call->references, 1, memory_order_acq_rel) == 1)
        destroy(call);
}

void lull__call_share(lull_call *call)
{
    if (call->is_shared)
        return;
    call->lock = LULL__BRIEF_LOCK;
    call->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    call->is_shared = true;
    if (call->peer)
        lull__peer_ref(call->peer);
}

/* The system calls come after the unlocking, so that whoever is woken finds the lock free. */
void lull__call_unlock_shared(lull_call *call)
{
    bool notify = call->must_notify;
    bool wake = call->must_wake;
    call->must_notify = call->must_wake = false;
    pthread_mutex_unlock(&call->lock);
    if (wake)
        lull__loop_wake(call->loop);
    if (notify)
        pthread_cond_broadcast(&call->changed);
}

/* A closed call stays marked as queued, so nothing touches a loop that may be gone. */
void lull__call_kick(lull_call *call)
{
    if (call->is_queued) {
        call->is_dirty = true;
        return;
    }
    call->is_queued = true;
    if (!call->is_shared || lull__loop_current() == call->loop)
        lull__loop_defer(call->loop, &call->pump);
    else
        call->must_wake = lull__loop_enqueue(call->loop, &call->pump) > 0;
}

void lull__call_poke(lull_call *call)
{
    lull__call_lock(call);
    lull__call_kick(call);
    lull__call_unlock(call);
}

void lull__call_notify(lull_call *call)
{
    if (call->waiters)
        call->must_notify = true;
    if (call->watcher.ready) {
        call->ready_due = true;
        lull__call_kick(call);
    }
}

int lull__call_check_wait(const lull_call *call, lull_wait wait)
{
    if (wait == LULL_NOWAIT)
        return 0;
    if (wait != LULL_WAIT && wait != LULL_WAIT_OR_DRAIN)
        return -EINVAL;
    return !call->is_shared || lull__loop_current() ? -EDEADLK : 0;
}

int lull__call_await(lull_call *call, lull_wait wait)
{
    if (wait == LULL_NOWAIT)
        return -EAGAIN;
    if (wait == LULL_WAIT_OR_DRAIN && call->is_draining)
        return -ESHUTDOWN;
    if (call->must_notify || call->must_wake) {
        lull__call_unlock(call);
        lull__call_lock(call);
        return 0;
    }
    call->waiters++;
    pthread_cond_wait(&call->changed, &call->lock);
    call->waiters--;
    return 0;
}

void lull__call_let_go(lull_call *call)
{
    if (--call->holds || !lull__call_is_pending(call))
        return;
    if (call->is_client)
        lull__call_cut(call, LULL__CUT_BY_USER, LULL_CANCELLED, "the call was dropped");
    else
        lull__call_settle(call, LULL_INTERNAL, "the handler dropped the call without an answer");
}

lull_call *lull_call_ref(lull_call *call)
{
    if (!call)
        return NULL;
    lull__call_share(call);
    lull__call_lock(call);
    call->holds++;
    lull__call_unlock(call);
    return lull__call_pin(call);
}

void lull_call_unref(lull_call *call)
{
    if (!call)
        return;
    /* Holds only matter until there is an outcome. */
    if (lull__call_is_pending(call)) {
        lull__call_lock(call);
        lull__call_let_go(call);
        lull__call_unlock(call);
    }
    lull__call_unpin(call);
}

int lull_call_watch(lull_call *call, const lull_watcher *watcher, void *arg)
{
    lull_watcher copy;
    if (!call || !watcher || call->is_client || lull__options_read(&copy, sizeof copy, watcher) < 0)
        return -EINVAL;
    lull__call_share(call);
    lull__call_lock(call);
    int r = call->is_watched ? -EALREADY : call->is_closing ? -ECANCELED : 0;
    if (r == 0) {
        call->watcher = copy;
        call->watcher_arg = arg;
        call->is_watched = call->ready_due = true;
        call->holds++;
        lull__call_kick(call);
    }
    lull__call_unlock(call);
    return r;
}

void lull_call_wake(lull_call *call)
{
    if (!call)
        return;
    lull__call_lock(call);
    lull__call_notify(call);
    lull__call_unlock(call);
}
