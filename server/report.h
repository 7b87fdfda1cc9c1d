/* The report of a drain. */
#pragma once

#include <lull/server.h>

/* As of now, in `phase`. Under the drain's lock. */
void lull__report_gather(lull_server *server, lull_phase phase, lull_drain_report *ret);

void lull__report_log(const lull_drain_report *report);
