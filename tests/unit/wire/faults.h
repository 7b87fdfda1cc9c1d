/* Failed allocations. The program's thread has no pool, so each one reaches the C library. */
#pragma once

/* Runs `step` with its first allocation failing, then its second, and so on. Each such run must
 * give -ENOMEM, and the run in which none fails must give 0. Returns how many failed. */
int fail_each_allocation(int (*step)(void));
