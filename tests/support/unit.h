/* Check tests that register themselves: TEST(what_it_shows) { ck_assert(...); }
 * Each file is a test case, so CK_RUN_CASE=arena runs the tests in arena.c. */
#pragma once

#include <check.h>

typedef struct unit_test {
    const TTest *const *test;
    const char *file;
    int rounds;
    struct unit_test *next;
} unit_test;

void unit_register(unit_test *test);

/* Runs the body `count` times, with `_i` counting from 0. */
#define TEST_EACH(name, count)                                         \
    static const TTest *name;                                          \
    __attribute__((constructor)) static void name##_register(void)     \
    {                                                                  \
        static unit_test entry = {&(name), __FILE__, (int)(count), 0}; \
        unit_register(&entry);                                         \
    }                                                                  \
    START_TEST(name)

#define TEST(name) TEST_EACH(name, 1)

/* Whether lull has logged a line with `text` in it during this test. Lines are also printed. */
int unit_logged(const char *text);
