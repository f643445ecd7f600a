/* Adds direct reads to a device's load for a moment, to see whether its total rises. The reads are
 * made in a worker, and nothing is written. */
#pragma once

#include "model/device.h"
#include "util/worker.h"

struct headroom_plan {
    char device[DEVICE_NAME_MAX];
    uint64_t block_bytes;
    uint32_t depth;
    bool is_sequential;
    int64_t time_ns;
};

/* The worker shares it. */
struct headroom_progress {
    _Atomic uint64_t reads, read_ns;
    _Atomic bool has_failed;
    struct error failure; /* set before `has_failed` is */
};

/* A zeroed one has not begun. */
struct headroom_probe {
    struct headroom_plan plan;
    struct worker worker;
    struct headroom_progress *progress;
};

bool headroom_start(struct headroom_probe *probe, const struct headroom_plan *plan,
                    struct error *error);
/* It does not wait for the worker. */
void headroom_stop(struct headroom_probe *probe);
