/* Calls that are made for another, and share its deadline and its cancellation.
 * A parent's lock is taken before a child's. */
#include "call/state.h"

/* Under the parent's lock. */
static void cancel_child(const lull_call *parent, lull_call *child)
{
    if (parent->cut_code == LULL_DEADLINE_EXCEEDED)
        lull__call_abort(child, LULL_DEADLINE_EXCEEDED, "the deadline of the parent call passed");
    else
        lull__call_abort(child, LULL_CANCELLED, "the parent call was cancelled");
}

void lull__call_join_parent(lull_call *call, lull_call *parent)
{
    lull__call_share(parent);
    call->parent = lull__call_pin(parent);
    call->deadline = LULL__MIN(call->deadline, parent->deadline);
    lull__call_lock(parent);
    lull__list_append(&parent->children, &call->sibling);
    if (lull__call_cut_by(parent))
        cancel_child(parent, call);
    lull__call_unlock(parent);
}

void lull__call_leave_parent(lull_call *call)
{
    lull_call *parent = call->parent;
    if (!parent)
        return;
    lull__call_lock(parent);
    lull__list_remove(&call->sibling);
    lull__call_unlock(parent);
    lull__call_lock(call);
    call->parent = NULL;
    lull__call_unlock(call);
    lull__call_unpin(parent);
}

void lull__call_cancel_children(lull_call *call)
{
    lull__call_lock(call);
    LULL__LIST_FOREACH (node, &call->children)
        cancel_child(call, LULL__CONTAINER(node, lull_call, sibling));
    lull__call_unlock(call);
}
