/* The times of single requests on each device since tracing began. */
#pragma once

#include "model/tables/latencies.h"
#include "util/name_map.h"

struct device_latencies {
    struct histogram by_op[OP_KINDS];
};

/* `totals` holds a device_latencies by each name, and may be zeroed. An untraced frame empties it.
 */
void latency_totals_take(struct name_map *totals, const struct frame *frame);
