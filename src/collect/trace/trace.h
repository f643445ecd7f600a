/* Tracing with eBPF. Nothing is pinned: the kernel detaches it all when its descriptors close, also
 * after kill -9. A build without libbpf has a tracer that says so. */
#pragma once

#include <sys/types.h>

#include "collect/block/mounts.h"
#include "model/frame.h"
#include "model/latencies.h"
#include "model/tables/procs.h"

struct tracer;

/* What the followed command and its descendants have done since tracing began. */
struct own_trace {
    double asked_bytes, fetched_bytes, faulted_bytes, throttled_ms;
    struct histogram times;
    struct name_map devices[OP_KINDS]; /* the names of those that got its requests */
    bool has_nameless_device;
    bool timed; /* false if some of its requests would be missing from the times */
};

/* NULL on failure. `follows` prepares for tracer_follow. */
struct tracer *tracer_start(bool follows, struct error *error);
/* One line on the figures that this kernel cannot give, and why; or "". */
const char *tracer_shortfall(const struct tracer *tracer);
bool tracer_follow(struct tracer *tracer, pid_t pid, struct error *error);
/* Reads the maps, and fills the traced columns of the frame that was derived from the snapshot. The
 * first call after the start covers only a part of an interval, and fills no rates. */
void tracer_fill(struct tracer *tracer, const struct snapshot *snapshot,
                 const struct mounts *mounts, const struct sysroot *root, struct frame *frame);
/* Who moved how much on which device in the latest interval; NULL if that is not traced. */
const struct scan *tracer_users(const struct tracer *tracer);
const struct latencies *tracer_latencies(const struct tracer *tracer);
const struct own_trace *tracer_own(const struct tracer *tracer);
/* Takes NULL. */
void tracer_stop(struct tracer *tracer);
