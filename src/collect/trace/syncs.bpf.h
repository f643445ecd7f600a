/* Counts and times the syncs of single files, at each filesystem's own tracepoints: one on the
 * system calls would slow every call on the machine. They are raw, since a module's are. */
#pragma once

#include "collect/trace/calls.bpf.h"
#include "collect/trace/files.bpf.h"

/* The file may be gone when its sync is seen to have ended, so its name is kept here. */
struct open_sync {
    __u64 start_ns; /* 0 if there is none */
    __u64 woke_ns;
    long call;
    bool unmarked_end;
    struct use_key key;
    struct actor actor;
    struct file_name file;
};
MAP(open_syncs, BPF_MAP_TYPE_TASK_STORAGE, int, struct open_sync, 0, BPF_F_NO_PREALLOC);
/* How many have no tracepoint at their end. While there is none, a switch of tasks costs little. */
MAP(unmarked_syncs, BPF_MAP_TYPE_ARRAY, __u32, __s64, 1, 0);

INLINE void count_unmarked(__s64 change)
{
    __s64 *count = bpf_map_lookup_elem(&unmarked_syncs, &(__u32){0});
    if (count)
        __sync_fetch_and_add(count, change);
}

INLINE void end_sync(struct open_sync *sync, __u64 end_ns)
{
    /* 0 is for one that was not timed. */
    const __u64 ns = end_ns - sync->start_ns + !settings.is_light;
    sync->start_ns = 0;
    if (sync->unmarked_end)
        count_unmarked(-1);
    struct use *use = use_of(&storage_uses, &sync->key, &sync->actor);
    if (use && use->file.filesystem == 0)
        bpf_probe_read_kernel(&use->file, sizeof use->file, &sync->file);
    struct amounts *file = amounts_of_use(use, sync->key.device, &sync->actor);
    ADD(file, syncs, 1);
    ADD(file, sync_ns, ns);
    ADD(amounts_of_user(&sync->actor, sync->key.device), syncs, 1);
}

INLINE int begin_sync(const struct inode *inode, bool unmarked_end)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct open_sync *sync =
        inode ? bpf_task_storage_get(&open_syncs, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE) : 0;
    if (!sync)
        return 0;
    if (sync->start_ns != 0)
        end_sync(sync, sync->woke_ns);
    sync->actor = actor_of(task);
    sync->key = (struct use_key){id_of_inode(inode), sync->actor.pid, device_of_inode(inode)};
    sync->call = call_of(task).number;
    sync->unmarked_end = unmarked_end;
    name_file(&sync->file, (__u64)inode);
    amounts_of_current(&sync->actor, sync->key.device); /* it describes the process */
    sync->start_ns = sync->woke_ns = bpf_ktime_get_ns();
    if (unmarked_end)
        count_unmarked(1);
    if (unmarked_end && settings.is_light) /* it is counted, and not timed */
        end_sync(sync, sync->start_ns);
    return 0;
}

INLINE int end_own_sync(void)
{
    struct open_sync *sync = bpf_task_storage_get(&open_syncs, bpf_get_current_task_btf(), 0, 0);
    if (sync && sync->start_ns != 0)
        end_sync(sync, bpf_ktime_get_ns());
    return 0;
}

INLINE const struct inode *inode_of_file(__u64 file)
{
    return BPF_CORE_READ((const struct file *)file, f_inode);
}

/* Without CAP_SYS_ADMIN a module's types cannot be read, and the descriptor has to do. */
INLINE const struct inode *inode_of_xfs(__u64 address)
{
    const struct xfs_inode *own = (void *)address;
    if (bpf_core_field_exists(own->i_vnode))
        return &own->i_vnode;
    return BPF_CORE_READ(file_of_call(bpf_get_current_task_btf()), f_inode);
}

/* Running, or in a sleep that nothing interrupts and that is no idle thread's. */
INLINE bool may_be_in_sync(struct task_struct *task, const struct open_sync *sync)
{
    const unsigned int state = task->__state;
    const bool waits = (state & (STATE_UNINTERRUPTIBLE | STATE_NO_LOAD)) == STATE_UNINTERRUPTIBLE;
    return (state == 0 || waits) && call_of(task).number == sync->call;
}

/* XFS and older btrfs mark no end. There a sync lasts until its task last wakes in that call. */
SEC("tp_btf/sched_switch")
int switches_sync(const __u64 *arguments)
{
    const __s64 *count = bpf_map_lookup_elem(&unmarked_syncs, &(__u32){0});
    if (!count || *count == 0)
        return 0;
    struct task_struct *leaving = (void *)arguments[1];
    struct open_sync *sync = bpf_task_storage_get(&open_syncs, leaving, 0, 0);
    if (sync && sync->start_ns != 0 && sync->unmarked_end && !may_be_in_sync(leaving, sync))
        end_sync(sync, sync->woke_ns);
    sync = bpf_task_storage_get(&open_syncs, (void *)arguments[2], 0, 0);
    if (sync && sync->start_ns != 0)
        sync->woke_ns = bpf_ktime_get_ns();
    return 0;
}

SEC("raw_tp/ext4_sync_file_exit")
int syncs_ext4_end(const __u64 *arguments)
{
    (void)arguments;
    return end_own_sync();
}

SEC("raw_tp/ext4_sync_file_enter")
int syncs_ext4(const __u64 *arguments)
{
    return begin_sync(inode_of_file(arguments[0]), false);
}

SEC("raw_tp/xfs_file_fsync")
int syncs_xfs(const __u64 *arguments)
{
    return begin_sync(inode_of_xfs(arguments[0]), true);
}

SEC("raw_tp/xfs_dir_fsync")
int syncs_xfs_directory(const __u64 *arguments)
{
    return begin_sync(inode_of_xfs(arguments[0]), true);
}

SEC("raw_tp/btrfs_sync_file_exit")
int syncs_btrfs_end(const __u64 *arguments)
{
    (void)arguments;
    return end_own_sync();
}

SEC("raw_tp/btrfs_sync_file_enter")
int syncs_btrfs(const __u64 *arguments)
{
    return begin_sync(inode_of_file(arguments[0]), false);
}

SEC("raw_tp/btrfs_sync_file")
int syncs_older_btrfs(const __u64 *arguments)
{
    return begin_sync(inode_of_file(arguments[0]), true);
}
