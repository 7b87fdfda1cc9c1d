/* Whether and when a call is tried again: transparently, or by a policy of gRFC A6. */
#include "client/retry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/backoff.h"
#include "base/options.h"

enum { DEFAULT_MAX_ATTEMPTS = 3, MAX_TOKENS = 1000, TOKEN = 1000, IMMEDIATE_RETRIES = 2 };
#define DEFAULT_CODES LULL_CODE_BIT(LULL_UNAVAILABLE)
#define DEFAULT_INITIAL_BACKOFF LULL__MS(100)
#define DEFAULT_MAX_BACKOFF LULL__SEC(5)
#define DEFAULT_MULTIPLIER 2.0
#define DEFAULT_TOKEN_RATIO 0.1

/* A deploy rejects a call once or twice. A server that keeps doing so must not be hammered. */
static const lull__backoff AFTER_REJECTIONS = {LULL__MS(2), LULL__MS(250),
                                               LULL__BACKOFF_MULTIPLIER};

struct lull__retry_policy {
    lull__retry_policy *next;
    uint32_t codes;
    unsigned max_attempts;
    lull__backoff backoff;
    size_t length;
    char methods[]; /* a path, or a prefix that ends in a slash */
};

const char *lull__retries_fault(const lull_channel_options *options)
{
    double ratio = options->retry_token_ratio;
    if (options->retry_tokens > MAX_TOKENS)
        return "`retry_tokens` is above 1000";
    if (ratio != 0 && !options->retry_tokens)
        return "`retry_token_ratio` needs `retry_tokens`";
    if (ratio != 0 && !(ratio * TOKEN >= 1 && ratio <= MAX_TOKENS))
        return "`retry_token_ratio` is not from 0.001 to 1000";
    return NULL;
}

void lull__retries_init(lull__retries *retries, const lull_channel_options *options)
{
    double ratio =
        options->retry_token_ratio != 0 ? options->retry_token_ratio : DEFAULT_TOKEN_RATIO;
    *retries = (lull__retries){
        .max_transparent = options->max_transparent_retries,
        .tokens = options->retry_tokens * TOKEN,
        .max_tokens = options->retry_tokens * TOKEN,
        .tokens_per_success = (unsigned)(ratio * 2 * TOKEN + 1) / 2,
    };
}

void lull__retries_free(lull__retries *retries)
{
    for (lull__retry_policy *policy; (policy = retries->policies);) {
        retries->policies = policy->next;
        free(policy);
    }
}

static const char *fault_in(const lull_retry_policy *policy)
{
    const char *methods = policy->methods;
    if (methods && (methods[0] != '/' || !strchr(methods + 1, '/')))
        return "`methods` is neither /package.Service/Method nor /package.Service/";
    if (policy->codes & LULL_CODE_BIT(LULL_OK) || policy->codes >> LULL_CODE_COUNT)
        return "`codes` is not made of the LULL_CODE_BIT() of failures";
    if (policy->initial_backoff.ns < 0 || policy->max_backoff.ns < 0 ||
        !(policy->backoff_multiplier >= 0))
        return "its back-off is negative";
    return NULL;
}

int lull__retries_add(lull__retries *retries, const lull_retry_policy *policy)
{
    lull_retry_policy given;
    int r = lull__options_read(&given, sizeof given, policy);
    if (r < 0)
        return r;
    const char *methods = given.methods ? given.methods : "/";
    const char *fault = fault_in(&given);
    if (fault)
        return lull__log_errno(-EINVAL, "retry policy for \"%s\": %s", methods, fault);

    /* Longest first, so that the first match is the most exact. */
    size_t length = strlen(methods);
    lull__retry_policy **place = &retries->policies;
    for (; *place && (*place)->length >= length; place = &(*place)->next)
        if (strcmp((*place)->methods, methods) == 0)
            return -EEXIST;

    lull__retry_policy *kept = malloc(sizeof *kept + length + 1);
    if (!kept)
        return -ENOMEM;
    *kept = (lull__retry_policy){
        .next = *place,
        .codes = given.codes ? given.codes : DEFAULT_CODES,
        .max_attempts = given.max_attempts ? given.max_attempts : DEFAULT_MAX_ATTEMPTS,
        .backoff = {lull__duration_or(given.initial_backoff, DEFAULT_INITIAL_BACKOFF),
                    lull__duration_or(given.max_backoff, DEFAULT_MAX_BACKOFF),
                    given.backoff_multiplier != 0 ? given.backoff_multiplier : DEFAULT_MULTIPLIER},
        .length = length,
    };
    memcpy(kept->methods, methods, length + 1);
    *place = kept;
    return 0;
}

static const lull__retry_policy *policy_for(const lull__retries *retries, const char *method)
{
    for (const lull__retry_policy *policy = retries->policies; policy; policy = policy->next)
        if (strncmp(method, policy->methods, policy->length) == 0 &&
            (!method[policy->length] || method[policy->length - 1] == '/'))
            return policy;
    return NULL;
}

static bool covers(const lull__retry_policy *policy, lull_code code)
{
    return policy && (unsigned)code < LULL_CODE_COUNT && policy->codes & LULL_CODE_BIT(code);
}

static void charge(lull__retries *retries)
{
    retries->tokens -= LULL__MIN(retries->tokens, TOKEN);
}

static lull__time by_policy(lull__retries *retries, lull__tries *tries,
                            const lull__retry_policy *policy, const lull__attempt *attempt)
{
    bool is_covered = covers(policy, attempt->code);
    bool must_stop = attempt->pushback == LULL__PUSHBACK_STOP;
    if (is_covered || (policy && must_stop))
        charge(retries);
    bool is_throttled = retries->max_tokens && retries->tokens <= retries->max_tokens / 2;
    if (!is_covered || must_stop || is_throttled || ++tries->failures >= policy->max_attempts) {
        tries->is_charged = true;
        return LULL__NEVER;
    }
    if (attempt->pushback == LULL__PUSHBACK_WAIT) {
        tries->backoffs = 0;
        return attempt->wait;
    }
    return lull__backoff_wait(&policy->backoff, ++tries->backoffs);
}

lull__time lull__retries_after(lull__retries *retries, lull__tries *tries, const char *method,
                               const lull__attempt *attempt)
{
    bool has_tries = !retries->max_transparent || tries->rejections < retries->max_transparent;
    if (!attempt->unseen || !has_tries)
        return by_policy(retries, tries, policy_for(retries, method), attempt);
    if (++tries->rejections <= IMMEDIATE_RETRIES)
        return 0;
    return lull__backoff_wait(&AFTER_REJECTIONS, tries->rejections - IMMEDIATE_RETRIES);
}

void lull__retries_finish(lull__retries *retries, const lull__tries *tries, const char *method,
                          lull_code code)
{
    if (!retries->max_tokens || tries->is_charged)
        return;
    const lull__retry_policy *policy = policy_for(retries, method);
    if (policy && code == LULL_OK)
        retries->tokens =
            LULL__MIN(retries->max_tokens, retries->tokens + retries->tokens_per_success);
    else if (covers(policy, code))
        charge(retries);
}
