/* Makes each of the four kinds of call to tour-server, in blocking style: tour-client [TARGET] */
#include <inttypes.h>
#include <stdio.h>

#include "tour.lull.h"

enum { LAST = 4 };

static const lull_call_options options = {sizeof options, .timeout = {INT64_C(30000000000)}};

/* A send or a receive that fails needs no report of its own: the call's outcome says why. */
static bool ended_well(lull_call *call)
{
    lull_call_wait(call);
    lull_code code = lull_call_code(call);
    if (code != LULL_OK)
        fprintf(stderr, "%s: %s: %s\n", lull_call_method(call), lull_code_name(code),
                lull_call_message(call));
    return code == LULL_OK;
}

static int square(lull_channel *channel, lull_call **call)
{
    Tour__Number number = TOUR__NUMBER__INIT;
    number.value = LAST;
    int r = tour_numbers_square_wait(channel, &number, &options, call);
    if (r >= 0 && lull_call_code(*call) == LULL_OK)
        printf("square %" PRId64 "\n", tour_numbers_square_response(*call)->value);
    return r;
}

static int count(lull_channel *channel, lull_call **call)
{
    Tour__Range range = TOUR__RANGE__INIT;
    range.from = 1;
    range.below = LAST + 1;
    int r = tour_numbers_count_start(channel, &range, &options, call);
    const Tour__Number *number;
    while (r >= 0 && tour_numbers_count_recv_response(*call, &number, LULL_WAIT) > 0)
        printf("count %" PRId64 "\n", number->value);
    return r;
}

static int sum(lull_channel *channel, lull_call **call)
{
    int r = tour_numbers_sum_start(channel, &options, call);
    if (r < 0)
        return r;
    Tour__Number number = TOUR__NUMBER__INIT;
    for (number.value = 1; number.value <= LAST; number.value++)
        if (tour_numbers_sum_send_request(*call, &number, LULL_WAIT) < 0)
            break;
    lull_call_close_send(*call);
    lull_call_wait(*call);
    const Tour__Number *total = tour_numbers_sum_response(*call);
    if (total)
        printf("sum %" PRId64 "\n", total->value);
    return 0;
}

static int tally(lull_channel *channel, lull_call **call)
{
    int r = tour_numbers_tally_start(channel, &options, call);
    if (r < 0)
        return r;
    Tour__Number number = TOUR__NUMBER__INIT;
    for (number.value = 1; number.value <= LAST; number.value++) {
        const Tour__Number *total;
        if (tour_numbers_tally_send_request(*call, &number, LULL_WAIT) < 0 ||
            tour_numbers_tally_recv_response(*call, &total, LULL_WAIT) <= 0)
            break;
        printf("tally %" PRId64 "\n", total->value);
    }
    lull_call_close_send(*call);
    return 0;
}

int main(int argc, char **argv)
{
    int (*const steps[])(lull_channel *, lull_call **) = {square, count, sum, tally};
    lull_channel *channel = NULL;
    bool ok = lull_channel_new(&channel, argc > 1 ? argv[1] : "127.0.0.1:50051", NULL) >= 0;
    for (size_t i = 0; ok && i < sizeof steps / sizeof steps[0]; i++) {
        lull_call *call = NULL;
        ok = steps[i](channel, &call) >= 0 && ended_well(call);
        lull_call_unref(call);
    }
    lull_channel_close(channel, lull_sec(1));
    return !ok;
}
