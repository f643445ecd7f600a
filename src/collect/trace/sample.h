/* What the readers of the maps share while they make one frame. */
#pragma once

#include "collect/collector.h"
#include "collect/trace/device_stats.h"
#include "collect/trace/ledger.h"
#include "collect/trace/programs.h"
#include "collect/trace/shared.h"

struct trace_sample {
    const struct programs *programs;
    const struct collect_request *request;
    struct all_device_stats *devices;
    struct frame *frame;
    struct ledger *ledger;
    struct name_map members; /* of stacks, whose traffic is counted at the top */
    bool whole_interval;
};

static inline double sample_rate(const struct trace_sample *sample, uint64_t count)
{
    return ratio((double)count, sample->frame->interval_s);
}

static inline double sample_kib_s(const struct trace_sample *sample, uint64_t bytes)
{
    return sample_rate(sample, bytes) / 1024;
}

/* To three digits: more are noise, and would cost a recording its room. */
static inline double round_figure(double value)
{
    const double scale = value >= 100 ? 1 : value >= 10 ? 10 : value >= 1 ? 100 : 1000;
    return known(value) ? rounded(value * scale) / scale : value;
}

static inline bool sample_is_member(const struct trace_sample *sample,
                                    const struct device_stats *device)
{
    return device != NULL && name_map_find(&sample->members, device->reading->name) != NULL;
}
