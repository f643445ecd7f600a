/* --record: every table, into a folder. */
#pragma once

#include "store/recording/segments.h"

#define SERVICE_RECORDING "/var/lib/dmon/recording"

/* The disks, the events, and each collector's table that has a name. */
const struct recorded_tables *recorded_tables(void);
