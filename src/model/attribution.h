/* Joins what /proc says of each process with what tracing saw it move on each device. */
#pragma once

#include "model/frame.h"
#include "model/tables/procs.h"

/* Fills `merged` with the scanned processes. With `traced`, which may be NULL, a process gets a row
 * for each device that it used, also if it has ended. */
void attribution_merge(const struct scan *scanned, const struct scan *traced,
                       const struct frame *frame, struct scan *merged);
