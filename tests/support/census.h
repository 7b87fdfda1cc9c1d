/* What this process holds, for tests that check that nothing is left behind. */
#pragma once

/* Only those that lull started. */
int count_threads(void);

int count_descriptors(void);
