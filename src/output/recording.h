/* --record: every table, into a folder. */
#pragma once

#include "store/recording/segments.h"

#define SERVICE_RECORDING "/var/lib/dmon/recording"

/* The disks, the events, and each collector's table that has a name. */
const struct recorded_tables *recorded_tables(void);
/* What a reader would get back from a whole sample: only its fresh rows, with their recorded
 * columns, rounded as they are written. */
void frame_copy_as_recorded(const struct frame *frame, struct frame *copy);
