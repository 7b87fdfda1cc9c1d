#include "base/log.h"

#include <errno.h>

#include "tests/support/unit.h"

TEST(a_peers_text_cannot_forge_a_line)
{
    lull__log(LULL_LOG_WARNING, "path %s", "a\r\nlull: b\x1b\x7f");
    ck_assert(unit_logged("path a??lull: b??\n"));
}
END_TEST

TEST(lines_below_the_level_are_dropped)
{
    lull__log(LULL_LOG_DEBUG, "chatter");
    ck_assert(!unit_logged("chatter"));
}
END_TEST

TEST(a_failure_names_its_cause_and_returns_it)
{
    ck_assert_int_eq(lull__log_errno(-ENOENT, "cannot open %s", "x"), -ENOENT);
    ck_assert(unit_logged("cannot open x: No such file or directory"));
}
END_TEST
