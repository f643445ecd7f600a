/* report --versus: what differs between two periods. */
#pragma once

#include "report/summary.h"

/* For each device, whether its load has changed or it has itself. */
void comparison_fill_devices(struct section *section, const struct summary *before,
                             const struct summary *after);
/* For each program, how much of the time it waited for storage. */
void comparison_fill_waits(struct section *section, const struct summary *before,
                           const struct summary *after);
