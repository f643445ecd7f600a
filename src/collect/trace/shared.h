/* What the tracing programs and dmon both know: the maps' keys and values. Every figure in a map
 * only grows; dmon reads each map once per sample and subtracts. */
#pragma once

#include <linux/types.h>

#include "model/buckets.h"

enum { TRACE_READ, TRACE_WRITE, TRACE_DISCARD, TRACE_FLUSH };
enum { MOST_IN_FLIGHT = 16384, MOST_HISTOGRAMS = 2048, MOST_FLOWS = 1024, MOST_USERS = 16384 };
enum { MOST_MARKS = 65536 };

/* A device is its kernel dev_t. A hidden one that has no number is its diskseq, with major 0. This
 * one stands for the command that `dmon run` follows. */
#define OWN_DEVICE 0xffffffffU
#define KERNEL_MINOR_BITS 20

struct trace_settings {
    __u32 page_shift;
    __u32 pause_argument; /* its place among those of balance_dirty_pages */
    __u32 pid_namespace;  /* its inode number; 0 for the first */
    __u32 follows;
};

struct in_flight {
    __u64 start_ns;
    __u32 device;
    __u8 op;
    __u8 own;
    __u8 is_bio;
    __u8 handed_on; /* a bio that went on, as itself, to a queue; its end may never be seen */
};

enum loss { LOSS_NO_ROOM, LOSS_END_UNSEEN, LOSSES };

struct histogram_key {
    __u32 device;
    __u16 op;
    __u16 own; /* of the followed command's requests, which count in the other one too */
};

struct traced_histogram {
    __u64 sum_ns;
    __u32 buckets[BUCKETS];
};

/* Keyed by a filesystem's device number. */
struct flows {
    __u64 asked_bytes, fetched_bytes, faulted_bytes, paused_jiffies;
    __u64 user; /* for an anonymous number, a process whose mounts tell what it stands for */
};

struct user_key {
    __u32 pid, device;
};

struct user_bytes {
    __u64 read, written;
    char name[16];
};

struct task_notes {
    __u64 mapping, index, last; /* of its latest batch of pages */
    __u32 dirtied_device;
    __u32 followed;
};
