/* The drain. Each phase has a function that begins it, and one that says when it is over. */
#include "server/drain.h"

#include <lull/stats.h>

#include "base/options.h"
#include "server/report.h"
#include "server/server.h"

/* The time before the deadline in which calls are cut, sockets closed and threads stopped. */
#define MAX_MARGIN LULL__MS(500)
#define ANNOUNCE_BUDGET LULL__SEC(10)
/* Other threads only move counters, which are looked at often at first, and then less so. */
#define MIN_POLL LULL__MS(1)
#define MAX_POLL LULL__MS(20)
enum { TIMEOUTS_PER_MARGIN = 5, POLLS_PER_AGE = 8 };

static lull_server *server_of(lull__drain *drain)
{
    return LULL__CONTAINER(drain, lull_server, drain);
}

static lull__time entered_at(const lull_server *server)
{
    return server->drain.entered_at[server->phase];
}

static lull__time next_poll(const lull_server *server, lull__time now)
{
    lull__time pause = (now - entered_at(server)) / POLLS_PER_AGE;
    return now + LULL__MAX(MIN_POLL, LULL__MIN(pause, MAX_POLL));
}

/* ---- Withdraw ---- */

static lull__time withdraw_until(const lull_server *server)
{
    lull__time end = lull__after(entered_at(server), server->settings.drain.withdraw);
    return LULL__MIN(end, server->drain.limits.cut_at);
}

static void begin_withdraw(lull_server *server)
{
    server->drain_began_at = entered_at(server);
    lull__health_withdraw(server->health);
    lull__server_hooks_start(&server->hooks, LULL_HOOK_WITHDRAW,
                             withdraw_until(server) - entered_at(server));
    lull__log(LULL_LOG_INFO, "drain: withdraw: no longer healthy, and still serving");
}

static lull__time check_withdraw(lull_server *server, lull__time now)
{
    if (!lull__server_hooks_running(&server->hooks, LULL_HOOK_WITHDRAW))
        return now;
    if (now < withdraw_until(server))
        return next_poll(server, now);
    lull__log(LULL_LOG_WARNING, "drain: going on without a hook that is out of time");
    return now;
}

/* ---- Redirect ---- */

static void begin_redirect(lull_server *server)
{
    lull__doors_steer_away(server);
    lull__shards_order(server, LULL__ORDER_REDIRECT);
    lull__log(LULL_LOG_INFO,
              "drain: redirect: asking clients to leave, until none comes back for %.2f s",
              lull__seconds(server->settings.drain.quiet));
}

static lull__time check_redirect(lull_server *server, lull__time now)
{
    (void)now;
    const lull__drain_timings *timings = &server->settings.drain;
    lull__time start = entered_at(server);
    lull__time heard_at = start;
    for (size_t i = 0; i < server->n_shards; i++) {
        lull__time came_back_at = server->shards[i].came_back_at;
        heard_at = LULL__MAX(heard_at, came_back_at);
    }
    lull__time end = lull__after(heard_at, timings->quiet);
    end = LULL__MIN(end, lull__after(start, timings->max_redirect));
    end = LULL__MAX(end, lull__after(start, timings->min_redirect));
    return LULL__MIN(end, server->drain.limits.redirect_until);
}

/* ---- Stop listening, and finish ---- */

static void begin_stop_listening(lull_server *server)
{
    lull__doors_close(server, true);
    lull__shards_order(server, LULL__ORDER_FINISH);
    lull__log(LULL_LOG_INFO, "drain: stop listening: telling streams to move");
}

static lull__time check_stop_listening(lull_server *server, lull__time now)
{
    (void)server;
    return now;
}

static void begin_finish(lull_server *server)
{
    lull_server_stats stats = {.size = sizeof stats};
    lull_server_get_stats(server, &stats);
    lull__log(LULL_LOG_INFO, "drain: finish: waiting for open calls (%ju) and connections (%ju)",
              (uintmax_t)stats.calls_open, (uintmax_t)stats.connections_open);
}

static lull__time check_finish(lull_server *server, lull__time now)
{
    const lull__drain_limits *limits = &server->drain.limits;
    if (now >= limits->cut_at)
        lull__shards_order(server, now >= limits->close_at ? LULL__ORDER_CLOSE : LULL__ORDER_CUT);
    bool has_handlers = server->handlers_away && now < limits->close_at;
    if (now >= limits->deadline ||
        !(server->connections_open || server->orders_posted || has_handlers))
        return now;
    lull__time poll = next_poll(server, now);
    return now < limits->cut_at ? LULL__MIN(poll, limits->cut_at) : now + MIN_POLL;
}

/* ---- Stop ---- */

/* Whether it has stopped. Tasks that the user has queued there may run until the deadline. */
static bool stop_executor(lull_executor *executor, lull__time timeout)
{
    if (lull_executor_state(executor) == LULL_NOT_STARTED)
        return true;
    lull_executor_shutdown_gracefully(executor, lull_ns(0), lull_ns(LULL__MAX(timeout, 0)));
    return lull_executor_state(executor) == LULL_TERMINATED;
}

static void begin_stop(lull_server *server)
{
    lull__log(LULL_LOG_INFO, "drain: stop: ending the workers and the loops");
    lull__server_hooks_start(&server->hooks, LULL_HOOK_DRAINED,
                             server->drain.limits.close_at - entered_at(server));
}

/* Hooks may use the workers, and both may use the loops. */
static lull__time check_stop(lull_server *server, lull__time now)
{
    const lull__drain_limits *limits = &server->drain.limits;
    bool is_late = now >= limits->close_at + (limits->deadline - limits->close_at) / 2;
    bool done = !lull__server_hooks_running(&server->hooks, LULL_HOOK_DRAINED) || is_late;
    if (done)
        done = stop_executor(server->workers, limits->close_at - now) || is_late;
    if (done && server->owns_loops)
        done = stop_executor(server->loops, limits->close_at - now);
    return done ? now : LULL__MIN(next_poll(server, now), limits->deadline);
}

static void begin_terminated(lull_server *server)
{
    lull__report_log(&server->drain.report);
    lull_executor_shutdown_gracefully(server->control, lull_ns(0), lull_ns(0));
}

/* ---- The machine ---- */

static const struct {
    const char *name;
    void (*begin)(lull_server *server);
    /* When to look again; not after `now` if the phase is over. */
    lull__time (*check)(lull_server *server, lull__time now);
} PHASES[] = {
    [LULL_PHASE_NEW] = {"new", NULL, NULL},
    [LULL_PHASE_SERVING] = {"serving", NULL, NULL},
    [LULL_PHASE_WITHDRAW] = {"withdraw", begin_withdraw, check_withdraw},
    [LULL_PHASE_REDIRECT] = {"redirect", begin_redirect, check_redirect},
    [LULL_PHASE_STOP_LISTENING] = {"stop listening", begin_stop_listening, check_stop_listening},
    [LULL_PHASE_FINISH] = {"finish", begin_finish, check_finish},
    [LULL_PHASE_STOP] = {"stop", begin_stop, check_stop},
    [LULL_PHASE_TERMINATED] = {"terminated", begin_terminated, NULL},
};

const char *lull_phase_name(lull_phase phase)
{
    return (unsigned)phase < LULL__COUNT(PHASES) ? PHASES[phase].name : "unknown";
}

static void enter_next_phase(lull_server *server)
{
    lull__drain *drain = &server->drain;
    lull__time now = lull__loop_refresh_now(server->control);
    lull_phase phase = server->phase + 1;
    pthread_mutex_lock(&drain->lock);
    drain->entered_at[phase] = now;
    if (phase == LULL_PHASE_REDIRECT && now >= drain->limits.redirect_until)
        drain->entered_at[++phase] = now;
    if (phase == LULL_PHASE_TERMINATED)
        lull__report_gather(server, phase, &drain->report);
    server->phase = phase;
    pthread_mutex_unlock(&drain->lock);
    lull__deploy_enter(server->deploy, phase);
    PHASES[phase].begin(server);
}

static void advance(lull__alarm *alarm)
{
    lull_server *server = server_of(LULL__CONTAINER(alarm, lull__drain, alarm));
    lull__time next = LULL__NEVER;
    while (server->phase != LULL_PHASE_TERMINATED) {
        lull__time now = lull__loop_now(server->control);
        next = server->phase == LULL_PHASE_SERVING ? now : PHASES[server->phase].check(server, now);
        if (next > now)
            break;
        next = LULL__NEVER;
        enter_next_phase(server);
    }
    lull__alarm_set(alarm, next);
}

static void take_requests(lull__task *task, int status)
{
    (void)status;
    lull__drain *drain = LULL__CONTAINER(task, lull__drain, task);
    lull_server *server = server_of(drain);
    pthread_mutex_lock(&drain->lock);
    bool is_asked = drain->is_asked;
    drain->is_posted = false;
    drain->limits = drain->asked;
    pthread_mutex_unlock(&drain->lock);

    if (!drain->is_announced) {
        drain->is_announced = true;
        lull__deploy_enter(server->deploy, LULL_PHASE_SERVING);
        /* Only now, since whoever waits for this line may start a successor at once. */
        lull__doors_announce(server);
        lull__server_hooks_start(&server->hooks, LULL_HOOK_ANNOUNCE, ANNOUNCE_BUDGET);
    }
    if (is_asked)
        advance(&drain->alarm);
}

void lull__drain_init(lull_server *server)
{
    server->drain_began_at = LULL__NEVER;
    server->drain = (lull__drain){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .asked = {LULL__NEVER, LULL__NEVER, LULL__NEVER, LULL__NEVER},
        .task.run = take_requests,
    };
    lull__alarm_init(&server->drain.alarm, server->control, advance);
}

/* Under the lock. */
static int post(lull_server *server)
{
    lull__drain *drain = &server->drain;
    int r = drain->is_posted ? 0 : lull__executor_post(server->control, &drain->task);
    drain->is_posted = r >= 0;
    return r;
}

int lull__drain_start_serving(lull_server *server)
{
    pthread_mutex_lock(&server->drain.lock);
    server->drain.entered_at[LULL_PHASE_SERVING] = lull__now();
    server->phase = LULL_PHASE_SERVING;
    int r = post(server);
    if (r < 0)
        server->phase = LULL_PHASE_NEW;
    pthread_mutex_unlock(&server->drain.lock);
    return r;
}

static void lower(lull__time *limit, lull__time time)
{
    *limit = LULL__MIN(*limit, time);
}

void lull__drain_ask(lull_server *server, lull__time timeout, lull__drain_pace pace)
{
    lull__drain *drain = &server->drain;
    lull__time now = lull__now();
    lull__time margin = LULL__MIN(timeout / TIMEOUTS_PER_MARGIN, MAX_MARGIN);
    if (pace == LULL__DRAIN_AT_ONCE)
        timeout = margin = MAX_MARGIN;
    lull__time deadline = lull__after(now, timeout);

    pthread_mutex_lock(&drain->lock);
    lower(&drain->asked.redirect_until,
          pace == LULL__DRAIN_IN_FULL ? lull__after(now, timeout / 2) : now);
    lower(&drain->asked.cut_at, deadline - margin);
    lower(&drain->asked.close_at, deadline - margin / 2);
    lower(&drain->asked.deadline, deadline);
    drain->is_asked = true;
    post(server); /* fails only once the drain is over */
    pthread_mutex_unlock(&drain->lock);
}

int lull_server_drain(lull_server *server, lull_duration timeout)
{
    if (!server)
        return -EINVAL;
    if (server->phase == LULL_PHASE_NEW)
        return -ENOTCONN;
    lull__drain_ask(server, lull__duration_or(timeout, server->settings.drain.timeout),
                    LULL__DRAIN_IN_FULL);
    return 0;
}

/* The successor accepts from the same queue, so nothing in it is lost. */
void lull__server_hand_over(lull_server *server)
{
    lull__doors_close(server, false);
    lull__drain_ask(server, server->settings.drain.timeout, LULL__DRAIN_WITHOUT_REDIRECT);
}
