/* What a finished drill prints. */
#ifndef LULL_DRILL_REPORT_H
#define LULL_DRILL_REPORT_H

#include "drill.h"
#include "ledger.h"

/* Whether every call was answered and, if `a` is not NULL, ran exactly once. */
bool report_is_clean(const tally *t, const audit *a);

/* Prints a table or JSON, and sorts the drain times. `a` is NULL without a ledger. */
int report_print(drill *d, const audit *a);

#endif
