/* What the kernel says that a step did: the device's counters and the worker's own. A successful
 * O_DIRECT read proves nothing; only these tell whether it reached the disk. */
#pragma once

#include "collect/task_io.h"
#include "model/delta.h"
#include "probes/step.h"

enum { WITNESS_DEVICES = 16 };

struct witness {
    const struct sysroot *root;
    char devices[WITNESS_DEVICES][DEVICE_NAME_MAX];
    size_t count; /* 0 if no device is known, or it keeps no counters */
    bool counts_flushes;
};

struct testimony {
    struct counters counters[WITNESS_DEVICES];
    bool readable;
    struct task_io own;
};

/* What happened in a step, added up over its rounds. */
struct evidence {
    struct delta device;
    struct task_io own;
    double idle_load_s; /* the device's load per second while the probe did nothing */
};

void witness_init(struct witness *witness, const struct target *target);
/* Waits a moment for requests in flight, whose counters move only when they end. */
void witness_ask(const struct witness *witness, int64_t patience_ns, struct testimony *testimony);
struct evidence evidence_none(void);
/* Adds what has happened since the testimony, and brings that up to date. */
void witness_gather(const struct witness *witness, int64_t patience_ns, struct testimony *before,
                    struct evidence *evidence);
/* Watches the device for a moment, and gives its load per second. */
double witness_idle_load(const struct witness *witness);

enum doubt { DOUBT_NONE, DOUBT_MEMORY, DOUBT_FOREIGN };

/* Fills in the row's device figures and `trusted`, with the reason in its note. */
enum doubt witness_judge(const struct witness *witness, const struct job *job,
                         const struct evidence *evidence, struct probe_row *row);
