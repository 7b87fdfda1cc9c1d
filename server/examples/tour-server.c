/* All four kinds of call, with reflection, on 127.0.0.1:$PORT. Try it with tour-client, or with:
 *
 *     grpcurl -plaintext -d '{"from": 1, "below": 4}' 127.0.0.1:50051 tour.Numbers/Count */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tour.lull.h"

/* ---- Unary: answered at once, on the loop ---- */

static void square(lull_call *call, const Tour__Number *number, void *arg)
{
    (void)arg;
    Tour__Number result = TOUR__NUMBER__INIT;
    if (__builtin_mul_overflow(number->value, number->value, &result.value))
        lull_call_finish(call, LULL_OUT_OF_RANGE, "%" PRId64 " is too large", number->value);
    else
        tour_numbers_square_reply(call, &result);
}

/* ---- A stream of responses, in callback style: it holds no thread while the client is slow ----
 */

/* Sends until the client is behind. lull calls again when it has caught up. */
static void count_on(lull_call *call, void *arg)
{
    Tour__Range *left = arg;
    for (; left->from < left->below; left->from++) {
        Tour__Number number = TOUR__NUMBER__INIT;
        number.value = left->from;
        int r = tour_numbers_count_send_response(call, &number, LULL_NOWAIT);
        if (r == -EAGAIN)
            return;
        if (r < 0)
            break;
    }
    lull_call_finish(call, left->from < left->below ? LULL_INTERNAL : LULL_OK, NULL);
}

static void count_elsewhere(lull_call *call, void *arg)
{
    const Tour__Range *left = arg;
    lull_call_finish(call, LULL_UNAVAILABLE, "ask again from %" PRId64, left->from);
}

static void free_range(lull_call *call, void *range)
{
    (void)call;
    free(range);
}

static void count(lull_call *call, const Tour__Range *range, void *arg)
{
    (void)arg;
    static const lull_watcher watcher = {sizeof watcher, .ready = count_on,
                                         .drain = count_elsewhere, .closed = free_range};
    Tour__Range *left = malloc(sizeof *left);
    if (!left)
        return; /* a call that is dropped is answered with INTERNAL */
    *left = *range;
    if (lull_call_watch(call, &watcher, left) < 0)
        free(left);
}

/* ---- Streams of requests, in blocking style, on workers ---- */

static void add(lull_call *call, Tour__Number *total, const Tour__Number *number)
{
    if (__builtin_add_overflow(total->value, number->value, &total->value))
        lull_call_finish(call, LULL_OUT_OF_RANGE, "the sum is too large");
}

/* An upload ends by itself, so a drain just waits for it. */
static void sum(lull_call *call, void *arg)
{
    (void)arg;
    Tour__Number total = TOUR__NUMBER__INIT;
    const Tour__Number *number;
    int r;
    while ((r = tour_numbers_sum_recv_request(call, &number, LULL_WAIT)) > 0)
        add(call, &total, number);
    if (r == 0)
        tour_numbers_sum_reply(call, &total);
}

/* A conversation may never end, so it stops waiting when it is time to move. */
static void tally(lull_call *call, void *arg)
{
    (void)arg;
    Tour__Number total = TOUR__NUMBER__INIT;
    const Tour__Number *number;
    int r;
    while ((r = tour_numbers_tally_recv_request(call, &number, LULL_WAIT_OR_DRAIN)) > 0) {
        add(call, &total, number);
        if (tour_numbers_tally_send_response(call, &total, LULL_WAIT) < 0)
            return;
    }
    if (r == 0)
        lull_call_finish(call, LULL_OK, NULL);
    else if (r == -ESHUTDOWN)
        lull_call_finish(call, LULL_UNAVAILABLE, "go on elsewhere from %" PRId64, total.value);
}

int main(void)
{
    static const tour_numbers_handlers handlers = {
        .square = square, .count = count, .sum = sum, .tally = tally};
    const char *port = getenv("PORT");
    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%s", port ? port : "50051");

    lull_server *server = NULL;
    int r = lull_server_new(&server, NULL);
    if (r >= 0)
        r = tour_numbers_serve(server, &handlers, NULL, LULL_ON_LOOP);
    if (r >= 0)
        r = lull_server_move_method(server, "/tour.Numbers/Sum", lull_server_workers(server));
    if (r >= 0)
        r = lull_server_move_method(server, "/tour.Numbers/Tally", lull_server_workers(server));
    if (r >= 0)
        r = lull_server_enable_reflection(server);
    if (r >= 0)
        r = lull_server_listen(server, address, NULL);
    if (r >= 0)
        r = lull_server_run(server);
    lull_server_free(server);
    return r < 0;
}
