/* The library's version. */
#include <lull/base.h>

const char *lull_version(void)
{
    return PACKAGE_VERSION;
}
