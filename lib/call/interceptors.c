/* A server's or a channel's interceptors. */
#include "call/interceptors.h"

#include <errno.h>
#include <stdlib.h>

#include "base/options.h"

int lull__interceptors_add(lull__interceptors *list, const lull_interceptor *interceptor, void *arg)
{
    struct lull__interceptor added = {.arg = arg};
    int r = interceptor ? lull__options_read(&added.functions, sizeof added.functions, interceptor)
                        : -EINVAL;
    if (r < 0)
        return r;
    struct lull__interceptor *items = reallocarray(list->items, list->count + 1, sizeof *items);
    if (!items)
        return -ENOMEM;
    items[list->count++] = added;
    list->items = items;
    return 0;
}

size_t lull__interceptors_begin(const lull__interceptors *list, lull_call *call)
{
    size_t reached = 0;
    /* No interceptor turned down a call that was over already, so they all get to see it. */
    bool was_over = lull_call_code(call) != LULL_PENDING;
    while (reached < list->count && (was_over || lull_call_code(call) == LULL_PENDING)) {
        const struct lull__interceptor *each = &list->items[reached++];
        if (each->functions.begin)
            each->functions.begin(call, each->arg);
    }
    return reached;
}

void lull__interceptors_end(const lull__interceptors *list, size_t reached, lull_call *call)
{
    while (reached) {
        const struct lull__interceptor *each = &list->items[--reached];
        if (each->functions.end)
            each->functions.end(call, each->arg);
    }
}
