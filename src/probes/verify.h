/* What the kernel says that a step did: the devices' counters and the worker's own. A successful
 * O_DIRECT read proves nothing; only these tell whether it reached the disk. */
#pragma once

#include "collect/process/task_files.h"
#include "model/delta.h"
#include "probes/device_sets.h"

struct verifier {
    const struct sysroot *root;
    struct device_sets devices;
    bool on_zfs;
};

struct probe_counters {
    struct counters sums[DEVICE_SETS];
    bool readable[DEVICE_SETS];
    struct task_io own;
    struct limit_counts limited;
    double zfs_commits, nfs_calls;
    int64_t time_ns;
};

/* What happened in a step, added up over its rounds. */
struct counter_delta {
    struct delta sets[DEVICE_SETS]; /* only their requests */
    struct task_io own;
    struct limit_counts limited; /* what the cgroups that set its limits moved */
    double counted_s;
    double zfs_commits;       /* of the intent logs of all pools */
    double nfs_calls;         /* those that move no data */
    double idle_load_s;       /* the disks' load per second while the probe did nothing */
    double least_load_factor; /* of the disks' load to the probe's own, in any round */
    double queued_s;          /* for which the worker was ready to run, and kept off the CPU */
    char array_work[112];     /* such as "md0 was running a check", or "" */
};

void verifier_init(struct verifier *verifier, const struct target *target);
void verifier_free(struct verifier *verifier);
/* Waits a moment for requests in flight, whose counters move only when they end. */
void verifier_read(const struct verifier *verifier, int64_t patience_ns,
                   struct probe_counters *counters);
struct counter_delta counter_delta_unknown(void);
/* Adds what has happened since `before`, and brings that up to date. */
void verifier_add_delta(const struct verifier *verifier, int64_t patience_ns,
                        struct probe_counters *before, struct counter_delta *delta);
/* Watches the disks for a moment, and gives their load per second. */
double verifier_idle_load(const struct verifier *verifier);

/* Whether the disks are busy for a quarter of the time, in two short watches of three. */
bool verifier_disks_are_contended(const struct verifier *verifier);
/* How long the worker has been ready to run and kept off the CPU. */
double verifier_queued_s(void);
/* Spins for a moment, without I/O, and says whether something else wanted the CPU. */
bool verifier_cpu_is_contended(void);

/* The disks' part of the delta: the bottom of a stack, or else the target's own devices. */
const struct delta *counter_delta_of_disks(const struct counter_delta *delta);
/* One figure for requests and bytes: moving 128 KiB costs about as much as one more request. */
double load_of(double requests, double bytes);
double load_of_op(const struct op_delta *op);
double load_of_all(const struct delta *delta);
