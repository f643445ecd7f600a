/* Joins what /proc says of each process with what tracing saw it move on each device. */
#pragma once

#include "model/tables/disks.h"
#include "model/tables/procs.h"

/* If the frame has traced processes, each gets a row for each device that it used, also if it has
 * ended. */
void attribution_join(struct frame *frame);
