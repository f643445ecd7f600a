/* One look at all threads: their counters, and their waits since the last look. It comes from the
 * kernel's side (kernel_census.c) where that is permitted, and else from /proc (proc_census.c). */
#pragma once

#include "collect/process/task_files.h"
#include "collect/waits/classify.h"
#include "util/error.h"

struct task_seen {
    int32_t pid, tid, ppid;
    int32_t first_ppid;        /* at its birth; 0 if that was not seen */
    int64_t born_ns, ended_ns; /* since boot; the second is 0 unless its end was seen */
    uint64_t run_ns, queue_ns, unplaced_ns;
    uint64_t child_faults;      /* they grow when its process reaps a child */
    struct task_io io, gone_io; /* the second of its process's ended threads and reaped children */
    char name[TASK_NAME_MAX], process_name[TASK_NAME_MAX];
    bool kernel_thread, ended;
    bool runs;     /* or waits for a CPU, at this moment */
    bool followed; /* the ledger sets it: `dmon run` started it */
};

struct wait_seen {
    int32_t pid, tid;
    struct classified what;
    bool blocked;
    const char *device, *file, *holder; /* each may be NULL */
    int32_t holder_pid;
    double seconds, count; /* unknown for one that was only looked at */
};

/* A zeroed one is empty. */
struct census {
    struct task_seen *tasks;
    struct wait_seen *waits;
    size_t task_count, task_capacity, wait_count, wait_capacity;
    struct arena texts;
    int64_t taken_ns, since_boot_ns;
    bool timed;   /* the hooks ran when it was taken */
    bool partial; /* root would see more */
    uint64_t lost_waits, lost_tasks, lost_files;
};

enum census_level { CENSUS_LOOKS, CENSUS_TIMES, CENSUS_FOLLOWS_WAKERS };

/* NULL where it is refused. Nothing is pinned: it all goes with the process. */
struct kernel_census *kernel_census_open(enum census_level level, struct error *error);
bool kernel_census_take(struct kernel_census *source, struct census *census);
void kernel_census_close(struct kernel_census *source);

/* It keeps what it has read, for the threads that do not run. */
void proc_census_take(struct census *census);
