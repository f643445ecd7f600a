/* What the kernel says that a step did: the devices' counters and the worker's own. A successful
 * O_DIRECT read proves nothing; only these tell whether it reached the disk. */
#pragma once

#include "collect/process/task_io.h"
#include "model/delta.h"
#include "probes/device_sets.h"

struct witness {
    const struct sysroot *root;
    struct device_sets devices;
};

struct testimony {
    struct counters sums[DEVICE_SETS];
    bool readable[DEVICE_SETS];
    struct task_io own;
};

/* What happened in a step, added up over its rounds. */
struct evidence {
    struct delta sets[DEVICE_SETS]; /* only their requests */
    struct task_io own;
    double idle_load_s;       /* the disks' load per second while the probe did nothing */
    double least_load_per_op; /* on the disks, in any round */
    double queued_s;          /* for which the worker was ready to run, and kept off the CPU */
    char array_work[112];     /* such as "md0 was running a check", or "" */
};

void witness_init(struct witness *witness, const struct target *target);
void witness_free(struct witness *witness);
/* Waits a moment for requests in flight, whose counters move only when they end. */
void witness_ask(const struct witness *witness, int64_t patience_ns, struct testimony *testimony);
struct evidence evidence_none(void);
/* Adds what has happened since the testimony, and brings that up to date. */
void witness_gather(const struct witness *witness, int64_t patience_ns, struct testimony *before,
                    struct evidence *evidence);
/* Watches the disks for a moment, and gives their load per second. */
double witness_idle_load(const struct witness *witness);

/* Watches the disks for two moments, and says whether requests kept them busy for a quarter of
 * each. */
bool witness_disks_are_contended(const struct witness *witness);
/* How long the worker has been ready to run and kept off the CPU. */
double witness_queued_s(void);
/* Spins for a moment, without I/O, and says whether something else wanted the CPU. */
bool witness_cpu_is_contended(void);

/* The disks' part of the evidence: the bottom of a stack, or else the target's own devices. */
const struct delta *evidence_of_disks(const struct evidence *evidence);
/* One figure for requests and bytes: moving 128 KiB costs about as much as one more request. */
double load_of(double requests, double bytes);
double load_of_op(const struct op_delta *op);
double load_of_all(const struct delta *delta);
