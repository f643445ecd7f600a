/* Tracing with eBPF. Nothing is pinned: the kernel detaches it all when its descriptors close, also
 * after kill -9. A build without libbpf has a tracer that says so. */
#pragma once

#include <sys/types.h>

#include "collect/block/mounts.h"
#include "collect/collector.h"
#include "collect/files/own_files.h"
#include "model/histogram.h"
#include "model/tables/disks.h"

/* It fills the traced columns of the disks, the latencies, the curve, and the traced threads and
 * files. Its first frame covers only a part of an interval, and gets no rates. The tracer is its
 * state. */
extern const struct collector collector_trace;
struct tracer;

/* What the followed command and its descendants have done since tracing began. */
struct own_trace {
    double asked_bytes, fetched_bytes, faulted_bytes, throttled_ms;
    struct histogram times;
    uint64_t untimed;                  /* requests that ended unseen, and are not in the times */
    struct name_map devices[OP_KINDS]; /* the names of those that got its requests */
    const struct own_files *files;     /* NULL if they are not traced */
    const struct curve_row *curve;     /* the same */
    bool has_nameless_device;
    bool timed; /* false if some of its requests would be missing from the times */
};

/* One line on the figures that this kernel cannot give, and why; or "". */
const char *tracer_shortfall(const struct tracer *tracer);
bool tracer_follow(struct tracer *tracer, pid_t pid, struct error *error);
const struct own_trace *tracer_own(const struct tracer *tracer);
