/* Which requests the command of `dmon run` caused. Each is timed once, where it enters a stack: as
 * a bio on dm and md, and otherwise as a request. Many are submitted by the kernel's threads, so
 * the command leaves marks on what leads to them. */
#pragma once

#include "collect/trace/common.bpf.h"

enum mark_kind {
    MARK_VECTOR,       /* a bio's pages, which its pieces and its clones share */
    MARK_READ_FILE,    /* the value is the inode's number, since its address is used again */
    MARK_DIRTIED_FILE, /* the same */
    MARK_FILESYSTEM,   /* the value is how many commits may yet hold its changes */
    MARK_FLUSH_OWED,   /* on a disk; a flush request has no bio to tell whose it is */
    MARK_CGROUP,
};
enum { VECTOR_OWN = 1, VECTOR_TIMED_ABOVE = 2 };
/* A change may just have missed the commit that is under way. */
enum { COMMITS_OWED = 2 };

struct mark_key {
    __u64 kind, id;
};

MAP(marks, BPF_MAP_TYPE_LRU_HASH, struct mark_key, __u64, MOST_MARKS, 0);

INLINE __u64 mark_of(enum mark_kind kind, __u64 id)
{
    const __u64 *value = bpf_map_lookup_elem(&marks, &(struct mark_key){kind, id});
    return value ? *value : 0;
}

INLINE void set_mark(enum mark_kind kind, __u64 id, __u64 value)
{
    const struct mark_key key = {kind, id};
    if (mark_of(kind, id) == value)
        return;
    if (value == 0)
        bpf_map_delete_elem(&marks, &key);
    else if (bpf_map_update_elem(&marks, &key, &value, BPF_ANY) != 0)
        count_loss(LOSS_NO_ROOM);
}

INLINE void mark_file(enum mark_kind kind, const struct inode *inode)
{
    set_mark(kind, (__u64)inode, BPF_CORE_READ(inode, i_ino) + 1);
}

INLINE bool is_marked_file(enum mark_kind kind, const struct inode *inode)
{
    return mark_of(kind, (__u64)inode) == BPF_CORE_READ(inode, i_ino) + 1;
}

INLINE void mark_cgroup(const struct task_struct *task)
{
    if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, io_cgrp_id))
        return;
    const struct css_set *set = BPF_CORE_READ(task, cgroups);
    const struct cgroup_subsys_state *io = 0;
    bpf_probe_read_kernel(&io, sizeof(void *),
                          set->subsys + bpf_core_enum_value(enum cgroup_subsys_id, io_cgrp_id));
    if (BPF_CORE_READ(io, parent)) /* the root has no limits */
        set_mark(MARK_CGROUP, (__u64)io, 1);
}

/* A direct request that io.max has delayed comes from a worker, with only its cgroup to tell by. */
INLINE bool is_delayed_direct(const struct bio *bio)
{
    if (!bpf_core_field_exists(bio->bi_blkg) || bio->bi_max_vecs == 0 || !first_mapping(bio))
        return false;
    return mark_of(MARK_CGROUP, (__u64)BPF_CORE_READ(bio, bi_blkg, blkcg)) != 0;
}

INLINE bool is_own_commit(const struct bio *bio, __u32 filesystem)
{
    const __u64 owed = mark_of(MARK_FILESYSTEM, filesystem);
    if (owed > 0 && (bio->bi_opf & REQUEST_FLAG(__REQ_PREFLUSH)))
        set_mark(MARK_FILESYSTEM, filesystem, owed - 1);
    return owed > 0;
}

/* For a bio that one of the kernel's threads submits. */
INLINE bool is_on_behalf(const struct bio *bio)
{
    const bool reading = (bio->bi_opf & REQ_OP_MASK) == REQ_READ;
    const struct inode *inode = cache_owner(bio);
    const __u32 device = device_of(bio->bi_bdev);
    if (!inode)
        return is_delayed_direct(bio) || (!reading && is_own_commit(bio, device));
    const __u32 filesystem = device_of_inode(inode);
    if (!is_anonymous(filesystem) && filesystem != device)
        return false; /* it is further down the stack */
    if (is_marked_file(reading ? MARK_READ_FILE : MARK_DIRTIED_FILE, inode))
        return true;
    return !reading && !holds_file_data(inode) && is_own_commit(bio, filesystem);
}

/* For an own bio that goes to a request queue. */
INLINE void expect_requests(const struct bio *bio)
{
    if (bio->bi_iter.bi_size > 0)
        set_mark(MARK_VECTOR, vector_of(bio), VECTOR_OWN);
    if (bio->bi_opf & REQUEST_FLAG(__REQ_PREFLUSH))
        set_mark(MARK_FLUSH_OWED, (__u64)BPF_CORE_READ(bio, bi_bdev, bd_disk), 1);
}

/* For each bio as it is queued. True if it is the command's, and is to be timed as a bio. */
INLINE bool claim_bio(const struct bio *bio)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const __u64 vector = vector_of(bio);
    if (bio->bi_max_vecs == 0 && mark_of(MARK_VECTOR, vector) == VECTOR_TIMED_ABOVE &&
        (task->bio_list || (task->flags & TASK_KERNEL_THREAD)))
        return false;
    bool own = false;
    if (!task->bio_list)
        own = task->flags & TASK_KERNEL_THREAD ? is_on_behalf(bio) : is_followed(task);
    if (own && has_queue(bio)) {
        expect_requests(bio);
        return false;
    }
    set_mark(MARK_VECTOR, vector, own ? VECTOR_TIMED_ABOVE : 0);
    return own;
}

INLINE bool has_own_vector(const struct bio *bio)
{
    return bio && mark_of(MARK_VECTOR, vector_of(bio)) == VECTOR_OWN;
}

INLINE bool claim_request(const struct request *request, int op)
{
    const __u64 disk = (__u64)BPF_CORE_READ(request, q, disk);
    const struct bio *first = request->bio;
    if (op == TRACE_FLUSH) {
        const bool owed = mark_of(MARK_FLUSH_OWED, disk) != 0;
        set_mark(MARK_FLUSH_OWED, disk, 0);
        return owed;
    }
    if (!has_own_vector(first) && !has_own_vector(request->biotail))
        return false;
    /* A disk that cannot write through its cache gets a flush afterwards. */
    const unsigned int through = REQUEST_FLAG(__REQ_FUA);
    if ((BPF_CORE_READ(first, bi_opf) & through) && !(request->cmd_flags & through))
        set_mark(MARK_FLUSH_OWED, disk, 1);
    return true;
}

/* Unlike sched_process_fork, this fires for io_uring's workers too. */
SEC("tp_btf/task_newtask")
int children_new(const __u64 *arguments)
{
    struct task_notes *notes =
        is_followed(bpf_get_current_task_btf()) ? notes_of((void *)arguments[0]) : 0;
    if (notes)
        notes->followed = 1;
    return 0;
}

SEC("tp_btf/sched_process_exec")
int caused_exec(const __u64 *arguments)
{
    if (is_followed((void *)arguments[0]))
        mark_cgroup((void *)arguments[0]);
    return 0;
}

SEC("tp_btf/mm_filemap_add_to_page_cache")
int caused_read(const __u64 *arguments)
{
    if (is_followed(bpf_get_current_task_btf()))
        mark_file(MARK_READ_FILE, BPF_CORE_READ(mapping_of_folio((void *)arguments[0]), host));
    return 0;
}

SEC("tp_btf/writeback_mark_inode_dirty")
int caused_change(const __u64 *arguments)
{
    if (is_followed(bpf_get_current_task_btf()))
        set_mark(MARK_FILESYSTEM, device_of_inode((void *)arguments[0]), COMMITS_OWED);
    return 0;
}

SEC("tp_btf/writeback_dirty_folio")
int caused_write(const __u64 *arguments)
{
    const struct address_space *mapping = (void *)arguments[1];
    if (mapping && is_followed(bpf_get_current_task_btf()))
        mark_file(MARK_DIRTIED_FILE, BPF_CORE_READ(mapping, host));
    return 0;
}
