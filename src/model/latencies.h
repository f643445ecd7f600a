/* The times of single requests on each device since tracing began, for the screen and Prometheus.
 */
#pragma once

#include "model/histogram.h"
#include "model/snapshot.h"
#include "util/name_map.h"

/* A heat map has a column for each sample and a band for each power of two. */
enum { HEAT_COLUMNS = 128, HEAT_BANDS = BUCKETS / BUCKET_SUBS };

struct device_latencies {
    struct histogram by_op[OP_KINDS];
    struct heat_column {
        uint64_t sample;
        uint32_t counts[HEAT_BANDS];
    } heat[HEAT_COLUMNS];
};

/* A zeroed one is empty. */
struct latencies {
    struct name_map devices;
    uint64_t sample; /* the latest */
};

void latencies_add(struct latencies *latencies, const char *device, enum op op,
                   const struct histogram *interval);
/* NULL for a sample without requests, or one that is too old. */
const uint32_t *latencies_heat(const struct device_latencies *device, uint64_t sample);
