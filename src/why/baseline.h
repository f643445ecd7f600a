/* How a device has behaved earlier, in a fixed size and without pointers. */
#pragma once

#include "why/load.h"

enum { KEPT_LOADS = 10 };

/* The mean of the samples that had one shape. */
struct past_load {
    struct load_shape shape;
    double seconds, requests;
    double beaten_s; /* for which the device has since been far slower than this */
};

/* The recent mean of one kind of request, whatever the load. */
struct usual_op {
    double seconds, requests, ms, kib_s, per_s;
};

/* A zeroed one knows nothing. */
struct baseline {
    struct past_load loads[KEPT_LOADS];
    struct usual_op usual[OP_KINDS];
    struct timestamp worse_since, worse_until;
    uint32_t id_hash;
};

/* One sample beside the baseline. */
struct comparison {
    bool is_worse;                  /* some kind of request takes several times its usual time */
    const struct past_load *faster; /* under like load it was many times faster; or NULL */
};

/* Compares the sample, and learns from it what it is not worse than. */
struct comparison baseline_take(struct baseline *baseline, const struct disk_row *row);
/* A like load with a shorter queue, at which requests took under half as long; or NULL. */
const struct past_load *baseline_shallower(const struct baseline *baseline,
                                           const struct load_shape *shape);
bool usual_is_known(const struct usual_op *usual);
