/* Which lock a thread waits for, and who holds it. A task's stack leaves out the frames of the
 * kernel's semaphores, so their tracepoints have to tell. */
#pragma once

#include "collect/waits/notes.bpf.h"

enum { OWNER_IS_READER = 1, OWNER_FLAGS = 7, FREEZE_LEVELS = 3, MOST_FILE_LOCKS = 16 };

/* Of its readers a semaphore knows only the last to come, who may have left. So a reader counts
 * only if it is itself blocked. */
INLINE __u32 owner_of(const struct rw_semaphore *lock)
{
    const __u64 word = BPF_CORE_READ(lock, owner.counter);
    const struct task_struct *owner = (void *)(word & ~(__u64)OWNER_FLAGS);
    if (!owner)
        return 0;
    if ((word & OWNER_IS_READER) && !(BPF_CORE_READ(owner, __state) & STATE_UNINTERRUPTIBLE))
        return 0;
    return BPF_CORE_READ(owner, tgid);
}

/* NULL if it is another kind of lock. */
INLINE const struct inode *inode_of_lock(__u64 lock)
{
    const struct inode *none = 0;
    const struct inode *inode = (void *)(lock - FIELD_OFFSET(none->i_rwsem));
    return BPF_CORE_READ(inode, i_mapping, host) == inode ? inode : 0;
}

/* The number of the filesystem that this lock freezes; 0 if it is another kind. */
INLINE __u32 frozen_by(__u64 lock)
{
    const struct super_block___waits *none = 0;
    __u64 address = lock - FIELD_OFFSET(none->s_writers.rw_sem);
    for (int level = 0; level < FREEZE_LEVELS; level++) {
        const struct super_block *filesystem = (void *)address;
        const struct dentry___waits *root = (void *)BPF_CORE_READ(filesystem, s_root);
        if (BPF_CORE_READ(root, d_sb) == filesystem)
            return BPF_CORE_READ(filesystem, s_dev);
        address -= bpf_core_type_size(struct percpu_rw_semaphore);
    }
    return 0;
}

INLINE __u64 word_at(__u64 address)
{
    __u64 word = 0;
    bpf_probe_read_kernel(&word, sizeof word, (void *)address);
    return word;
}

/* The process whose flock or fcntl lock on the file has waiters; 0 if several have. */
static __noinline __u32 holder_of_file(__u64 inode, bool is_flock)
{
    const struct file_lock_core *core = 0;
    const struct file_lock *old = 0;
    const bool has_core = bpf_core_type_exists(struct file_lock_core);
    const __u64 link = has_core ? FIELD_OFFSET(core->flc_list) : FIELD_OFFSET(old->fl_list);
    const __u64 waiters = has_core ? FIELD_OFFSET(core->flc_blocked_requests)
                                   : FIELD_OFFSET(old->fl_blocked_requests);
    const __u64 pid = has_core ? FIELD_OFFSET(core->flc_pid) : FIELD_OFFSET(old->fl_pid);
    const struct file_lock_context *all = BPF_CORE_READ((struct inode___waits *)inode, i_flctx);
    if (!all)
        return 0;
    const __u64 head =
        (__u64)all + (is_flock ? FIELD_OFFSET(all->flc_flock) : FIELD_OFFSET(all->flc_posix));
    __u32 holder = 0;
    __u64 at = word_at(head);
    for (int i = 0; i < MOST_FILE_LOCKS && at != head; i++, at = word_at(at)) {
        const __u64 lock = at - link;
        if (word_at(lock + waiters) == lock + waiters)
            continue;
        const __u32 its = word_at(lock + pid);
        if (holder != 0 && holder != its)
            return 0;
        holder = its;
    }
    return holder;
}

/* The holder is taken now. Whoever wakes the thread is only the last of a queue of holders. */
SEC("raw_tp/contention_begin")
int timed_lock(const __u64 *arguments)
{
    const __u32 flags = arguments[1];
    if (flags != CONTENDS_TO_READ && flags != CONTENDS_TO_WRITE &&
        flags != (CONTENDS_PER_CPU | CONTENDS_TO_READ))
        return 0;
    struct wait_notes *notes = wait_notes_of(bpf_get_current_task_btf());
    if (!notes)
        return 0;
    notes->lock = arguments[0];
    notes->lock_flags = flags;
    notes->holder = flags & CONTENDS_PER_CPU ? 0 : owner_of((void *)notes->lock);
    return 0;
}

SEC("raw_tp/contention_end")
int timed_lock_end(const __u64 *arguments)
{
    struct wait_notes *notes = wait_notes_of(bpf_get_current_task_btf());
    if (notes && notes->lock == arguments[0])
        notes->lock = notes->holder = 0;
    return 0;
}
