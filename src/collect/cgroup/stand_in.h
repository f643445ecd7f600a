/* Where the I/O controller is off, a cgroup's processes' own figures stand in for its counters. */
#pragma once

#include "collect/collector.h"

void stand_in_join(void **memory, const struct collect_request *request, struct frame *frame);
