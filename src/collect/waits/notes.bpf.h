/* What is remembered of each thread, and the maps that dmon reads. */
#pragma once

#include "collect/trace/files.bpf.h"
#include "collect/trace/purpose.bpf.h"
#include "collect/waits/kernel.bpf.h"
#include "collect/waits/shared.h"

const volatile struct wait_settings wait_settings SEC(".rodata.waits");

/* Short waits whose site has not been looked up yet. */
struct owed {
    __u64 ns, waits;
};

/* Its waits since it last slept for something else, for the threads that sleep behind it. */
struct streak {
    __u64 start_ns, ns;
    __u64 last_start_ns, last_end_ns;
};

struct last_request {
    __u64 ns;
    __u64 inode, inode_number; /* the second tells whether the first has been freed since */
    __u32 device;
};

struct wait_notes {
    __u64 began_ns; /* of the sleep in hand */
    __u64 since_ns; /* up to when that is counted; 0 if it is in none */
    __u64 async_ns; /* its process's clock of asynchronous requests at that time */
    __u32 call, blocked;
    __u32 pid, tid, first_ppid;
    __u32 syncs; /* calls that no site has yet */
    struct owed owed_blocked, owed_asleep;
    __u64 unplaced_ns;
    __u64 lock; /* the semaphore that it contends for, or 0 */
    __u32 lock_flags, holder;
    struct last_request request;
    struct streak streak;
    struct site last_site;
};

/* Notes are made only at a fork and by the iterator. The scheduler's hooks hold its locks, under
 * which an allocation that wakes kswapd would deadlock. */
MAP(wait_notes, BPF_MAP_TYPE_TASK_STORAGE, int, struct wait_notes, 0, BPF_F_NO_PREALLOC);
MAP(wait_sites, BPF_MAP_TYPE_HASH, struct site, struct site_time, MOST_SITES, 0);
MAP(wait_stacks, BPF_MAP_TYPE_HASH, __u64, struct wait_stack, MOST_STACKS, 0);
MAP(wait_files, BPF_MAP_TYPE_HASH, __u64, struct file_name, MOST_WAITED_FILES, 0);
MAP(wait_ended, BPF_MAP_TYPE_HASH, __u64, struct task_record, MOST_ENDED_TASKS, 0);
MAP(wait_losses, BPF_MAP_TYPE_ARRAY, __u32, __u64, WAIT_LOSSES, 0);

/* Too large for the stack. A wake-up can interrupt the iterator, so each has its own. */
enum caller { AT_WAKING, IN_ITERATOR, CALLERS };
struct scratch {
    struct wait_stack stack;
    struct file_name file;
    struct site site;
    struct task_record record;
};
MAP(wait_scratch, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct scratch, CALLERS, 0);

#define MORE_OF(task) ((struct task_struct___waits *)(task))

INLINE struct wait_notes *wait_notes_of(struct task_struct *task)
{
    return bpf_task_storage_get(&wait_notes, task, 0, 0);
}

INLINE void count_wait_loss(enum wait_loss kind)
{
    __u64 *count = bpf_map_lookup_elem(&wait_losses, &(__u32){kind});
    if (count)
        __sync_fetch_and_add(count, 1);
}

/* When two CPUs give a new task its first storage at once, one is refused, and must ask again. */
INLINE struct wait_notes *make_wait_notes(struct task_struct *task)
{
    const __u64 create = BPF_LOCAL_STORAGE_GET_F_CREATE;
    struct wait_notes *notes = bpf_task_storage_get(&wait_notes, task, 0, create);
    if (!notes)
        notes = bpf_task_storage_get(&wait_notes, task, 0, create);
    if (!notes)
        count_wait_loss(WAIT_LOSS_TASK);
    return notes;
}

INLINE enum call_kind call_kind_of(struct task_struct *task)
{
    return task->flags & TASK_KERNEL_THREAD ? CALL_UNSEEN : kind_of_call(call_of(task).number);
}

INLINE __u32 slot_of(__u64 key, int bits)
{
    return key * GOLDEN_STEP >> (64 - bits);
}

INLINE __u64 lesser(__u64 a, __u64 b)
{
    return a < b ? a : b;
}

/* 0 if it is the other way round, as the clocks of two CPUs may say. */
INLINE __u64 time_between(__u64 from_ns, __u64 to_ns)
{
    return to_ns > from_ns ? to_ns - from_ns : 0;
}
