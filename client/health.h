/* Client-side health checking of one link (gRFC A17). For the channel's loop. */
#pragma once

#include "call/call.h"
#include "client/backend.h"

typedef struct {
    struct lull__health_call *call;
    lull__alarm again;
    lull__time started_at;
    bool is_answered;
    unsigned failures; /* watches in a row that ended without an answer */
    lull__reason complaint;
} lull__health;

extern const lull__call_owner lull__health_owner;

void lull__health_init(lull__health *health, lull_executor *loop);

/* Watches the server's health from now on, and tells the link's backend. */
void lull__health_watch(lull__link *link);
void lull__health_stop(lull__health *health);
