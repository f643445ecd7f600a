/* Makes rows of the difference between two censuses. */
#pragma once

#include "collect/collector.h"
#include "collect/waits/census.h"

/* Fills `waits`, and `counted` with each process and thread that is worth a row in `procs`.
 * `before` is empty the first time, when there are no rates and only those that wait are listed. */
void ledger_fill(struct census *now, const struct census *before,
                 const struct collect_request *request, struct frame *frame);
