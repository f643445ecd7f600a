/* The tracing programs. Each one's name begins with that of its group, and each group is loaded on
 * its own, so that a kernel that lacks one hook loses only its figures. */
#include <asm/unistd.h>
#include <linux/bpf.h>
#include <linux/magic.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "collect/trace/kernel.bpf.h"
#include "collect/trace/shared.h"

/* tp_btf programs need a licence that is compatible with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

const volatile struct trace_settings settings;

#define MAP(name, kind, key_type, value_type, most, flags) \
    struct { \
        __uint(type, kind); \
        __type(key, key_type); \
        __type(value, value_type); \
        __uint(max_entries, most); \
        __uint(map_flags, flags); \
    } name SEC(".maps")

MAP(in_flight, BPF_MAP_TYPE_HASH, __u64, struct in_flight, MOST_IN_FLIGHT, 0);
MAP(histograms, BPF_MAP_TYPE_HASH, struct histogram_key, struct traced_histogram, MOST_HISTOGRAMS,
    0);
MAP(flows, BPF_MAP_TYPE_PERCPU_HASH, __u32, struct flows, MOST_FLOWS, 0);
MAP(users, BPF_MAP_TYPE_HASH, struct user_key, struct user_bytes, MOST_USERS, 0);
MAP(tasks, BPF_MAP_TYPE_TASK_STORAGE, int, struct task_notes, 0, BPF_F_NO_PREALLOC);
MAP(own_bios, BPF_MAP_TYPE_LRU_HASH, __u64, __u8, 4096, 0);
MAP(lost, BPF_MAP_TYPE_ARRAY, __u32, __u64, 1, 0);
/* Never written: the value that new entries start from, which is too large for the stack. */
MAP(zeros, BPF_MAP_TYPE_ARRAY, __u32, struct traced_histogram, 1, 0);

#define INLINE static __always_inline

INLINE void count_loss(void)
{
    __u64 *count = bpf_map_lookup_elem(&lost, &(__u32){0});
    if (count)
        __sync_fetch_and_add(count, 1);
}

INLINE void *entry_of(void *map, const void *key)
{
    void *entry = bpf_map_lookup_elem(map, key);
    if (entry)
        return entry;
    const void *zero = bpf_map_lookup_elem(&zeros, &(__u32){0});
    if (zero)
        bpf_map_update_elem(map, key, zero, BPF_NOEXIST);
    entry = bpf_map_lookup_elem(map, key);
    if (!entry)
        count_loss();
    return entry;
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

INLINE __u32 device_of(const struct block_device *device)
{
    const __u32 number = device->bd_dev;
    return number ? number : device->bd_disk->diskseq & ((1U << KERNEL_MINOR_BITS) - 1);
}

/* Latency. */

INLINE int op_of(unsigned int flags, unsigned int bytes)
{
    const unsigned int op = flags & REQ_OP_MASK;
    if (op == REQ_FLUSH || (op == REQ_WRITE && bytes == 0))
        return TRACE_FLUSH;
    if (op == REQ_READ || op == REQ_DISCARD)
        return op == REQ_READ ? TRACE_READ : TRACE_DISCARD;
    return op == REQ_WRITE || op == REQ_WRITE_ZEROES ? TRACE_WRITE : -1;
}

INLINE void begin(__u64 key, const struct in_flight *request)
{
    if (bpf_map_update_elem(&in_flight, &key, request, BPF_ANY) != 0)
        count_loss();
}

INLINE void add_time(__u32 device, __u32 op, __u64 ns)
{
    struct traced_histogram *histogram = entry_of(&histograms, &(struct histogram_key){device, op});
    __u64 bucket = bucket_of(ns);
    asm volatile("" : "+r"(bucket)); /* keeps the check below, which the verifier must see */
    if (histogram && bucket < BUCKETS) {
        __sync_fetch_and_add(&histogram->buckets[bucket], 1);
        __sync_fetch_and_add(&histogram->sum_ns, ns);
    }
}

INLINE void end(__u64 key)
{
    const struct in_flight *found = bpf_map_lookup_elem(&in_flight, &key);
    if (!found)
        return;
    const struct in_flight request = *found;
    const __u64 now_ns = bpf_ktime_get_ns();
    const __u64 ns = now_ns > request.start_ns ? now_ns - request.start_ns : 0;
    bpf_map_delete_elem(&in_flight, &key);
    add_time(request.device, request.op, ns);
    if (settings.follows && request.own)
        add_time(OWN_DEVICE, request.op, ns);
}

/* In each group the program that ends comes first, so that it is attached first. */
SEC("tp_btf/block_rq_complete")
int requests_end(const __u64 *arguments)
{
    const struct request *request = (void *)arguments[0];
    if ((unsigned int)arguments[2] >= request->__data_len) /* else only a part is done */
        end(arguments[0]);
    return 0;
}

SEC("tp_btf/block_rq_issue")
int requests_begin(const __u64 *arguments)
{
    const struct request *request = (void *)arguments[0];
    const struct gendisk *disk = request->q->disk;
    const int op = op_of(request->cmd_flags, request->__data_len);
    if (!disk || op < 0)
        return 0;
    /* From when it was queued, as in diskstats and as its program sees it. */
    struct in_flight entry = {request->start_time_ns, 0, op, 0};
    if (entry.start_ns == 0)
        entry.start_ns = bpf_ktime_get_ns();
    const struct block_device *partition = request->part;
    entry.device = partition && op != TRACE_FLUSH ? device_of(partition) : device_of(disk->part0);
    if (settings.follows) {
        const __u64 bio = (__u64)BPF_CORE_READ(request, bio);
        entry.own = bpf_map_delete_elem(&own_bios, &bio) == 0;
    }
    begin(arguments[0], &entry);
    return 0;
}

/* dm and md have no requests, only bios. */
SEC("tp_btf/block_bio_complete")
int bios_end(const __u64 *arguments)
{
    end(arguments[1]);
    return 0;
}

SEC("tp_btf/block_bio_queue")
int bios_begin(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    if (bio->bi_bdev->bd_disk->queue->mq_ops)
        return 0;
    const int op = op_of(bio->bi_opf, bio->bi_iter.bi_size);
    if (op >= 0)
        begin(arguments[0],
              &(struct in_flight){bpf_ktime_get_ns(), device_of(bio->bi_bdev), op, 0});
    return 0;
}

/* The cache. */

struct call {
    long number; /* negative outside a system call */
    __u64 count, position;
};

INLINE struct call call_of(struct task_struct *task)
{
    const struct pt_regs *registers = (void *)bpf_task_pt_regs(task);
    if (task->flags & TASK_IO_WORKER) /* its registers are a copy of its creator's */
        return (struct call){__NR_io_uring_enter, 0, 0};
#if defined(__TARGET_ARCH_x86)
    return (struct call){(long)registers->orig_ax, registers->dx, registers->r10};
#else
    return (struct call){registers->syscallno, registers->regs[2], registers->regs[3]};
#endif
}

INLINE bool is_reading(long call)
{
    return call == __NR_read || call == __NR_pread64 || call == __NR_readv || call == __NR_preadv ||
           call == __NR_preadv2 || call == __NR_sendfile || call == __NR_splice ||
           call == __NR_copy_file_range || call == __NR_io_uring_enter || call == __NR_io_submit;
}

INLINE bool is_writing(long call)
{
    return call == __NR_write || call == __NR_pwrite64 || call == __NR_writev ||
           call == __NR_pwritev || call == __NR_pwritev2 || call == __NR_ftruncate ||
           call == __NR_fallocate;
}

INLINE void add_flow(struct task_struct *task, __u32 device, __u64 offset, __u64 amount)
{
    char *entry = entry_of(&flows, &device);
    if (entry)
        *(__u64 *)(entry + offset) += amount;
    entry = is_followed(task) ? entry_of(&flows, &(__u32){OWN_DEVICE}) : 0;
    if (entry)
        *(__u64 *)(entry + offset) += amount;
}

#define ADD_FLOW(task, device, field, amount) \
    add_flow(task, device, __builtin_offsetof(struct flows, field), amount)

INLINE void add_asked(struct task_struct *task, const struct inode *inode, __u64 position,
                      __u64 count)
{
    const __u64 size = inode->i_size;
    if (position < size && (inode->i_mode & MODE_TYPE) == MODE_REGULAR)
        ADD_FLOW(task, inode->i_sb->s_dev, asked_bytes,
                 count < size - position ? count : size - position);
}

/* The event fires again for the rest of a long read, from further on and with the same end. */
INLINE bool is_repeat(struct task_struct *task, __u64 mapping, __u64 index, __u64 last)
{
    struct task_notes *notes = notes_of(task);
    if (!notes) {
        count_loss();
        return true;
    }
    const bool repeat = notes->mapping == mapping && notes->last == last && index > notes->index;
    notes->mapping = mapping;
    notes->index = index;
    notes->last = last;
    return repeat;
}

/* It counts whole pages and can skip a cold read's first batch, so the length is the system call's.
 */
SEC("tp_btf/mm_filemap_get_pages")
int asked_pages(const __u64 *arguments)
{
    const struct address_space *mapping = (void *)arguments[0];
    const __u64 index = arguments[1];
    const __u64 last = arguments[2];
    const __u32 shift = settings.page_shift;
    struct task_struct *task = bpf_get_current_task_btf();
    if (task->flags & TASK_KERNEL_THREAD)
        return 0;
    struct call call = call_of(task);
    const bool in_one_page = call.number == __NR_pread64 && call.position >> shift == last;
    if (!in_one_page && (!is_reading(call.number) || is_repeat(task, arguments[0], index, last)))
        return 0;
    if (call.number == __NR_read) {
        const __u64 pages = (call.count + (1ULL << shift) - 1) >> shift;
        const __u64 first = pages <= last ? last + 1 - pages : 0;
        call.position = (first < index ? first : index) << shift;
    } else if (call.number != __NR_pread64) {
        call.position = index << shift;
        call.count = (last + 1 - index) << shift;
    }
    add_asked(task, mapping->host, call.position, call.count);
    return 0;
}

/* The stand-in for kernels without that tracepoint. */
SEC("fentry/filemap_read")
int entered_read(const __u64 *arguments)
{
    const struct kiocb *request = (void *)arguments[0];
    const struct iov_iter *destination = (void *)arguments[1];
    struct task_struct *task = bpf_get_current_task_btf();
    if (!(task->flags & TASK_KERNEL_THREAD) && is_reading(call_of(task).number))
        add_asked(task, request->ki_filp->f_mapping->host, request->ki_pos, destination->count);
    return 0;
}

/* The inode in whose cache a bio's first page lies, or NULL, as for direct I/O. */
INLINE const struct inode *cache_owner(const struct bio *bio)
{
    __u64 page = (__u64)BPF_CORE_READ(bio, bi_io_vec, bv_page);
    __u64 link = 0;
    /* The second word of a tail page has its lowest bit set, and leads to the head: as its address,
     * or in newer kernels as a mask. */
    bpf_probe_read_kernel(&link, sizeof link, (const __u64 *)page + 1);
    if (link & 1)
        page = link >> 32 == 0xffffffff ? page & link : link - 1;
    const struct address_space *mapping = BPF_CORE_READ((const struct page *)page, mapping);
    if (!mapping || ((__u64)mapping & 3)) /* anonymous memory */
        return 0;
    const struct inode *inode = BPF_CORE_READ(mapping, host);
    const unsigned long magic = BPF_CORE_READ(inode, i_sb, s_magic);
    const bool genuine = inode && BPF_CORE_READ(inode, i_mapping) == mapping;
    return genuine && magic != TMPFS_MAGIC && magic != HUGETLBFS_MAGIC ? inode : 0;
}

/* btrfs keeps its trees in the cache of a regular inode, number 1. */
INLINE bool holds_file_data(const struct inode *inode)
{
    return (BPF_CORE_READ(inode, i_mode) & MODE_TYPE) == MODE_REGULAR &&
           BPF_CORE_READ(inode, i_ino) != 1;
}

SEC("tp_btf/block_bio_queue")
int fetched_bio(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    struct task_struct *task = bpf_get_current_task_btf();
    if ((bio->bi_opf & REQ_OP_MASK) != REQ_READ || (task->flags & TASK_KERNEL_THREAD))
        return 0;
    const struct inode *inode = cache_owner(bio);
    if (!inode || !holds_file_data(inode))
        return 0;
    const __u32 device = device_of(bio->bi_bdev);
    const __u32 filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
    /* A stack sees the bio at each level; btrfs alone has no device number to tell the top by. */
    if (filesystem >> KERNEL_MINOR_BITS != 0 && filesystem != device)
        return 0;
    const long call = call_of(task).number;
    if (is_reading(call))
        ADD_FLOW(task, device, fetched_bytes, bio->bi_iter.bi_size);
    else if (!is_writing(call))
        ADD_FLOW(task, device, faulted_bytes, bio->bi_iter.bi_size);
    return 0;
}

/* Who. */

/* As dmon's /proc numbers it; 0 for a process outside dmon's namespace. */
INLINE __u32 pid_of(const struct task_struct *task)
{
    if (settings.pid_namespace == 0)
        return task->tgid;
    const struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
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

INLINE void charge(const struct task_struct *task, __u32 device, bool reading, __u64 bytes)
{
    struct user_bytes *user = entry_of(&users, &(struct user_key){pid_of(task), device});
    if (!user)
        return;
    __sync_fetch_and_add(reading ? &user->read : &user->written, bytes);
    /* Each time, since exec changes it. */
    __builtin_memcpy(user->name, task->group_leader->comm, sizeof user->name);
}

SEC("tp_btf/block_bio_queue")
int users_bio(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    struct task_struct *task = bpf_get_current_task_btf();
    const unsigned int op = bio->bi_opf & REQ_OP_MASK;
    const unsigned int bytes = bio->bi_iter.bi_size;
    if (is_followed(task))
        bpf_map_update_elem(&own_bios, &(__u64){arguments[0]}, &(__u8){1}, BPF_ANY);
    /* Writeback of the cache was charged to whoever made it dirty. */
    if (bytes > 0 && (op == REQ_READ || (op == REQ_WRITE && !cache_owner(bio))))
        charge(task, device_of(bio->bi_bdev), op == REQ_READ, bytes);
    return 0;
}

INLINE __u64 folio_bytes(const struct folio *folio)
{
    __u64 flags = 0;
    bpf_probe_read_kernel(&flags, sizeof flags, folio);
    __u64 order = 0;
    if (flags >> bpf_core_enum_value(enum pageflags, PG_head) & 1)
        order = bpf_core_field_exists(folio->_folio_order) ? BPF_CORE_READ(folio, _folio_order)
                                                           : BPF_CORE_READ(folio, _flags_1) & 0xff;
    return 1ULL << (settings.page_shift + order);
}

SEC("tp_btf/writeback_dirty_folio")
int users_dirty(const __u64 *arguments)
{
    const struct address_space *mapping = (void *)arguments[1];
    const struct inode *inode = mapping ? BPF_CORE_READ(mapping, host) : 0;
    struct task_struct *task = bpf_get_current_task_btf();
    if (!inode)
        return 0;
    const bool is_device = (BPF_CORE_READ(inode, i_mode) & MODE_TYPE) == MODE_BLOCK;
    const __u32 device =
        is_device ? BPF_CORE_READ(inode, i_rdev) : BPF_CORE_READ(inode, i_sb, s_dev);
    struct task_notes *notes = notes_of(task);
    if (notes)
        notes->dirtied_device = device;
    charge(task, device, false, folio_bytes((const void *)arguments[0]));
    return 0;
}

/* The event names no device, but a writer is paused for the one that it has just written to. */
INLINE void add_pause(long jiffies)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct task_notes *notes = bpf_task_storage_get(&tasks, task, 0, 0);
    if (notes && notes->dirtied_device && jiffies > 0)
        ADD_FLOW(task, notes->dirtied_device, paused_jiffies, jiffies);
}

SEC("tp_btf/balance_dirty_pages")
int pauses_writer(const __u64 *arguments)
{
    /* Linux 6.15 folded five arguments into one. The verifier drops the branch that does not apply.
     */
    long jiffies = 0;
    if (settings.pause_argument == 10) {
        jiffies = (long)arguments[10];
        asm volatile("" : "+r"(jiffies));
    } else if (settings.pause_argument == 6) {
        jiffies = (long)arguments[6];
    }
    add_pause(jiffies);
    return 0;
}

SEC("tp_btf/sched_process_fork")
int children_fork(const __u64 *arguments)
{
    struct task_notes *notes =
        is_followed((void *)arguments[0]) ? notes_of((void *)arguments[1]) : 0;
    if (notes)
        notes->followed = 1;
    return 0;
}
