/* The main function of every unit test program. */
#include "tests/support/unit.h"

#include <lull/log.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only a hung test should meet this, even under a sanitizer on a busy machine. */
enum { TIMEOUT_SECONDS = 60 };

static unit_test *tests;
static unit_test **tests_end = &tests;

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char log_text[1 << 18];
static size_t log_size;

void unit_register(unit_test *test)
{
    *tests_end = test;
    tests_end = &test->next;
}

static void keep_line(void *arg, lull_log_level level, const char *line)
{
    (void)arg;
    (void)level;
    pthread_mutex_lock(&log_lock);
    if (log_size + strlen(line) + 2 <= sizeof log_text) {
        log_size += (size_t)snprintf(log_text + log_size, sizeof log_text - log_size, "%s\n", line);
        fprintf(stderr, "lull: %s\n", line);
    }
    pthread_mutex_unlock(&log_lock);
}

int unit_logged(const char *text)
{
    pthread_mutex_lock(&log_lock);
    int found = strstr(log_text, text) != NULL;
    pthread_mutex_unlock(&log_lock);
    return found;
}

static TCase *add_case(Suite *suite, const char *file)
{
    static char names[128][64];
    static size_t used;
    const char *base = basename(file);
    char *name = names[used++ % (sizeof names / sizeof names[0])];
    snprintf(name, sizeof names[0], "%.*s", (int)strcspn(base, "."), base);

    TCase *test_case = tcase_create(name);
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    suite_add_tcase(suite, test_case);
    return test_case;
}

int main(int argc, char **argv)
{
    (void)argc;
    Suite *suite = suite_create(basename(argv[0]));
    TCase *test_case = NULL;
    const char *file = "";
    for (const unit_test *test = tests; test; test = test->next) {
        if (strcmp(file, test->file) != 0) {
            file = test->file;
            test_case = add_case(suite, file);
        }
        tcase_add_loop_test(test_case, *test->test, 0, test->rounds);
    }

    lull_log_set_handler(LULL_LOG_INFO, keep_line, NULL);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
