/* Alarms, in a pairing heap. Most are deadlines that are cleared long before they are due, and for
 * those both setting and clearing are a few pointer writes.
 *
 * `previous` is the sibling before an alarm, or its parent if it is the first child. */
#include "executor/alarm.h"

#include "executor/executor.h"

/* Joins two heaps. The links of the resulting root to its siblings are left as they were. */
static lull__alarm *meld(lull__alarm *one, lull__alarm *other)
{
    if (!one || !other)
        return one ? one : other;
    lull__alarm *parent = other->when < one->when ? other : one;
    lull__alarm *child = parent == one ? other : one;
    child->previous = parent;
    child->next = parent->child;
    if (child->next)
        child->next->previous = child;
    parent->child = child;
    return parent;
}

/* Joins siblings in pairs, then the pairs from last to first, which keeps the heap shallow. */
static lull__alarm *meld_siblings(lull__alarm *first)
{
    lull__alarm *pairs = NULL;
    while (first) {
        lull__alarm *rest = first->next ? first->next->next : NULL;
        lull__alarm *pair = meld(first, first->next);
        pair->next = pairs;
        pairs = pair;
        first = rest;
    }
    lull__alarm *root = NULL;
    while (pairs) {
        lull__alarm *rest = pairs->next;
        root = meld(root, pairs);
        pairs = rest;
    }
    return root;
}

static void clear(lull__alarms *alarms, lull__alarm *alarm)
{
    if (alarm == alarms->earliest) {
        alarms->earliest = NULL;
    } else {
        if (alarm->previous->child == alarm)
            alarm->previous->child = alarm->next;
        else
            alarm->previous->next = alarm->next;
        if (alarm->next)
            alarm->next->previous = alarm->previous;
    }
    alarms->earliest = meld(alarms->earliest, meld_siblings(alarm->child));
    alarm->child = NULL;
    alarm->when = LULL__NEVER;
}

void lull__alarm_set(lull__alarm *alarm, lull__time when)
{
    if (when == alarm->when)
        return;
    lull__alarms *alarms = &alarm->loop->alarms;
    if (alarm->when != LULL__NEVER)
        clear(alarms, alarm);
    if (when != LULL__NEVER) {
        alarm->when = LULL__MAX(when, alarms->ringing_at + 1);
        alarms->earliest = meld(alarms->earliest, alarm);
    }
}

void lull__alarms_ring(lull__alarms *alarms, lull__time now)
{
    alarms->ringing_at = now;
    while (alarms->earliest && alarms->earliest->when <= now) {
        lull__alarm *alarm = alarms->earliest;
        clear(alarms, alarm);
        alarm->ring(alarm);
    }
    alarms->ringing_at = 0;
}
