/* What is asked of the page cache, what it fetches, and how long it holds writers. */
#pragma once

#include "collect/trace/calls.bpf.h"
#include "collect/trace/files.bpf.h"
#include "collect/trace/reuse.bpf.h"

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
    if (position >= size || count == 0 || (inode->i_mode & MODE_TYPE) != MODE_REGULAR)
        return;
    const __u64 bytes = count < size - position ? count : size - position;
    const __u32 filesystem = inode->i_sb->s_dev;
    const __u64 hash = file_hash(inode->i_ino, inode->i_generation);
    const struct use_key key = {id_of_file(hash, address_of(inode)), pid_of(task), filesystem};
    /* This is the hottest path of all, so the reader is looked at only for a new entry. */
    const bool followed = is_followed(task);
    struct use *use = bpf_map_lookup_elem(&cache_uses, &(__u64){hash_of_key(&key, followed)});
    if (use && use->file.filesystem != 0) {
        ADD(&use->amounts, asked, bytes);
    } else {
        const struct actor actor = actor_of(task);
        use = named_use_of(&cache_uses, &key, inode, &actor);
        ADD(amounts_of_use(use, filesystem, &actor), asked, bytes);
    }
    if (settings.follows && !followed)
        return;
    __u64 unknown_page = 0;
    sample_read(hash + filesystem * 0xd6e8feb86659fd93ULL, position >> settings.page_shift,
                (position + bytes - 1) >> settings.page_shift,
                use ? &use->next_page : &unknown_page);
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

INLINE void add_delivered(const struct file *file, __u64 end, long bytes)
{
    struct task_struct *task = bpf_get_current_task_btf();
    const struct inode *inode = file->f_mapping->host;
    if (bytes <= 0 || (task->flags & TASK_KERNEL_THREAD))
        return;
    if (may_be_reading(task, call_of(task).number))
        add_asked(task, inode, end - bytes, bytes);
}

/* The stand-ins for kernels without that tracepoint. They count what is returned, since io_uring
 * asks for the same bytes again at each retry. The result includes what was read before the call.
 */
SEC("fexit/filemap_read")
int returned_read(const __u64 *arguments)
{
    const struct kiocb *request = (void *)arguments[0];
    add_delivered(request->ki_filp, request->ki_pos, (long)arguments[3] - (long)arguments[2]);
    return 0;
}

/* From Linux 6.5, sendfile and splice go this way. */
SEC("fexit/filemap_splice_read")
int returned_splice(const __u64 *arguments)
{
    __u64 end = 0;
    bpf_probe_read_kernel(&end, sizeof end, (void *)arguments[1]);
    add_delivered((void *)arguments[0], end, (long)arguments[5]);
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

/* A scan of a mapped file goes on where its last fetch ended. The kernel's own count of major
 * faults cannot tell that: it includes each wait for a page that is on its way. */
INLINE bool is_new_place(struct task_struct *task, __u64 place, __u64 bytes)
{
    struct task_notes *notes = notes_of(task);
    if (!notes)
        return false;
    const bool is_new = notes->fault_end != place;
    notes->fault_end = place + bytes;
    return is_new;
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
    if (!is_reading(call)) {
        ADD_FLOW(task, filesystem, faulted_bytes, bytes);
        if (call < 0 && is_new_place(task, (__u64)inode + start, bytes) && start > 0)
            ADD_FLOW(task, filesystem, faults, 1);
        return 0;
    }
    const struct actor actor = actor_of(task);
    const struct use_key key = {id_of_inode(inode), actor.pid, filesystem};
    ADD(amounts_of_file(&cache_uses, &key, inode, &actor), fetched, bytes);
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
        KEEP_CHECK(jiffies);
    } else if (settings.pause_argument == 6) {
        jiffies = (long)arguments[6];
    }
    add_pause(jiffies);
    return 0;
}
