/* The drain: a server's phases from serving to terminated. It runs on the control loop. */
#pragma once

#include <lull/server.h>
#include <pthread.h>

#include "executor/loop.h"

/* Shortly before its deadline a drain cuts the calls that are left, and then closes the sockets. */
typedef struct {
    lull__time redirect_until, cut_at, close_at, deadline;
} lull__drain_limits;

typedef struct {
    /* Any thread, under the lock. */
    pthread_mutex_t lock;
    lull__drain_limits asked;
    bool is_asked, is_posted;
    lull__time entered_at[LULL_PHASE_TERMINATED + 1];
    lull_drain_report report; /* once it is over */

    /* For the control loop. */
    lull__task task;
    lull__alarm alarm;
    lull__drain_limits limits;
    bool is_announced;
} lull__drain;

void lull__drain_init(lull_server *server);

/* Has the control loop announce that the server is serving. Errors: -EAGAIN. */
int lull__drain_start_serving(lull_server *server);

typedef enum {
    LULL__DRAIN_IN_FULL,
    LULL__DRAIN_WITHOUT_REDIRECT,
    LULL__DRAIN_AT_ONCE /* cuts the calls that are left */
} lull__drain_pace;

/* Starts the drain of a server that has started, or brings its end closer. Any thread. */
void lull__drain_ask(lull_server *server, lull__time timeout, lull__drain_pace pace);
