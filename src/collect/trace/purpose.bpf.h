/* What a bio is for: a file's data, the filesystem's own, or a device that holds none. */
#pragma once

#include <asm/fcntl.h>

#include "collect/trace/calls.bpf.h"

struct bio_purpose {
    enum purpose kind;
    bool delayed;              /* if it writes, it writes what was made dirty earlier */
    const struct inode *inode; /* of a file, or of the cache of a device */
};

INLINE bool is_kernel_address(const void *address)
{
    return (long)address < 0;
}

INLINE bool is_on_btrfs(const struct inode *inode)
{
    return BPF_CORE_READ(inode, i_sb, s_magic) == BTRFS_SUPER_MAGIC;
}

/* ext4 and XFS give a direct bio a private structure that begins with its kiocb. Newer kernels put
 * that of a small read in front of the bio instead. */
INLINE const struct kiocb *request_of_bio(const struct bio *bio)
{
    const struct iomap_dio_simple *none = 0;
    const struct kiocb *request = 0;
    if (bpf_core_field_exists(none->iocb) && bio->bi_pool->front_pad == FIELD_OFFSET(none->bio) &&
        (bio->bi_opf & REQ_OP_MASK) == REQ_READ) {
        const struct iomap_dio_simple *whole = (void *)(address_of(bio) - FIELD_OFFSET(none->bio));
        request = BPF_CORE_READ(whole, iocb);
    }
    if (!is_kernel_address(request) && bio->bi_private)
        bpf_probe_read_kernel(&request, sizeof(void *), bio->bi_private);
    return request;
}

/* What any other bio has there leads to no direct request for a file on this very device. */
INLINE const struct inode *file_of_direct_bio(const struct bio *bio, __u32 device)
{
    const struct kiocb *request = request_of_bio(bio);
    if (!is_kernel_address(request) || !(BPF_CORE_READ(request, ki_flags) & KIOCB_DIRECT))
        return 0;
    const struct file *file = BPF_CORE_READ(request, ki_filp);
    if (!is_kernel_address(file))
        return 0;
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    return is_kernel_address(inode) && BPF_CORE_READ(inode, i_sb, s_dev) == device ? inode : 0;
}

/* From Linux 6.3 btrfs keeps the inode in front of the bio, also of direct and compressed data. */
INLINE const struct inode *file_of_btrfs_bio(const struct bio *bio)
{
    const struct btrfs_bio *none = 0;
    if (!bpf_core_field_exists(none->inode) || bio->bi_pool->front_pad < FIELD_OFFSET(none->bio))
        return 0;
    const struct btrfs_bio *whole = (void *)(address_of(bio) - FIELD_OFFSET(none->bio));
    const struct btrfs_inode *own = BPF_CORE_READ(whole, inode);
    if (!is_kernel_address(own))
        return 0;
    const struct inode *inode = &own->vfs_inode;
    return is_on_btrfs(inode) && BPF_CORE_READ(inode, i_mapping, host) == inode ? inode : 0;
}

/* For what neither of those knows, such as older btrfs and the second copy of its mirror. */
INLINE const struct inode *file_of_direct_call(struct task_struct *task, __u32 device)
{
    const struct file *file = file_of_call(task);
    if (!file || !(BPF_CORE_READ(file, f_flags) & O_DIRECT))
        return 0;
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    return is_on_btrfs(inode) || BPF_CORE_READ(inode, i_sb, s_dev) == device ? inode : 0;
}

INLINE bool is_journal_thread(const struct task_struct *task)
{
    const char *name = task->comm;
    return (task->flags & TASK_KERNEL_THREAD) && name[0] == 'j' && name[1] == 'b' &&
           name[2] == 'd' && name[3] == '2';
}

/* ext4's journal has a thread. XFS's log is the one metadata write that is marked idle and lies
 * in no cache. */
INLINE struct bio_purpose own_purpose(const struct bio *bio, const struct task_struct *task,
                                      const struct inode *cache)
{
    const bool writes = (bio->bi_opf & REQ_OP_MASK) != REQ_READ;
    const bool is_log = !cache && (bio->bi_opf & REQUEST_FLAG(__REQ_IDLE));
    const bool journal = writes && (is_log || is_journal_thread(task));
    return (struct bio_purpose){journal ? PURPOSE_JOURNAL : PURPOSE_METADATA, cache != 0, 0};
}

/* Only writes have a flag for it. A page that is read from swap belongs to no mapping yet. */
INLINE bool is_swap(const struct bio *bio)
{
    if ((bio->bi_opf & REQ_OP_MASK) != REQ_READ)
        return bio->bi_opf & REQUEST_FLAG(__REQ_SWAP);
    const struct page *page = first_page(bio);
    __u64 flags = 0;
    bpf_probe_read_kernel(&flags, sizeof flags, page);
    return (flags >> bpf_core_enum_value(enum pageflags, PG_swapbacked) & 1) &&
           !BPF_CORE_READ(page, mapping);
}

INLINE struct bio_purpose purpose_of(const struct bio *bio, struct task_struct *task, __u32 device)
{
    const bool claimed = bio->bi_bdev->bd_holder != 0; /* by a filesystem, a stack or swap */
    const bool marked = bio->bi_opf & REQUEST_FLAG(__REQ_META);
    const struct inode *inode = claimed && !marked ? file_of_direct_bio(bio, device) : 0;
    if (inode)
        return (struct bio_purpose){PURPOSE_FILE, false, inode};
    const struct inode *cache = cache_owner(bio);
    if (!claimed)
        return (struct bio_purpose){PURPOSE_DEVICE, cache != 0, cache};
    if (marked || (cache && !holds_file_data(cache)))
        return own_purpose(bio, task, cache);
    inode = file_of_btrfs_bio(bio);
    /* A worker writes compressed data from pages of no one's. So may a direct write, itself. */
    const bool is_worker = task->flags & TASK_KERNEL_THREAD;
    if (inode)
        return (struct bio_purpose){PURPOSE_FILE,
                                    cache == inode || (is_worker && !first_mapping(bio)), inode};
    if (cache && (device_of_inode(cache) == device || is_on_btrfs(cache)))
        return (struct bio_purpose){PURPOSE_FILE, true, cache};
    inode = file_of_direct_call(task, device);
    if (inode)
        return (struct bio_purpose){PURPOSE_FILE, false, inode};
    return (struct bio_purpose){PURPOSE_UNKNOWN, cache != 0, 0};
}
