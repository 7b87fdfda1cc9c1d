/* Holds a finished run to the promises of docs/drain.md. Promise 3, and a call that runs twice, are
 * caught as they happen. */
#include <inttypes.h>

#include "tests/sim/run.h"
#include "tests/sim/world.h"

/* How long a client has to acknowledge the first GOAWAY. */
#define NOTICE_TIMEOUT LULL__SEC(5)

enum { MAX_STALLS = 10 }; /* between an order and its effect */
enum { UNCOUNTED, COMPLETED, CANCELLED, ABORTED, REJECTED, COLUMNS };

typedef struct {
    const plan *plan;
    lull__time began_at, told_to_move_by, cut_at;
    /* Interceptors miss a call that ends before its headers are whole, or along with them, as when
     * there is no room for it. */
    uint64_t unnamed_streams, unnamed_quitters;
    bool timed_out;
    uint64_t least[COLUMNS], most[COLUMNS]; /* the bounds that the clients' view sets the report */
} trial;

static bool is_served(const endpoint *end)
{
    return end->listener && end->port == LEAVING_PORT && end->is_closed;
}

static const client_plan *client_of(const trial *run, const endpoint *served)
{
    return &run->plan->clients[served->peer->host - network.hosts];
}

/* ---- Connections ---- */

static void check_output(const trial *run, const endpoint *served)
{
    bool is_unread = run->timed_out && served->was_short;
    EXPECT(tap_is_between_frames(&served->wrote) || served->peer_went_first || is_unread,
           "socket %d: the output ends inside a frame", served->number);
}

/* Stock clients retry once at most, so a stream that was sent in good faith must be served. */
static void check_goaways(const trial *run, const endpoint *served)
{
    const tap *wrote = &served->wrote;
    if (!wrote->saw_final_goaway || served->peer->wrote.highest_stream <= wrote->last_stream)
        return;
    lull__time asked_from =
        run->plan->max_age || run->plan->max_idle ? ledger.start : run->began_at;
    bool was_refused = run->plan->max_streams && client_of(run, served)->is_eager;
    EXPECT(run->timed_out || was_refused || wrote->final_goaway_at >= asked_from + NOTICE_TIMEOUT,
           "socket %d: a stream was rejected without notice", served->number);
}

static void bound_rejected(trial *run, const endpoint *served)
{
    const tap *wrote = &served->wrote, *has_read = &served->has_read;
    if (served->closed_at < run->began_at)
        return;
    uint32_t last = wrote->saw_final_goaway ? wrote->last_stream : 0;
    if (wrote->saw_final_goaway)
        run->least[REJECTED] += has_read->streams - served->streams_before_goaway;
    if (has_read->highest_stream > last &&
        (wrote->saw_final_goaway || served->was_short || served->peer_went_first))
        run->most[REJECTED] += (has_read->highest_stream - last + 1) / 2;
}

/* ---- Calls ---- */

/* A plain client may hand a call to a connection whose reset it has yet to notice. */
static bool was_reset(const trial *run, const record *call)
{
    const client_plan *caller = &run->plan->clients[call->plan->client];
    lull__time unaware = caller->kind == CLIENT_PLAIN && call->socket->state == SOCKET_RESET
                             ? LULL__NEVER
                             : caller->fault_at;
    return caller->fault == FAULT_RESET && call->plan->start <= unaware &&
           call->ended_at >= ledger.start + caller->fault_at;
}

static bool met_no_room(const trial *run, const record *call)
{
    return run->plan->max_buffered && call->code == LULL_RESOURCE_EXHAUSTED;
}

static bool gave_up(const trial *run, const record *call)
{
    return call->was_cancelled || was_reset(run, call) ||
           (call->plan->timeout &&
            call->ended_at >= ledger.start + call->plan->start + call->plan->timeout);
}

/* Whether the timeout closed a connection of the call's client with bytes still on their way, and
 * before an acknowledgement of the call's end could come. */
static bool was_left_waiting(const trial *run, const record *call)
{
    lull__time known_by = call->ended_at + network.plan.delay + network.plan.jitter;
    for (size_t i = 0; run->timed_out && i < network.n_endpoints; i++) {
        const endpoint *end = &network.endpoints[i];
        if (is_served(end) && end->peer->host == &network.hosts[call->plan->client] &&
            end->closed_with_output && end->closed_at <= known_by)
            return true;
    }
    return false;
}

static void check_answer(const record *call)
{
    const party *handler = &call->handler;
    EXPECT(call->ran_on && handler->has_sent_all && call->caller.received == handler->sent,
           "call %zu ended OK with %zu of %zu responses", call->id, call->caller.received,
           handler->sent);
    EXPECT(handler->received == call->plan->requests.count || call->plan->is_curt,
           "call %zu: its handler took %zu requests for all", call->id, handler->received);
}

/* A server cannot tell a client that does not listen, or one that it never met. */
static void check_unserved_failure(const trial *run, const record *call)
{
    const client_plan *caller = &run->plan->clients[call->plan->client];
    bool cannot_connect = caller->fault == FAULT_DEAF && caller->kind == CLIENT_CHANNEL &&
                          caller->deaf_for > LULL__SEC(19);
    bool missed_listener = call->socket && call->socket->missed_listener;
    EXPECT(!call->ran_on, "call %zu failed on the server that stays", call->id);
    EXPECT(cannot_connect || missed_listener || met_no_room(run, call) ||
               was_left_waiting(run, call),
           "promise 2: call %zu never ran, and its client was not told so", call->id);
}

/* The columns of the report in which the call may be, as bits. */
static unsigned columns_for(const trial *run, const record *call)
{
    bool is_answered = call->code == LULL_OK && call->ran_on == LEAVING_PORT;
    unsigned columns = call->closed_on_leaving <= run->began_at ? 1U << UNCOUNTED : 0;
    if (!is_answered && run->plan->max_buffered) {
        /* Want of room cuts a call at any time. Unless it is told why, one that ran is a loss. */
        bool is_told = met_no_room(run, call), has_quit = gave_up(run, call);
        return columns | 1U << ABORTED | (unsigned)(is_told || has_quit) << COMPLETED |
               (unsigned)(!call->ran_on || has_quit) << CANCELLED;
    }
    if (!is_answered && !gave_up(run, call)) {
        EXPECT(run->timed_out, "promise 1: call %zu was lost before the timeout", call->id);
        return 1U << ABORTED;
    }
    if (is_answered) {
        bool may_count = LULL__MAX(call->ended_at, call->closed_on_leaving) >= run->began_at;
        /* The server errs on the safe side about a reply that its kernel has yet to deliver. */
        return columns | (unsigned)may_count << COMPLETED |
               (unsigned)was_left_waiting(run, call) << ABORTED;
    }
    /* Giving up can cross the reply or the timeout. */
    bool has_reply = call->handler.has_sent_all;
    bool may_be_cut = run->timed_out && (has_reply || call->closed_on_leaving >= run->cut_at);
    bool may_count = has_reply || call->closed_on_leaving >= run->began_at;
    return columns | (unsigned)may_count << CANCELLED | (unsigned)has_reply << COMPLETED |
           (unsigned)may_be_cut << ABORTED;
}

static void judge_call(trial *run, const record *call, outcome *result)
{
    EXPECT(call->code != LULL_PENDING, "call %zu never ended", call->id);
    bool has_failed = call->code != LULL_OK && !gave_up(run, call);
    result->calls++;
    result->answered += call->code == LULL_OK;
    result->lost += has_failed;
    if (call->code == LULL_OK)
        check_answer(call);
    if (has_failed && (!call->reached_leaving || call->ran_on == STAYING_PORT))
        check_unserved_failure(run, call);
    if (!call->reached_leaving) {
        run->unnamed_quitters += gave_up(run, call) || met_no_room(run, call);
        return;
    }
    run->unnamed_streams--;
    EXPECT(!call->handler.is_endless || call->closed_on_leaving <= run->told_to_move_by ||
               gave_up(run, call) || !call->handler.sent,
           "call %zu was not told to move", call->id);

    unsigned columns = columns_for(run, call);
    trace("call %zu may be in the columns %x", call->id, columns);
    for (unsigned column = 0; column < COLUMNS; column++) {
        run->least[column] += columns == 1U << column;
        run->most[column] += columns >> column & 1;
    }
}

/* Whether the bounds left no choice. */
static bool check_report(const trial *run, const lull_drain_report *report)
{
    static const char *const names[] = {"", "completed", "cancelled", "aborted", "rejected"};
    const uint64_t counts[] = {0, report->completed, report->cancelled, report->aborted,
                               report->rejected};
    bool is_exact = true;
    for (size_t i = COLUMNS; i-- > COMPLETED;) {
        EXPECT(counts[i] >= run->least[i] && counts[i] <= run->most[i],
               "%sthe report has %" PRIu64 " %s; the clients saw from %" PRIu64 " to %" PRIu64,
               i == ABORTED && counts[i] < run->least[i] ? "promise 1: " : "", counts[i], names[i],
               run->least[i], run->most[i]);
        is_exact &= run->least[i] == run->most[i];
    }
    EXPECT(report->handlers_running == 0, "the report has handlers that still run");
    return is_exact;
}

void verdict_give(const plan *played, outcome *result)
{
    lull__time asked_at = ledger.start + played->drain_at;
    trial run = {.plan = played, .began_at = asked_at + result->drain_time};
    for (lull_phase phase = LULL_PHASE_WITHDRAW; phase < LULL_PHASE_TERMINATED; phase++)
        run.began_at -= result->report.phase_time[phase].ns;
    run.told_to_move_by = run.began_at + result->report.phase_time[LULL_PHASE_REDIRECT].ns +
                          MAX_STALLS * played->longest_stall;
    run.cut_at = asked_at + plan_time_to_cut(played);
    run.timed_out = asked_at + result->drain_time >= run.cut_at;

    EXPECT(!network.reset_in_accept_queue, "a connection was reset in the accept queue");
    for (size_t i = 0; i < network.n_endpoints; i++) {
        const endpoint *end = &network.endpoints[i];
        if (is_served(end)) {
            check_output(&run, end);
            check_goaways(&run, end);
            bound_rejected(&run, end);
            run.unnamed_streams += end->has_read.streams;
        }
    }
    for (size_t i = 0; i < played->n_calls; i++)
        judge_call(&run, &ledger.records[i], result);
    run.most[REJECTED] = LULL__MIN(run.most[REJECTED], run.unnamed_streams);
    run.unnamed_streams -= run.least[REJECTED];
    run.most[CANCELLED] += LULL__MIN(run.unnamed_streams, run.unnamed_quitters);
    run.most[ABORTED] += run.timed_out || played->max_buffered ? run.unnamed_streams : 0;
    run.most[COMPLETED] += played->max_buffered ? run.unnamed_streams : 0;
    result->was_exact = check_report(&run, &result->report);
}
