#include "client/retry.h"

#include <errno.h>
#include <math.h>

#include "tests/support/unit.h"

#define ADD(...) lull__retries_add(&retries, LULL_OPTIONS(lull_retry_policy, __VA_ARGS__))

static lull__retries retries;
static const lull__attempt UNAVAILABLE = {.code = LULL_UNAVAILABLE};
static const lull__attempt REJECTED = {.code = LULL_UNAVAILABLE, .unseen = true};

static int attempts_of(const char *method)
{
    lull__tries tries = {0};
    int attempts = 1;
    while (lull__retries_after(&retries, &tries, method, &UNAVAILABLE) != LULL__NEVER)
        attempts++;
    lull__retries_finish(&retries, &tries, method, LULL_UNAVAILABLE);
    return attempts;
}

TEST(the_most_exact_policy_applies)
{
    ck_assert_int_eq(ADD(.methods = "/a.S/", .max_attempts = 4), 0);
    ck_assert_int_eq(attempts_of("/b.S/Get"), 1);
    ck_assert_int_eq(ADD(.methods = NULL), 0);
    ck_assert_int_eq(ADD(.methods = "/a.S/Put", .max_attempts = 1), 0);
    ck_assert_int_eq(ADD(.methods = "/a.S/"), -EEXIST);
    ck_assert_int_eq(attempts_of("/a.S/Put"), 1);
    ck_assert_int_eq(attempts_of("/a.S/PutMany"), 4);
    ck_assert_int_eq(attempts_of("/a.Shop/Put"), 3);
    lull__retries_free(&retries);
}
END_TEST

TEST(a_bad_policy_is_refused)
{
    ck_assert_int_eq(ADD(.methods = "a.S/Get"), -EINVAL);
    ck_assert(unit_logged("a.S/Get"));
    ck_assert_int_eq(ADD(.methods = "/a.S"), -EINVAL);
    ck_assert_int_eq(ADD(.methods = ""), -EINVAL);
    ck_assert_int_eq(ADD(.codes = LULL_CODE_BIT(LULL_OK)), -EINVAL);
    ck_assert_int_eq(ADD(.codes = LULL_CODE_BIT(LULL_CODE_COUNT)), -EINVAL);
    ck_assert_int_eq(ADD(.initial_backoff = lull_ms(-1)), -EINVAL);
    ck_assert_int_eq(ADD(.backoff_multiplier = NAN), -EINVAL);
    ck_assert_ptr_null(retries.policies);
}
END_TEST

TEST(the_backoff_grows_and_starts_over_after_pushback)
{
    ADD(.max_attempts = 9, .initial_backoff = lull_ns(1000), .backoff_multiplier = 10);
    const lull__attempt pushed = {false, LULL_UNAVAILABLE, LULL__PUSHBACK_WAIT, 7};
    lull__tries tries = {0};
    for (int round = 0; round < 2; round++) {
        for (int wait = 1000; wait <= 100000; wait *= 10)
            ck_assert_double_eq_tol(
                (double)lull__retries_after(&retries, &tries, "/a/b", &UNAVAILABLE) / wait, 1, .21);
        ck_assert_int_eq(lull__retries_after(&retries, &tries, "/a/b", &pushed), 7);
    }
    lull__retries_free(&retries);
}
END_TEST

TEST(rejections_cost_neither_attempts_nor_tokens)
{
    lull__retries_init(&retries, LULL_OPTIONS(lull_channel_options, .retry_tokens = 3));
    ADD(.max_attempts = 2);
    lull__tries tries = {0};
    for (int i = 0; i < 1000; i++) {
        lull__time wait = lull__retries_after(&retries, &tries, "/a/b", &REJECTED);
        ck_assert(i < 2 ? wait == 0 : wait > 0 && wait <= LULL__MS(300));
    }
    ck_assert_int_lt(lull__retries_after(&retries, &tries, "/a/b", &UNAVAILABLE), LULL__NEVER);
    lull__retries_free(&retries);
}
END_TEST

TEST(each_covered_failure_costs_one_token_and_successes_earn_them_back)
{
    lull__retries_init(
        &retries, LULL_OPTIONS(lull_channel_options, .retry_tokens = 10, .retry_token_ratio = .5));
    ADD(.max_attempts = 100);
    const lull__tries committed = {0};
    for (int i = 0; i < 5; i++) {
        lull__retries_finish(&retries, &committed, "/a/b", LULL_OK);
        lull__retries_finish(&retries, &committed, "/a/b", LULL_NOT_FOUND);
    }
    lull__retries_finish(&retries, &committed, "/a/b", LULL_UNAVAILABLE);
    ck_assert_int_eq(attempts_of("/a/b"), 4);
    for (int i = 0; i < 4; i++)
        lull__retries_finish(&retries, &committed, "/a/b", LULL_OK);
    ck_assert_int_eq(attempts_of("/a/b"), 2);
    lull__retries_free(&retries);
}
END_TEST
