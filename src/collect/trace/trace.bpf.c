/* The tracing programs. Each one's name begins with that of its group, and each group is loaded on
 * its own, so that a kernel that lacks one hook loses only its figures. */
#include <asm/unistd.h>

#include "collect/trace/common.bpf.h"
#include "collect/trace/own.bpf.h"

/* tp_btf programs need a licence that is compatible with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";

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
    if (bpf_map_update_elem(&in_flight, &key, request, BPF_NOEXIST) == 0)
        return;
    /* A request that is issued again has the same start. */
    const struct in_flight *old = bpf_map_lookup_elem(&in_flight, &key);
    if (old && !old->is_bio && old->start_ns != request->start_ns)
        count_loss(LOSS_END_UNSEEN);
    if (bpf_map_update_elem(&in_flight, &key, request, BPF_ANY) != 0)
        count_loss(LOSS_NO_ROOM);
}

INLINE void forget(__u64 key)
{
    if (bpf_map_delete_elem(&in_flight, &key) == 0)
        count_loss(LOSS_END_UNSEEN);
}

INLINE void add_time(const struct in_flight *request, bool own, __u64 ns)
{
    struct traced_histogram *histogram =
        entry_of(&histograms, &(struct histogram_key){request->device, request->op, own});
    __u64 bucket = bucket_of(ns);
    asm volatile("" : "+r"(bucket)); /* keeps the check below, which the verifier must see */
    if (histogram && bucket < BUCKETS) {
        __sync_fetch_and_add(&histogram->buckets[bucket], 1);
        __sync_fetch_and_add(&histogram->sum_ns, ns);
    }
}

/* Some kernels skip a program now and then without counting that. The entry is then left to a later
 * request at its address, such as an empty flush, which ends without ever being issued. */
INLINE void end(__u64 key, __u64 start_ns_or_0)
{
    const struct in_flight *found = bpf_map_lookup_elem(&in_flight, &key);
    if (!found)
        return;
    if (start_ns_or_0 != 0 && start_ns_or_0 != found->start_ns) {
        forget(key);
        return;
    }
    const struct in_flight request = *found;
    const __u64 now_ns = bpf_ktime_get_ns();
    const __u64 ns = now_ns > request.start_ns ? now_ns - request.start_ns : 0;
    bpf_map_delete_elem(&in_flight, &key);
    add_time(&request, false, ns);
    if (settings.follows && request.own)
        add_time(&request, true, ns);
}

/* In each group the program that ends comes first, so that it is attached first. */
SEC("tp_btf/block_rq_complete")
int requests_end(const __u64 *arguments)
{
    const struct request *request = (void *)arguments[0];
    if ((unsigned int)arguments[2] >= request->__data_len) /* else only a part is done */
        end(arguments[0], request->start_time_ns);
    return 0;
}

/* It is attached to nothing: dmon runs it, with a request's address and start. 1 if that request
 * has ended unseen. One that is seen to end loses its entry before it is free, hence the order. */
SEC("raw_tp")
int requests_check(const __u64 *arguments)
{
    const __u64 key = arguments[0];
    const struct request *request = (void *)key;
    int references = 0;
    bpf_core_read(&references, sizeof references, &request->ref);
    const __u64 start_ns = BPF_CORE_READ(request, start_time_ns);
    if (references != 0 && (start_ns == 0 || start_ns == arguments[1]))
        return 0;
    const struct in_flight *entry = bpf_map_lookup_elem(&in_flight, &key);
    if (!entry || entry->start_ns != arguments[1])
        return 0;
    forget(key);
    return 1;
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
    struct in_flight entry = {.start_ns = request->start_time_ns, .op = op};
    if (entry.start_ns == 0)
        entry.start_ns = bpf_ktime_get_ns();
    const struct block_device *partition = request->part;
    entry.device = partition && op != TRACE_FLUSH ? device_of(partition) : device_of(disk->part0);
    entry.own = settings.follows && claim_request(request, op);
    begin(arguments[0], &entry);
    return 0;
}

/* dm and md have no requests, only bios. */
SEC("tp_btf/block_bio_complete")
int bios_end(const __u64 *arguments)
{
    end(arguments[1], 0);
    return 0;
}

SEC("tp_btf/block_bio_queue")
int bios_begin(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    const bool own = settings.follows && claim_bio(bio);
    if (has_queue(bio->bi_bdev))
        return 0;
    const int op = op_of(bio->bi_opf, bio->bi_iter.bi_size);
    if (op >= 0)
        begin(arguments[0], &(struct in_flight){bpf_ktime_get_ns(), device_of(bio->bi_bdev), op,
                                                own, .is_bio = true});
    return 0;
}

/* An NVMe multipath head passes on the bio itself, and hears of its end only if it comes first in a
 * request. From here on, that request stands for it. */
SEC("tp_btf/block_bio_remap")
int bios_hand_on(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    const __u64 key = arguments[0];
    struct in_flight *entry = has_queue(bio->bi_bdev) ? bpf_map_lookup_elem(&in_flight, &key) : 0;
    if (!entry)
        return 0;
    if (settings.follows && entry->own)
        expect_requests(bio);
    entry->own = false;
    entry->handed_on = true;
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

/* io_uring goes on with a read that had to wait whenever its task next leaves the kernel. */
INLINE bool may_be_reading(const struct task_struct *task, long call)
{
    return is_reading(call) || (bpf_core_field_exists(task->io_uring) && task->io_uring);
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
    if (entry && is_anonymous(device))
        ((struct flows *)entry)->user = pid_of(task);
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
        count_loss(LOSS_NO_ROOM);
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
    if (!in_one_page &&
        (!may_be_reading(task, call.number) || is_repeat(task, arguments[0], index, last)))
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

INLINE void add_delivered(const struct file *file, long bytes)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct inode *inode = file->f_mapping->host;
    if (bytes <= 0 || (task->flags & TASK_KERNEL_THREAD))
        return;
    if (may_be_reading(task, call_of(task).number) && (inode->i_mode & MODE_TYPE) == MODE_REGULAR)
        ADD_FLOW(task, inode->i_sb->s_dev, asked_bytes, bytes);
}

/* The stand-ins for kernels without that tracepoint. They count what is returned, since io_uring
 * asks for the same bytes again at each retry. The result includes what was read before the call.
 */
SEC("fexit/filemap_read")
int returned_read(const __u64 *arguments)
{
    const struct kiocb *request = (void *)arguments[0];
    add_delivered(request->ki_filp, (long)arguments[3] - (long)arguments[2]);
    return 0;
}

/* From Linux 6.5, sendfile and splice go this way. */
SEC("fexit/filemap_splice_read")
int returned_splice(const __u64 *arguments)
{
    add_delivered((void *)arguments[0], (long)arguments[5]);
    return 0;
}

/* A buffered write holds its inode's lock while it adds pages; a read at most shares it. This tells
 * the two files of a copy apart, and the requests of a ring. */
INLINE bool is_being_written(const struct inode *inode, const struct task_struct *task)
{
    if (!bpf_core_field_exists(inode->i_rwsem.owner))
        return false;
    const __u64 owner = BPF_CORE_READ(inode, i_rwsem.owner.counter);
    return (owner & 1) == 0 && (owner & ~7ULL) == (__u64)task;
}

/* Pages are counted as they join the cache, which happens in their reader. Their bios would not do:
 * a compressing filesystem reads into other pages, and io.max hands them to a worker. */
SEC("tp_btf/mm_filemap_add_to_page_cache")
int fetched_folio(const __u64 *arguments)
{
    const struct folio *folio = (void *)arguments[0];
    struct task_struct *task = bpf_get_current_task_btf();
    if (task->flags & TASK_KERNEL_THREAD)
        return 0;
    const long call = call_of(task).number;
    if (is_writing(call))
        return 0;
    const struct inode *inode = BPF_CORE_READ(mapping_of_folio(folio), host);
    if (!holds_file_data(inode) || is_being_written(inode, task))
        return 0;
    const __u64 size = BPF_CORE_READ(inode, i_size);
    const __u64 start = index_of_folio(folio) << settings.page_shift;
    __u64 bytes = folio_bytes(folio);
    if (start >= size)
        return 0;
    if (bytes > size - start)
        bytes = size - start;
    const __u32 filesystem = BPF_CORE_READ(inode, i_sb, s_dev);
    if (is_reading(call))
        ADD_FLOW(task, filesystem, fetched_bytes, bytes);
    else
        ADD_FLOW(task, filesystem, faulted_bytes, bytes);
    return 0;
}

/* Who. */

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
    /* Writeback of the cache was charged to whoever made it dirty. */
    if (bytes > 0 && (op == REQ_READ || (op == REQ_WRITE && !cache_owner(bio))))
        charge(task, device_of(bio->bi_bdev), op == REQ_READ, bytes);
    return 0;
}

SEC("tp_btf/writeback_dirty_folio")
int users_dirty(const __u64 *arguments)
{
    const struct address_space *mapping = (void *)arguments[1];
    const struct inode *inode = mapping ? BPF_CORE_READ(mapping, host) : 0;
    struct task_struct *task = bpf_get_current_task_btf();
    if (!inode)
        return 0;
    const __u32 device = device_of_inode(inode);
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
