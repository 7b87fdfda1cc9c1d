/* Failed allocations. The program is linked with --wrap=malloc, and its thread has no pool. */
#pragma once

/* Runs `step` with its first allocation failing, then its second, and so on. Each such run must
 * give -ENOMEM, and the run in which none fails must give 0. Returns how many failed. */
int fail_each_allocation(int (*step)(void));
