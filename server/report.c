/* The report of a drain: added up from the loops' counters, and logged. */
#include "server/report.h"

#include "base/options.h"
#include "server/server.h"

void lull__report_gather(lull_server *server, lull_phase phase, lull_drain_report *ret)
{
    lull_drain_report report = {.size = sizeof report, .handlers_running = server->handlers_away};
    for (size_t i = 0; phase != LULL_PHASE_NEW && i < server->n_shards; i++) {
        const lull__shard *shard = &server->shards[i];
        report.completed += lull__counter_read(&shard->completed);
        report.rejected += lull__counter_read(&shard->rejected);
        report.cancelled += lull__counter_read(&shard->cancelled);
        report.aborted += lull__counter_read(&shard->aborted);
        /* A loop that a handler blocks cannot even cut its calls. */
        if (phase == LULL_PHASE_TERMINATED)
            report.aborted += lull__counter_read(&shard->calls_open);
    }
    const lull__time *entered_at = server->drain.entered_at;
    for (lull_phase each = LULL_PHASE_SERVING; each <= phase && each < LULL_PHASE_TERMINATED;
         each++)
        report.phase_time[each] =
            lull_ns((each < phase ? entered_at[each + 1] : lull__now()) - entered_at[each]);
    *ret = report;
}

void lull_server_report(lull_server *server, lull_drain_report *report)
{
    if (!server || !report)
        return;
    pthread_mutex_lock(&server->drain.lock);
    lull_drain_report whole = server->drain.report;
    if (server->phase != LULL_PHASE_TERMINATED)
        lull__report_gather(server, server->phase, &whole);
    pthread_mutex_unlock(&server->drain.lock);
    lull__options_write(report, &whole, sizeof whole);
}

void lull__report_log(const lull_drain_report *report)
{
    double seconds[LULL_PHASE_TERMINATED];
    double total = 0;
    for (lull_phase phase = LULL_PHASE_WITHDRAW; phase < LULL_PHASE_TERMINATED; phase++) {
        seconds[phase] = lull__seconds(report->phase_time[phase].ns);
        total += seconds[phase];
    }
    if (report->handlers_running)
        lull__log(LULL_LOG_WARNING, "drain: handlers that have not returned: %ju",
                  (uintmax_t)report->handlers_running);
    lull__log(LULL_LOG_INFO,
              "drain: over in %.2f s: %ju completed, %ju rejected, %ju cancelled, %ju aborted "
              "(withdraw %.2f s, redirect %.2f s, finish %.2f s, stop %.2f s)",
              total, (uintmax_t)report->completed, (uintmax_t)report->rejected,
              (uintmax_t)report->cancelled, (uintmax_t)report->aborted,
              seconds[LULL_PHASE_WITHDRAW], seconds[LULL_PHASE_REDIRECT],
              seconds[LULL_PHASE_STOP_LISTENING] + seconds[LULL_PHASE_FINISH],
              seconds[LULL_PHASE_STOP]);
}
