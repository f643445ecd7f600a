/* What the block layer tells about waits: a thread's last request, whether a process has
 * asynchronous ones at a device, and when a cgroup's limit lets one go. */
#pragma once

#include "collect/waits/notes.bpf.h"

enum { ASYNC_PROCESS_BITS = 10, ASYNC_BIO_BITS = 13, LIMIT_BITS = 8, MOST_MERGED = 64 };

/* Arrays by a hash cost a third of what hash maps would. A collision loses a moment's figures. */
struct async_process {
    __u32 pid, submitter; /* global ids */
    __s64 in_flight;
    __u64 busy_ns, busy_since_ns;
    struct last_request request;
};
MAP(wait_async, BPF_MAP_TYPE_ARRAY, __u32, struct async_process, 1 << ASYNC_PROCESS_BITS, 0);

struct async_bio {
    __u64 address; /* 0 while it is free */
    __u32 pid;
};
MAP(wait_bios, BPF_MAP_TYPE_ARRAY, __u32, struct async_bio, 1 << ASYNC_BIO_BITS, 0);

struct release {
    __u64 cgroup;
    struct last_request request;
};
MAP(wait_releases, BPF_MAP_TYPE_ARRAY, __u32, struct release, 1 << LIMIT_BITS, 0);

/* NULL for one that has made no such request. */
INLINE struct async_process *async_of(__u32 pid)
{
    struct async_process *process =
        bpf_map_lookup_elem(&wait_async, &(__u32){slot_of(pid, ASYNC_PROCESS_BITS)});
    return process && process->pid == pid ? process : 0;
}

/* It runs while the process has a request at a device. */
INLINE __u64 async_clock(const struct async_process *process, __u64 now_ns)
{
    if (!process)
        return 0;
    if (process->in_flight <= 0)
        return process->busy_ns;
    return process->busy_ns + time_between(process->busy_since_ns, now_ns);
}

INLINE struct async_bio *cell_of(__u64 address)
{
    return bpf_map_lookup_elem(&wait_bios, &(__u32){slot_of(address, ASYNC_BIO_BITS)});
}

INLINE void end_async(struct async_bio *cell)
{
    struct async_process *process = async_of(cell->pid);
    cell->address = 0;
    if (!process || process->in_flight <= 0)
        return;
    const __u64 now_ns = bpf_ktime_get_ns();
    process->busy_ns = async_clock(process, now_ns);
    process->busy_since_ns = now_ns;
    __sync_fetch_and_add(&process->in_flight, -1);
}

INLINE void end_if_async(__u64 address)
{
    struct async_bio *cell = cell_of(address);
    if (cell && cell->address == address)
        end_async(cell);
}

INLINE void begin_async(const struct task_struct *task, __u64 address,
                        const struct last_request *request)
{
    const __u32 pid = task->tgid;
    struct async_bio *cell = cell_of(address);
    struct async_process *process =
        bpf_map_lookup_elem(&wait_async, &(__u32){slot_of(pid, ASYNC_PROCESS_BITS)});
    if (!cell || !process)
        return;
    if (cell->address != 0)
        end_async(cell);
    if (process->pid != pid)
        *process = (struct async_process){.pid = pid};
    if (process->in_flight <= 0) {
        process->in_flight = 0;
        process->busy_since_ns = request->ns;
    }
    __sync_fetch_and_add(&process->in_flight, 1);
    process->submitter = task->pid;
    process->request = *request;
    *cell = (struct async_bio){address, pid};
}

INLINE struct release *release_slot(__u64 cgroup)
{
    return bpf_map_lookup_elem(&wait_releases, &(__u32){slot_of(cgroup, LIMIT_BITS)});
}

/* The last request that a limit of the task's cgroup let go; NULL if there was none. */
INLINE const struct last_request *release_for(const struct task_struct *task)
{
    if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, io_cgrp_id))
        return 0;
    const struct css_set *set = BPF_CORE_READ(task, cgroups);
    __u64 cgroup = 0;
    bpf_probe_read_kernel(&cgroup, sizeof cgroup,
                          set->subsys + bpf_core_enum_value(enum cgroup_subsys_id, io_cgrp_id));
    const struct release *release = release_slot(cgroup);
    return release && release->cgroup == cgroup ? &release->request : 0;
}

/* A thread whose request io.max holds back waits as for any other, and no frame tells. But the
 * request is then queued by a worker of kthrotld. */
INLINE void note_release(struct task_struct *task, const struct bio *bio)
{
    const __u64 kthrotld = 0x646c746f7268746bULL; /* its letters, the first lowest */
    __u64 queue = 0;
    if (!bpf_core_field_exists(bio->bi_blkg) ||
        !bpf_core_field_exists(MORE_OF(task)->worker_private))
        return;
    const struct worker *worker = BPF_CORE_READ(MORE_OF(task), worker_private, data);
    bpf_core_read(&queue, sizeof queue, &worker->desc);
    if (queue != kthrotld)
        return;
    const __u64 cgroup = (__u64)BPF_CORE_READ(bio, bi_blkg, blkcg);
    struct release *release = release_slot(cgroup);
    if (release)
        *release = (struct release){cgroup, {bpf_ktime_get_ns(), .device = device_of_bio(bio)}};
}

INLINE void note_file(struct last_request *request, const struct bio *bio, enum call_kind call)
{
    const struct inode *inode = cache_owner(bio);
    if (call == CALL_ASYNC) {
        const struct inode *direct = file_of_direct_bio(bio, request->device);
        if (!direct)
            direct = file_of_btrfs_bio(bio);
        if (direct)
            inode = direct;
    }
    if (!inode || !holds_file_data(inode))
        return;
    request->inode = (__u64)inode;
    request->inode_number = BPF_CORE_READ(inode, i_ino);
}

SEC("tp_btf/block_bio_queue")
int timed_request(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    struct task_struct *task = bpf_get_current_task_btf();
    if (task->flags & TASK_WORKQUEUE)
        note_release(task, bio);
    if (task->bio_list) /* a driver passes it down the stack */
        return 0;
    const __u64 address = address_of(bio);
    end_if_async(address); /* an earlier one at this address has ended unseen */
    struct wait_notes *notes = wait_notes_of(task);
    if (!notes)
        return 0;
    const enum call_kind call = call_kind_of(task);
    notes->request = (struct last_request){bpf_ktime_get_ns(), .device = device_of_bio(bio)};
    if (call != CALL_READ && call != CALL_WRITE && call != CALL_SYNC && call != CALL_UNSEEN)
        note_file(&notes->request, bio, call);
    if (call == CALL_ASYNC)
        begin_async(task, address, &notes->request);
    return 0;
}

SEC("tp_btf/block_rq_complete")
int timed_request_end(const __u64 *arguments)
{
    const struct bio *bio = ((const struct request *)arguments[0])->bio;
    for (int i = 0; bio && i < MOST_MERGED; i++) {
        end_if_async(address_of(bio));
        bio = ((const struct bio___waits *)bio)->bi_next;
    }
    return 0;
}

SEC("raw_tp/block_bio_complete")
int timed_bio_end(const __u64 *arguments)
{
    end_if_async(arguments[1]);
    return 0;
}
