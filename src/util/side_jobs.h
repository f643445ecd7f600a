/* Runs a worker's small jobs beside it, in threads, so that one that hangs delays no other. Only
 * for a worker: a thread in uninterruptible I/O keeps its process from exiting. */
#pragma once

#include <stdatomic.h>

#include "util/base.h"

/* The first member of whatever it works on. While it is busy, all of that is its thread's. */
struct side_job {
    void (*run)(struct side_job *job);
    atomic_bool busy;
    struct side_job *next;
    uint64_t round;
};

/* It must not be busy, and is from now on. */
void side_jobs_add(struct side_job *job);
/* Starts those that were added, and waits for them, but no longer than that. */
void side_jobs_run(int64_t patience_ns);
