/* What the tracing programs and dmon both know: the maps' keys and values. dmon reads each map
 * once per sample. Those of devices only grow, and it subtracts; those of processes and files,
 * whose keys come and go, it empties. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#include "model/buckets.h"
#include "model/page_values.h"
#include "model/work.h"

enum { TRACE_READ, TRACE_WRITE, TRACE_DISCARD, TRACE_FLUSH };
enum { MOST_IN_FLIGHT = 16384, MOST_HISTOGRAMS = 2048, MOST_FLOWS = 1024, MOST_USERS = 16384 };
enum { MOST_MARKS = 65536, MOST_IDENTITIES = 4096, MOST_USES = 8192, MOST_DIRTIERS = 32768 };
enum { TASK_NAME_BYTES = 16, SAMPLE_RING_BYTES = 2 << 20 };

/* A device is its kernel dev_t. A hidden one that has no number is its diskseq, with major 0,
 * or before Linux 5.15 number_of_name. This one stands for the command that `dmon run` follows. */
#define OWN_DEVICE 0xffffffffU
#define UNKNOWN_DEVICE 0U
#define KERNEL_MINOR_BITS 20

/* A disk's name, padded with zeros. */
struct disk_name {
    __u64 words[4];
};

static inline __u32 number_of_name(const struct disk_name *name)
{
    __u64 hash = 0;
    for (int i = 0; i < 4; i++)
        hash = (hash ^ hash >> 32 ^ name->words[i]) * GOLDEN_STEP;
    return (__u32)(hash >> (64 - KERNEL_MINOR_BITS));
}

struct trace_settings {
    __u32 page_shift;
    __u32 pause_argument; /* its place among those of balance_dirty_pages */
    /* 1 where the block layer's tracepoints begin with the queue. Linux 5.11 dropped it,
     * and 5.10.137 from those of requests. */
    __u32 request_argument, bio_argument;
    __u32 pid_namespace; /* its inode number; 0 for the first */
    __u32 follows;
    __u32 reads_command_lines;
    __u32 is_light; /* no program runs at each read from the cache, or at each switch of tasks */
};

struct actor {
    __u32 pid, tid, followed;
    char name[TASK_NAME_BYTES];
};

struct owner {
    __u64 key;    /* 0 if there is no trace of it */
    __u32 origin; /* the device at which the bio entered its stack */
    __u8 work;
    bool known;
    struct actor actor;
};

struct in_flight {
    __u64 start_ns, issue_ns;
    __u32 device, disk; /* the second is the whole of a partition */
    __u32 bytes, depth;
    __u8 op;
    __u8 own;
    __u8 is_bio : 1, follows_flush : 1;
    __u8 handed_on;     /* a bio that went on, as itself, to a queue; its end may never be seen */
    struct owner owner; /* of a request. A bio's is found only after its start */
};

/* Keyed by a disk. The difference of the counts is its depth. */
struct queue {
    __s64 begun, ended;
    __u64 latest; /* the address of the request that began last */
    __u64 last_end_ns;
    __u64 stranger_end_ns; /* of the latest request whose start was not seen */
};

struct tally_key {
    __u32 disk;
    __u16 size_kib;
    __u8 op;
    __u8 depth; /* n stands for up to 2 to the power of n - 1, and 0 for unknown */
};

struct tally {
    __u64 requests, bytes, ns, queued_ns, depths;
    __u64 untimed; /* those of the requests whose end was not seen */
};

struct owned_key {
    __u32 whose; /* a thread; without an owner, the device at which the bio entered its stack */
    __u32 device;
    __u16 op, work;
};

struct owned {
    __u64 requests, untimed, bytes, ns, gap_ns;
    __u32 pid;
    char name[TASK_NAME_BYTES];
};

/* A request takes the slot of its address if that is free, and only otherwise goes into the hash
 * map, which costs several times as much. */
enum { FLIGHT_SLOT_BITS = 12, FLIGHT_SLOTS = 1 << FLIGHT_SLOT_BITS };
struct flight_slot {
    __u64 address; /* 0 while it is free */
    struct in_flight request;
};

enum loss {
    LOSS_NO_ROOM,
    LOSS_END_UNSEEN,
    LOSS_OWN_END_UNSEEN, /* of the followed command's requests, which count in the other one too */
    LOSSES
};

struct histogram_key {
    __u32 device;
    __u16 op;
    __u16 own; /* of the followed command's requests, which count in the other one too */
};

struct failure_key {
    __u32 device, status;
};

struct traced_histogram {
    __u64 sum_ns;
    __u32 buckets[BUCKETS];
};

/* Keyed by a filesystem's device number. */
struct flows {
    __u64 faulted_bytes, faults, paused_jiffies;
    __u64 user; /* for an anonymous number, a process whose mounts tell what it stands for */
};

enum { STREAM_BITS = 5 };

/* Keyed by a device. */
struct pattern {
    __u64 bios, sequential_bios, bytes, metadata_bytes;
    __u64 ends[1 << STREAM_BITS]; /* the sectors after recent bios, by a hash */
};

/* Of a thread or of a file, in bytes where no unit is named. */
struct amounts {
    __u64 read, written; /* storage. A thread's `written` leaves out what it has `dirtied` */
    __u64 dirtied, written_back, asked, fetched;
    __u64 syncs, sync_ns;
    __u64 refusals, over_quota;   /* the second are among the first */
    __u64 logged, changed, freed; /* of the journal, of metadata, and of space */
};

/* What found no room in the map of users, or in those of files. */
enum { SPILL_USERS, SPILL_FILES };
struct spill_key {
    __u32 device;
    __u16 kind, followed;
};

/* A part may be a whole NAME_MAX long, and may begin anywhere in the first half. */
enum { PART_BYTES = 256, DEEPEST_PATH = 32 };

/* Its parts from the last to the first, each with a terminator. */
struct path_parts {
    __u32 length;
    bool whole; /* they reach the root */
    char bytes[2 * PART_BYTES];
};

struct command_line {
    __u32 length; /* of all of it, which may be more than is kept */
    char bytes[512];
};

/* A key of one word is looked up in half the time. */
struct user_key {
    __u32 tid, device;
};

struct user {
    struct amounts amounts;
    __u32 pid;
    __u64 stage; /* of the process, when it was last described */
    char name[TASK_NAME_BYTES];
};

/* Keyed by a pid. */
struct task_identity {
    bool complete;
    __u32 uid, ppid;
    char parent[TASK_NAME_BYTES];
    struct command_line line, parent_line;
    struct path_parts cgroup;
};

enum purpose {
    PURPOSE_FILE,
    PURPOSE_METADATA,
    PURPOSE_JOURNAL,
    PURPOSE_DEVICE,
    PURPOSE_UNKNOWN,
    LAST_PURPOSE = PURPOSE_UNKNOWN
};

struct use_key {
    __u64 file; /* a hash, or the purpose of what is for no file */
    __u32 pid, device;
};

struct file_name {
    __u64 number, named_ns;
    __u32 filesystem, magic; /* the first is written last */
    bool deleted;
    struct path_parts path; /* from the filesystem's own root */
};

/* The maps' key is a hash of `key`. */
struct use {
    struct amounts amounts;
    struct use_key key;
    __u64 next_page; /* after its latest read */
    bool begun, followed;
    char command[TASK_NAME_BYTES];
    struct file_name file;
};

struct sampled_read {
    __u64 value; /* of its first page */
    __u32 pages, sequential;
};

struct read_pages {
    __u64 pages;   /* of all reads, sampled or not */
    __u64 dropped; /* reads for which the ring had no room */
};

struct task_notes {
    __u64 mapping, index, last; /* of its latest batch of pages */
    __u64 fault_end;            /* of what its latest page fault fetched */
    __u32 dirtied_device;
    __u32 followed;
};
