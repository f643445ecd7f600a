/* Who made each file dirty, so that its writeback has an owner. */
#pragma once

#include <asm/fcntl.h>

#include "collect/trace/calls.bpf.h"
#include "collect/trace/files.bpf.h"
#include "collect/trace/owners.bpf.h"

/* Who made most of a file's dirty data, by a running vote in bytes. */
struct dirtier {
    __s64 lead_bytes;
    __u64 processes; /* a bit for each that has made any, by its pid */
    struct actor actor;
};
MAP(dirtiers, BPF_MAP_TYPE_LRU_HASH, __u64, struct dirtier, MOST_DIRTIERS, 0);

INLINE void note_dirtier(__u64 file, const struct actor *actor, __s64 bytes)
{
    struct dirtier *dirtier = find_or_add(&dirtiers, &file);
    if (!dirtier)
        return;
    if (dirtier->actor.tid == actor->tid)
        dirtier->lead_bytes += bytes;
    else if (dirtier->lead_bytes > bytes)
        dirtier->lead_bytes -= bytes;
    else
        *dirtier = (struct dirtier){bytes, dirtier->processes, *actor};
    dirtier->processes |= 1ULL << actor->pid % 64;
}

/* One who syncs a file that it has written to causes those writes. The kernel's threads, a sync of
 * everything and a stranger's sync only carry out those of its dirtier. True if the owner's actor
 * has become that. */
INLINE bool pass_to_dirtier(struct owner *owner, struct task_struct *task, __u64 file, __s64 bytes)
{
    struct dirtier *dirtier = bpf_map_lookup_elem(&dirtiers, &file);
    const long call = call_of(task).number;
    const bool is_agent =
        (task->flags & TASK_KERNEL_THREAD) || call == __NR_sync || call == __NR_syncfs;
    if (dirtier)
        dirtier->lead_bytes = dirtier->lead_bytes > bytes ? dirtier->lead_bytes - bytes : 0;
    if (dirtier && !is_agent && (dirtier->processes >> owner->actor.pid % 64 & 1))
        return false;
    owner->work = WORK_WRITEBACK;
    owner->known = dirtier != 0;
    if (dirtier)
        owner->actor = dirtier->actor;
    return dirtier != 0;
}

/* dmon runs it once, over all open files. Who made one dirty before tracing began was not seen. It
 * is taken to be a process that has it open for writing, and has itself written at least half as
 * much as is cached of it. */
SEC("iter/task_file")
int earlier_dirtiers(const struct bpf_iter__task_file *context)
{
    struct task_struct *task = context->task;
    const struct file *file = context->file;
    if (!task || !file || (BPF_CORE_READ(file, f_flags) & O_ACCMODE) == O_RDONLY)
        return 0;
    const struct inode *inode = BPF_CORE_READ(file, f_mapping, host);
    const bool is_dirty = BPF_CORE_READ(inode, i_io_list.next) != &inode->i_io_list;
    const __u64 cached_bytes = BPF_CORE_READ(inode, i_mapping, nrpages) << settings.page_shift;
    if (!is_dirty || cached_bytes == 0 || task->ioac.write_bytes < cached_bytes / 2)
        return 0;
    const struct actor actor = actor_of(task);
    note_dirtier(id_of_inode(inode), &actor, (__s64)cached_bytes);
    return 0;
}
