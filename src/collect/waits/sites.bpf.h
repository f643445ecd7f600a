/* Finds where a sleeping thread waits, and adds time to that site. */
#pragma once

#include "collect/waits/locks.bpf.h"
#include "collect/waits/requests.bpf.h"

/* A request that is older than this when a wait begins says nothing about that wait. */
#define RECENT_NS 1000000000ULL

/* NULL if its call has no descriptor. Of a copy, it is the file that is written. */
INLINE const struct file *file_in_call(struct task_struct *task, enum call_kind kind)
{
    if (!call_has_descriptor(kind))
        return 0;
    const struct call call = call_of(task);
    const bool is_third = kind == CALL_COPY && call.number != __NR_sendfile;
    const __u32 descriptor = is_third ? call.count : call.descriptor;
    const struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    if (descriptor >= BPF_CORE_READ(table, max_fds))
        return 0;
    return (void *)word_at((__u64)BPF_CORE_READ(table, fd) + descriptor * sizeof(void *));
}

INLINE bool is_stored(const struct inode *inode)
{
    const __u32 type = BPF_CORE_READ(inode, i_mode) & MODE_TYPE;
    return type == MODE_REGULAR || type == MODE_DIRECTORY || type == MODE_BLOCK;
}

/* A file is named at its first wait in a sample, since it may be gone when dmon looks. */
INLINE void take_place(struct place *place, const struct inode *inode, struct scratch *scratch)
{
    const __u64 id = id_of_inode(inode);
    place->device = device_of_inode(inode);
    place->file = id;
    if (bpf_map_lookup_elem(&wait_files, &id))
        return;
    name_file(&scratch->file, (__u64)inode);
    if (bpf_map_update_elem(&wait_files, &id, &scratch->file, BPF_ANY) == 0)
        return;
    place->file = 0;
    count_wait_loss(WAIT_LOSS_FILE);
}

INLINE void take_request(struct place *place, const struct last_request *request,
                         struct scratch *scratch)
{
    const struct inode *inode = (void *)request->inode;
    place->device = request->device;
    if (inode && BPF_CORE_READ(inode, i_ino) == request->inode_number)
        take_place(place, inode, scratch);
}

/* 0 if it has none to give, as while it is still on a CPU. */
INLINE __u64 take_stack(struct task_struct *task, struct wait_stack *stack)
{
    if (bpf_get_task_stack(task, stack, sizeof *stack, 0) <= 0)
        return 0;
    __u64 hash = 0;
    for (int i = 0; i < STACK_FRAMES; i++) /* the rest has been zeroed */
        hash = (hash ^ hash >> 29 ^ stack->frames[i]) * GOLDEN_STEP;
    if (!bpf_map_lookup_elem(&wait_stacks, &hash) &&
        bpf_map_update_elem(&wait_stacks, &hash, stack, BPF_ANY) != 0)
        count_wait_loss(WAIT_LOSS_SITE);
    return hash;
}

/* Gives the inode that the lock belongs to, or NULL. */
INLINE const struct inode *take_lock(struct site *site, const struct wait_notes *notes)
{
    if (notes->lock_flags & CONTENDS_PER_CPU) {
        site->subject.device = frozen_by(notes->lock);
        site->signs |= site->subject.device != 0 ? SIGN_FROZEN : 0;
        return 0;
    }
    const struct inode *inode = inode_of_lock(notes->lock);
    site->signs |= inode ? SIGN_INODE_LOCK : 0;
    site->holder = notes->holder != 0 ? notes->holder : owner_of((void *)notes->lock);
    return inode;
}

/* Fills scratch->site. False for a sleep on a pipe, a socket or a terminal. */
static __noinline bool find_site(struct task_struct *task, const struct wait_notes *notes,
                                 struct scratch *scratch)
{
    struct site *site = &scratch->site;
    *site = (struct site){.tid = notes->tid, .call = notes->call};
    const struct file *file = file_in_call(task, notes->call);
    const struct inode *inode = file ? BPF_CORE_READ(file, f_inode) : 0;
    if (inode && !is_stored(inode)) {
        if (!notes->blocked && notes->call != CALL_COPY)
            return false;
        inode = 0;
    }
    if (inode && notes->call == CALL_WRITE && (BPF_CORE_READ(file, f_flags) & O_DSYNC))
        site->signs |= SIGN_SYNC_FILE;
    site->signs |= notes->blocked ? SIGN_BLOCKED : 0;
    site->signs |= BPF_CORE_READ_BITFIELD_PROBED(MORE_OF(task), in_iowait) ? SIGN_IOWAIT : 0;
    site->holder = notes->holder;
    const struct nameidata *walk = BPF_CORE_READ(MORE_OF(task), nameidata);
    if (!inode && walk)
        inode = BPF_CORE_READ(walk, path.dentry, d_inode);
    const struct inode *locked = notes->lock != 0 ? take_lock(site, notes) : 0;
    if (locked)
        inode = locked;
    if (inode)
        take_place(&site->subject, inode, scratch);
    if (notes->request.ns + RECENT_NS > notes->began_ns)
        take_request(&site->request, &notes->request, scratch);
    site->stack = take_stack(task, &scratch->stack);
    return true;
}

static __noinline int add_time(struct wait_notes *notes, const struct site *site,
                               const struct site_time *time)
{
    struct site_time *sum = bpf_map_lookup_elem(&wait_sites, site);
    if (sum) {
        __sync_fetch_and_add(&sum->ns, time->ns);
        __sync_fetch_and_add(&sum->limited_ns, time->limited_ns);
        __sync_fetch_and_add(&sum->waits, time->waits);
        __sync_fetch_and_add(&sum->syncs, time->syncs);
    } else if (bpf_map_update_elem(&wait_sites, site, time, BPF_NOEXIST) != 0) {
        notes->unplaced_ns += time->ns;
        count_wait_loss(WAIT_LOSS_SITE);
    }
    return 0;
}

/* The part of a wait from `since_ns` that passed before its cgroup's limit let a request go. For
 * one that has not ended, a limit that held a moment ago is taken to hold still. */
INLINE __u64 limited_part(struct task_struct *task, struct site *site, __u64 since_ns, __u64 ns,
                          bool has_ended)
{
    const struct last_request *release = release_for(task);
    if (!release || release->ns + RECENT_NS < since_ns)
        return 0;
    if (site->request.device == 0)
        site->request.device = release->device;
    return has_ended ? lesser(time_between(since_ns, release->ns), ns) : ns;
}

/* For a sleep in which requests of its process were at a device. */
INLINE void find_async_site(const struct async_process *process, const struct wait_notes *notes,
                            struct scratch *scratch)
{
    scratch->site = (struct site){.tid = notes->tid, .call = CALL_ASYNC, .signs = SIGN_ASYNC};
    take_request(&scratch->site.request, &process->request, scratch);
}
