/* Reading the public structs that begin with their size. */
#include "base/options.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/macros.h"

int lull__options_read(void *ours, size_t size, const void *theirs)
{
    size_t given = theirs ? *(const size_t *)theirs : 0;
    if (theirs && given < sizeof(size_t))
        return lull__log_errno(-EINVAL, "a struct has no `size`; make it with LULL_OPTIONS()");
    for (size_t i = size; i < given; i++)
        if (((const char *)theirs)[i])
            return lull__log_errno(-EINVAL, "an option is newer than lull %s", lull_version());

    given = LULL__MIN(given, size);
    if (given)
        memcpy(ours, theirs, given);
    if (given < size)
        memset((char *)ours + given, 0, size - given);
    return 0;
}

void lull__options_write(void *theirs, const void *ours, size_t size)
{
    size_t room = LULL__MIN(*(const size_t *)theirs, size);
    if (room > sizeof(size_t))
        memcpy((size_t *)theirs + 1, (const size_t *)ours + 1, room - sizeof(size_t));
}
