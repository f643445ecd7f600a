/* What the programs that time waits and dmon both know. dmon empties the maps at each sample, so
 * their sizes bound one interval, and not a run. */
#pragma once

#include "collect/trace/shared.h"
#include "collect/waits/calls.h"

enum { MOST_SITES = 16384, MOST_STACKS = 2048, MOST_WAITED_FILES = 2048, MOST_ENDED_TASKS = 8192 };
enum { STACK_FRAMES = 32, SYMBOL_BYTES = 96 };

struct wait_settings {
    __u32 times; /* the hooks run, and not only the iterator */
    __u32 follows_wakers;
    char symbol_format[8];
};

struct io_counters {
    __u64 app_read, app_write, read, write, cancelled;
};

/* The iterator writes one for each thread, and a thread that ends leaves one in a map. */
struct task_record {
    __u64 born_ns, ended_ns; /* since boot; the second is 0 unless its end was seen */
    __u64 run_ns, queue_ns;
    __u64 unplaced_ns; /* of waits that found no room */
    __u64 child_faults;
    struct io_counters io, gone_io; /* the second of ended threads and reaped children */
    __u32 pid, tid, ppid, first_ppid;
    __u32 global_pid; /* as the first PID namespace numbers it */
    bool kernel_thread, ended, runs;
    char name[TASK_NAME_BYTES], process_name[TASK_NAME_BYTES];
};

struct place {
    __u64 file;   /* a key of the map of names, or 0 */
    __u32 device; /* a device's or a filesystem's number, or 0 */
    __u32 unused;
};

/* Where a thread waited. */
struct site {
    __u64 stack;          /* a key of the map of stacks, or 0 */
    struct place subject; /* of its call, or of the lock */
    struct place request; /* of the last request that it made, if that was a moment ago */
    __u32 tid;
    __u32 holder; /* a global pid */
    __u32 call, signs;
};

struct site_time {
    __u64 ns;
    __u64 limited_ns; /* the part for which a cgroup's limit held its request back */
    __u32 waits, syncs;
};

struct wait_stack {
    __u64 frames[STACK_FRAMES];
};

enum wait_loss { WAIT_LOSS_SITE, WAIT_LOSS_TASK, WAIT_LOSS_FILE, WAIT_LOSSES };
