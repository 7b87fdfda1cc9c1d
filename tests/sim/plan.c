/* Drawing a plan. Each run turns on only some of the hazards, so that none hides behind another. */
#include "tests/sim/plan.h"

#include "tests/sim/world.h"

#define US(count) ((lull__time)(count)*1000)
#define DEFAULT_TIMEOUT LULL__SEC(25)
#define DEFAULT_QUIET LULL__SEC(2)

/* From `least` to `most`, with each power of two as likely as the next. */
static int64_t spread(int64_t least, int64_t most)
{
    int doublings = 0;
    while (least << (doublings + 1) <= most)
        doublings++;
    int64_t floor = least << lull__random_below(doublings + 1);
    int64_t value = floor + lull__random_below(floor);
    return LULL__MIN(value, most);
}

static size_t spread_size(size_t least, size_t most)
{
    return (size_t)spread((int64_t)least, (int64_t)most);
}

static int64_t maybe(int64_t odds, int64_t least, int64_t most)
{
    return one_in(odds) ? spread(least, most) : 0;
}

/* `scale` is about what one round trip carries. */
static void draw_network(network_plan *net, size_t scale)
{
    net->delay = spread(US(10), LULL__MS(100));
    net->jitter = maybe(2, US(1), 2 * net->delay);
    net->send_buffer = spread_size(scale, 8 * scale);
    net->receive_buffer = spread_size(scale, 4 * scale);
    net->segment = spread_size(scale / 4, 2 * scale);
    net->splits = one_in(2);
    net->accept_lag = maybe(3, LULL__MS(1), LULL__MS(200));
}

/* A time near the drain's start, or in the seconds that follow. */
static lull__time around_the_drain(const plan *drawn)
{
    lull__time offset = spread(drawn->network.delay, LULL__SEC(one_in(2) ? 1 : 12));
    lull__time when = one_in(3) ? drawn->drain_at - offset : drawn->drain_at + offset;
    return when < 0 ? lull__random_below(drawn->drain_at) : when;
}

/* Just before the listener may close, or the calls be cut, by about the time that it takes to
 * connect or to send. */
static lull__time at_the_last_moment(const plan *drawn)
{
    lull__time quiet = drawn->quiet ? drawn->quiet : DEFAULT_QUIET;
    lull__time redirect = drawn->max_redirect ? LULL__MIN(quiet, drawn->max_redirect) : quiet;
    lull__time end = one_in(4) ? plan_time_to_cut(drawn) : LULL__MIN(redirect, drawn->timeout / 2);
    lull__time trips = lull__random_below(5 * drawn->network.delay);
    return LULL__MAX(drawn->drain_at + end + lull__random_below(drawn->longest_stall) - trips, 0);
}

static void draw_server(plan *drawn, size_t scale)
{
    drawn->loops = 1 + (unsigned)lull__random_below(3);
    drawn->borrows_loops = one_in(3);
    drawn->max_streams = (size_t)maybe(6, 1, 8);
    drawn->max_buffered = one_in(10) ? spread_size(4 * scale, 64 * scale) : 0;
    drawn->max_age = maybe(8, LULL__MS(100), LULL__SEC(2));
    drawn->max_idle = maybe(8, LULL__MS(100), LULL__SEC(2));
    drawn->drain_at = spread(LULL__MS(20), LULL__SEC(2));
    drawn->timeout = one_in(5) ? spread(LULL__MS(100), LULL__SEC(10)) : DEFAULT_TIMEOUT;
    drawn->quiet = maybe(2, LULL__MS(1), LULL__SEC(2));
    drawn->max_redirect = maybe(2, LULL__MS(10), LULL__SEC(4));
    drawn->routing_lag = maybe(2, LULL__MS(100), LULL__SEC(12));
    drawn->longest_stall = maybe(2, US(50), LULL__MS(50));
}

static void draw_client(client_plan *client, const plan *drawn, size_t scale, bool has_faults)
{
    *client = (client_plan){.kind = one_in(2) ? CLIENT_CHANNEL : CLIENT_PLAIN};
    client->balancing = one_in(2) ? LULL_PICK_FIRST : LULL_ROUND_ROBIN;
    client->window = (uint32_t)spread_size(scale / 2, 64 * scale);
    client->frame_size = (uint32_t)maybe(3, 1 << 14, 1 << 20);
    client->is_eager = one_in(2);
    client->never_closes = one_in(4);
    client->is_chatty = one_in(2);
    client->read_pause = maybe(4, LULL__MS(1), LULL__MS(200));
    if (!has_faults || one_in(2))
        return;
    client->fault = one_in(3) ? FAULT_RESET : FAULT_DEAF;
    client->fault_at = around_the_drain(drawn);
    client->deaf_for = spread(LULL__MS(500), LULL__SEC(32));
}

static void draw_flow(flow_plan *flow, bool is_stream, size_t scale)
{
    size_t largest = LULL__MIN(16 * scale, MAX_MESSAGE_BYTES);
    flow->count = is_stream ? (size_t)lull__random_below(7) : 1;
    if (one_in(4))
        flow->size = spread_size(scale / 4, is_stream ? largest / 2 : largest);
    else
        flow->size = (size_t)lull__random_below(60);
    flow->first_after = maybe(2, US(100), LULL__SEC(4));
    flow->gap = maybe(2, US(100), LULL__MS(500));
}

static void draw_call(call_plan *call, const plan *drawn, size_t scale, bool gives_up)
{
    *call = (call_plan){.client = (size_t)lull__random_below((int64_t)drawn->n_clients)};
    call->start = one_in(8) ? at_the_last_moment(drawn) : around_the_drain(drawn);
    call->kind = one_in(3) ? LULL_UNARY : (lull_method_kind)lull__random_below(4);
    draw_flow(&call->requests, call->kind & LULL_CLIENT_STREAMING, scale);
    draw_flow(&call->responses, call->kind & LULL_SERVER_STREAMING, scale);
    call->is_elsewhere = one_in(4);
    call->is_curt = one_in(6);
    call->is_endless = (call->kind & LULL_SERVER_STREAMING) && one_in(5);
    if (call->is_endless)
        call->responses = (flow_plan){.count = 1, .size = 10, .gap = LULL__MS(200)};
    call->timeout = gives_up ? maybe(4, LULL__MS(1), LULL__SEC(30)) : 0;
    call->cancel_after = gives_up ? maybe(4, US(10), LULL__SEC(4)) : 0;
}

void plan_draw(plan *drawn)
{
    *drawn = (plan){0};
    size_t scale = one_in(40) ? LULL__KIB(256) : spread_size(256, LULL__KIB(16));
    draw_network(&drawn->network, scale);
    draw_server(drawn, scale);

    bool has_faults = one_in(3), gives_up = one_in(3);
    drawn->n_clients = 1 + (size_t)lull__random_below(MAX_CLIENTS);
    for (size_t i = 0; i < drawn->n_clients; i++)
        draw_client(&drawn->clients[i], drawn, scale, has_faults);
    drawn->n_calls = spread_size(1, scale > LULL__KIB(16) ? 8 : MAX_CALLS);
    for (size_t i = 0; i < drawn->n_calls; i++)
        draw_call(&drawn->calls[i], drawn, scale, gives_up);
    drawn->calls[0].is_stuck = one_in(10);
}

static double ms(lull__time span)
{
    return 1000 * lull__seconds(span);
}

static void trace_flow(const char *name, const flow_plan *flow)
{
    trace("    %s: %zu of %zu bytes, after %g, every %g", name, flow->count, flow->size,
          ms(flow->first_after), ms(flow->gap));
}

void plan_trace(const plan *shown)
{
    const network_plan *net = &shown->network;
    trace("plan, in ms: delay %g+%g, buffers %zu and %zu, segment %zu, splits %d, stalls %g, "
          "accept lag %g",
          ms(net->delay), ms(net->jitter), net->send_buffer, net->receive_buffer, net->segment,
          net->splits, ms(shown->longest_stall), ms(net->accept_lag));
    trace("server: loops %u, borrowed %d, streams %zu, memory %zu, age %g, idle %g", shown->loops,
          shown->borrows_loops, shown->max_streams, shown->max_buffered, ms(shown->max_age),
          ms(shown->max_idle));
    trace("drain: at %g, timeout %g, quiet %g, redirect %g, routing lag %g", ms(shown->drain_at),
          ms(shown->timeout), ms(shown->quiet), ms(shown->max_redirect), ms(shown->routing_lag));
    for (size_t i = 0; i < shown->n_clients; i++) {
        const client_plan *client = &shown->clients[i];
        trace("client %zu: %s, balancing %d, window %u, eager %d, never closes %d, chatty %d, "
              "pause %g, fault %d at %g for %g",
              i, client->kind == CLIENT_PLAIN ? "plain" : "channel", client->balancing,
              client->window, client->is_eager, client->never_closes, client->is_chatty,
              ms(client->read_pause), client->fault, ms(client->fault_at), ms(client->deaf_for));
    }
    for (size_t i = 0; i < shown->n_calls; i++) {
        const call_plan *call = &shown->calls[i];
        trace("call %zu: client %zu, at %g, kind %d, elsewhere %d, curt %d, endless %d, stuck %d, "
              "timeout %g, cancel %g",
              i, call->client, ms(call->start), call->kind, call->is_elsewhere, call->is_curt,
              call->is_endless, call->is_stuck, ms(call->timeout), ms(call->cancel_after));
        trace_flow("requests", &call->requests);
        trace_flow("responses", &call->responses);
    }
}
