/* The inside of the plain client: plain.c has its connections, and attempt.c its streams. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "tests/sim/client.h"

typedef struct {
    lull__list in_client, attempts;
    client *owner;
    int fd, port;
    endpoint *socket;
    lull__watch *watch;
    lull__alarm alarm;
    nghttp2_session *session;
    bool is_connected, has_settings, is_leaving, cannot_write;
} plain_link;

/* One try of a call. */
typedef struct {
    lull__list in_link;
    plain_link *link;
    record *call;
    int32_t id;    /* 0 until it is submitted */
    bool was_sent; /* nghttp2 has written its headers */
    bool is_answered, is_whole;
    lull_code status;
    lull__time next_send_at;
    uint8_t *output, *input; /* the message being sent, and what has come of the next */
    size_t output_size, output_sent, input_size;
} attempt;

/* plain.c */
void plain_place_call(client *caller, record *call, bool avoid_leaving);
void plain_move_soon(plain_link *link, lull__time when);

/* attempt.c */
void attempt_set_callbacks(nghttp2_session_callbacks *callbacks);
void attempt_add(plain_link *link, record *call);
void attempt_proceed(attempt *try);

/* Frees it, and ends its call, or if it provably never ran, tries it again. */
void attempt_end(attempt *try, bool is_unseen, const char *why);
void attempt_give_up(attempt *try, lull_code code);

static inline attempt *attempt_of(lull__list *node)
{
    return LULL__CONTAINER(node, attempt, in_link);
}
