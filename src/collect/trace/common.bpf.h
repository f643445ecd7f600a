/* What all the tracing programs use: the maps, and questions about tasks, devices and bios. */
#pragma once

#include <linux/bpf.h>
#include <linux/magic.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/trace/kernel.bpf.h"
#include "collect/trace/shared.h"

const volatile struct trace_settings settings;

#define MAP(name, kind, key_type, value_type, most, flags) \
    struct { \
        __uint(type, kind); \
        __type(key, key_type); \
        __type(value, value_type); \
        __uint(max_entries, most); \
        __uint(map_flags, flags); \
    } name SEC(".maps")

MAP(flows, BPF_MAP_TYPE_PERCPU_HASH, __u32, struct flows, MOST_FLOWS, 0);
MAP(spills, BPF_MAP_TYPE_HASH, struct spill_key, struct amounts, MOST_FLOWS, 0);
MAP(tasks, BPF_MAP_TYPE_TASK_STORAGE, int, struct task_notes, 0, BPF_F_NO_PREALLOC);
MAP(lost, BPF_MAP_TYPE_ARRAY, __u32, __u64, LOSSES, 0);
/* Never written: the value that new entries start from, which is too large for the stack. */
MAP(zeros, BPF_MAP_TYPE_ARRAY, __u32, struct traced_histogram, 1, 0);

_Static_assert(sizeof(struct task_identity) <= sizeof(struct traced_histogram), "zeros are enough");

#define INLINE static __always_inline
#define REQUEST_FLAG(name) (1U << bpf_core_enum_value(enum req_flag_bits, name))
#define FIELD_OFFSET(field) __builtin_preserve_field_info(field, BPF_FIELD_BYTE_OFFSET)
/* The compiler would drop a check that it can prove, and the verifier must see it. */
#define KEEP_CHECK(number) asm volatile("" : "+r"(number))
/* The entry may be NULL. */
#define ADD(entry, field, amount) \
    do { \
        __typeof__(entry) added_to = (entry); \
        if (added_to) \
            __sync_fetch_and_add(&added_to->field, amount); \
    } while (0)

INLINE void count_loss(enum loss kind)
{
    __u64 *count = bpf_map_lookup_elem(&lost, &(__u32){kind});
    if (count)
        __sync_fetch_and_add(count, 1);
}

/* NULL if the map is full. */
INLINE void *find_or_add(void *map, const void *key)
{
    void *entry = bpf_map_lookup_elem(map, key);
    if (entry)
        return entry;
    const void *zero = bpf_map_lookup_elem(&zeros, &(__u32){0});
    if (zero)
        bpf_map_update_elem(map, key, zero, BPF_NOEXIST);
    return bpf_map_lookup_elem(map, key);
}

/* The same where a full map is a loss. */
INLINE void *entry_of(void *map, const void *key)
{
    void *entry = find_or_add(map, key);
    if (!entry)
        count_loss(LOSS_NO_ROOM);
    return entry;
}

INLINE struct amounts *spill_of(int kind, __u32 device, bool followed)
{
    return entry_of(&spills, &(struct spill_key){device, kind, followed});
}

/* False if there is no room for it. */
INLINE bool add_part(struct path_parts *path, const char *name)
{
    __u64 at = path->length;
    KEEP_CHECK(at);
    if (at >= PART_BYTES)
        return false;
    const long size = bpf_probe_read_kernel_str(path->bytes + at, PART_BYTES, name);
    if (size > 0)
        path->length = at + size;
    return size > 0;
}

/* As a number, with which the verifier allows any arithmetic. It takes the difference of two
 * pointers for one, which costs a tenth of a copy; Linux 5.10 has no pointer to take. */
INLINE __u64 address_of(const void *pointer)
{
    __u64 address = 0;
    if (!bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_get_current_task_btf)) {
        bpf_probe_read_kernel(&address, sizeof address, &pointer);
        return address;
    }
    address = (__u64)pointer - (__u64)bpf_get_current_task_btf();
    KEEP_CHECK(address);
    return address + bpf_get_current_task();
}

INLINE struct task_notes *notes_of(struct task_struct *task)
{
    return bpf_task_storage_get(&tasks, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

INLINE bool is_followed(struct task_struct *task)
{
    const struct task_notes *notes =
        settings.follows ? bpf_task_storage_get(&tasks, task, 0, 0) : 0;
    return notes && notes->followed;
}

INLINE __u32 device_of_hidden(const struct gendisk *disk)
{
    if (bpf_core_field_exists(disk->diskseq))
        return disk->diskseq & ((1U << KERNEL_MINOR_BITS) - 1);
    struct disk_name name = {{0}}; /* NVMe leaves rubbish behind the terminator */
    bpf_core_read_str(&name, sizeof name, &disk->disk_name);
    return number_of_name(&name);
}

INLINE __u32 device_of(const struct block_device *device)
{
    const __u32 number = device->bd_dev;
    return number ? number : device_of_hidden(device->bd_disk);
}

INLINE __u32 device_of_disk(const struct gendisk *disk)
{
    if (!bpf_core_type_exists(struct hd_struct))
        return device_of(disk->part0);
    const __u32 number = ((const struct gendisk___old *)disk)->part0.__dev.devt;
    return number ? number : device_of_hidden(disk);
}

INLINE const struct gendisk *disk_of_bio(const struct bio *bio)
{
    if (bpf_core_field_exists(bio->bi_bdev))
        return bio->bi_bdev->bd_disk;
    return ((const struct bio___old *)bio)->bi_disk;
}

/* An old kernel has forgotten the partition by now. */
INLINE __u32 device_of_bio(const struct bio *bio)
{
    if (bpf_core_field_exists(bio->bi_bdev))
        return device_of(bio->bi_bdev);
    return device_of_disk(disk_of_bio(bio));
}

INLINE bool has_queue(const struct bio *bio)
{
    return disk_of_bio(bio)->queue->mq_ops != 0;
}

/* Of btrfs, NFS, FUSE and others that have no device's number. */
INLINE bool is_anonymous(__u32 number)
{
    return number >> KERNEL_MINOR_BITS == 0;
}

/* The device that it is, or its filesystem's number. */
INLINE __u32 device_of_inode(const struct inode *inode)
{
    if ((BPF_CORE_READ(inode, i_mode) & MODE_TYPE) == MODE_BLOCK)
        return BPF_CORE_READ(inode, i_rdev);
    return BPF_CORE_READ(inode, i_sb, s_dev);
}

static __noinline __u32 number_in_namespace(const struct pid *pid)
{
    const unsigned int level = BPF_CORE_READ(pid, level);
    const struct upid *numbers = pid->numbers;
    for (unsigned int i = 1; i < 8 && i <= level; i++) {
        struct upid number;
        bpf_probe_read_kernel(&number, sizeof number, numbers + i);
        const struct pid_namespace *space = *(void **)((char *)&number + sizeof(void *));
        if (BPF_CORE_READ(space, ns.inum) == settings.pid_namespace)
            return *(__u32 *)&number;
    }
    return 0;
}

/* As dmon's /proc numbers it; 0 for a process outside dmon's namespace. */
INLINE __u32 pid_of(const struct task_struct *task)
{
    if (settings.pid_namespace == 0)
        return task->tgid;
    return number_in_namespace(BPF_CORE_READ(task, group_leader, thread_pid));
}

INLINE __u32 tid_of(const struct task_struct *task)
{
    if (settings.pid_namespace == 0)
        return task->pid;
    return number_in_namespace(BPF_CORE_READ(task, thread_pid));
}

/* Before Linux 5.16 what is now a folio was a page. */
INLINE const struct address_space *mapping_of_folio(const struct folio *folio)
{
    if (bpf_core_type_exists(struct folio))
        return BPF_CORE_READ(folio, mapping);
    return BPF_CORE_READ((const struct page *)folio, mapping);
}

INLINE __u64 index_of_folio(const struct folio *folio)
{
    if (bpf_core_type_exists(struct folio))
        return BPF_CORE_READ(folio, index);
    return BPF_CORE_READ((const struct page *)folio, index);
}

INLINE __u64 folio_bytes(const struct folio *folio)
{
    if (!bpf_core_type_exists(struct folio))
        return 1ULL << settings.page_shift;
    __u64 flags = 0;
    bpf_probe_read_kernel(&flags, sizeof flags, folio);
    if ((flags >> bpf_core_enum_value(enum pageflags, PG_head) & 1) == 0)
        return 1ULL << settings.page_shift;
    const struct page *second =
        (const void *)((const char *)folio + bpf_core_type_size(struct page));
    __u64 order = 0;
    if (bpf_core_field_exists(folio->_folio_order))
        order = BPF_CORE_READ(folio, _folio_order);
    else if (bpf_core_field_exists(folio->_flags_1))
        order = BPF_CORE_READ(folio, _flags_1) & 0xff;
    else
        order = BPF_CORE_READ(second, compound_order); /* Linux 5.16 to 6.0 */
    return 1ULL << (settings.page_shift + order);
}

/* What a bio shares with its pieces and its clones. A discard has no pages. */
INLINE __u64 vector_of(const struct bio *bio)
{
    const __u64 vector = address_of(bio->bi_io_vec);
    return vector ? vector : address_of(bio);
}

/* The head of a bio's first page. */
INLINE const struct page *first_page(const struct bio *bio)
{
    __u64 page = (__u64)BPF_CORE_READ(bio, bi_io_vec, bv_page);
    __u64 link = 0;
    /* The second word of a tail page has its lowest bit set, and leads to the head: as its address,
     * or in newer kernels as a mask. */
    bpf_probe_read_kernel(&link, sizeof link, (const __u64 *)page + 1);
    if (link & 1)
        page = link >> 32 == 0xffffffff ? page & link : link - 1;
    return (const struct page *)page;
}

/* NULL for the kernel's own pages, and with a low bit set for anonymous memory. */
INLINE const struct address_space *first_mapping(const struct bio *bio)
{
    if (bio->bi_iter.bi_size == 0)
        return 0;
    const struct page *page = first_page(bio);
    return BPF_CORE_READ(page, mapping);
}

/* The inode in whose cache a bio's first page lies, or NULL, as for direct I/O. */
INLINE const struct inode *cache_owner(const struct bio *bio)
{
    const struct address_space *mapping = first_mapping(bio);
    if (!mapping || ((__u64)mapping & 3))
        return 0;
    const struct inode *inode = BPF_CORE_READ(mapping, host);
    const unsigned long magic = BPF_CORE_READ(inode, i_sb, s_magic);
    const bool genuine = inode && BPF_CORE_READ(inode, i_mapping) == mapping;
    return genuine && magic != TMPFS_MAGIC && magic != HUGETLBFS_MAGIC ? inode : 0;
}

/* btrfs keeps its trees in the cache of a regular inode, number 1. */
INLINE bool holds_file_data(const struct inode *inode)
{
    if ((BPF_CORE_READ(inode, i_mode) & MODE_TYPE) != MODE_REGULAR)
        return false;
    return BPF_CORE_READ(inode, i_ino) != 1 ||
           BPF_CORE_READ(inode, i_sb, s_magic) != BTRFS_SUPER_MAGIC;
}
