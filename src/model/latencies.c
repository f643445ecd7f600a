#include "model/latencies.h"

void latencies_add(struct latencies *latencies, const char *device, enum op op,
                   const struct histogram *interval)
{
    latencies->devices.record_size = sizeof(struct device_latencies);
    struct device_latencies *own = name_map_obtain(&latencies->devices, device, NULL);
    struct heat_column *column = &own->heat[latencies->sample % HEAT_COLUMNS];
    histogram_merge(&own->by_op[op], interval);
    if (column->sample != latencies->sample)
        *column = (struct heat_column){.sample = latencies->sample};
    for (size_t i = 0; i < BUCKETS; i++)
        column->counts[i / BUCKET_SUBS] += (uint32_t)interval->buckets[i];
}

const uint32_t *latencies_heat(const struct device_latencies *device, uint64_t sample)
{
    const struct heat_column *column = &device->heat[sample % HEAT_COLUMNS];
    return column->sample == sample ? column->counts : NULL;
}
