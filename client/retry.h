/* Whether and when a call is tried again: transparently, or by a policy of gRFC A6. */
#pragma once

#include "call/call.h"

typedef struct lull__retry_policy lull__retry_policy;

/* A channel's rules. Tokens are counted in thousandths. */
typedef struct {
    lull__retry_policy *policies;
    unsigned max_transparent; /* 0 for no limit */
    unsigned tokens, max_tokens, tokens_per_success;
} lull__retries;

/* One call's history, zeroed at first. */
typedef struct {
    unsigned rejections; /* tries that no server processed */
    unsigned failures;   /* the other tries */
    unsigned backoffs;   /* since the last pushback */
    bool is_charged;     /* its last failure has cost a token */
} lull__tries;

/* What is wrong with the options that concern retries, or NULL. */
const char *lull__retries_fault(const lull_channel_options *options);

void lull__retries_init(lull__retries *retries, const lull_channel_options *options);
void lull__retries_free(lull__retries *retries);

/* See lull_channel_add_retry_policy(). */
int lull__retries_add(lull__retries *retries, const lull_retry_policy *policy);

/* Records a failed try of `method`. Returns the wait before the next, or LULL__NEVER. */
lull__time lull__retries_after(lull__retries *retries, lull__tries *tries, const char *method,
                               const lull__attempt *attempt);

/* Records a call's outcome, for throttling. */
void lull__retries_finish(lull__retries *retries, const lull__tries *tries, const char *method,
                          lull_code code);
