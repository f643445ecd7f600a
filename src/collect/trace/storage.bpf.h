/* Charges each bio to its device, its process and its file, and each dirtied folio likewise. */
#pragma once

#include "collect/trace/files.bpf.h"
#include "collect/trace/own.bpf.h"
#include "collect/trace/purpose.bpf.h"

MAP(patterns, BPF_MAP_TYPE_HASH, __u32, struct pattern, MOST_FLOWS, 0);

/* Who made most of a file's dirty data, by a running vote in bytes. */
struct dirtier {
    __s64 lead_bytes;
    struct actor actor;
};
MAP(dirtiers, BPF_MAP_TYPE_LRU_HASH, __u64, struct dirtier, MOST_DIRTIERS, 0);

INLINE __u64 *end_slot(struct pattern *pattern, __u64 sector)
{
    return &pattern->ends[sector * GOLDEN_STEP >> (64 - STREAM_BITS)];
}

INLINE void count_pattern(const struct bio *bio, __u32 device, enum purpose kind)
{
    struct pattern *pattern = entry_of(&patterns, &device);
    const __u64 sector = bio->bi_iter.bi_sector;
    const __u64 bytes = bio->bi_iter.bi_size;
    const __u64 end = sector + (bytes >> 9);
    if (!pattern)
        return;
    /* Only their ratios are used, which a count lost between two CPUs does not move. */
    const __u64 further_mib = (bytes - 1) >> 20; /* one bio can hold a whole large file */
    pattern->bios += 1 + further_mib;
    pattern->sequential_bios += further_mib;
    pattern->bytes += bytes;
    if (kind == PURPOSE_METADATA || kind == PURPOSE_JOURNAL)
        pattern->metadata_bytes += bytes;
    if (sector != 0 && *end_slot(pattern, sector) == sector) {
        pattern->sequential_bios++;
        *end_slot(pattern, sector) = 0;
    }
    *end_slot(pattern, end) = end;
}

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
        *dirtier = (struct dirtier){bytes, *actor};
}

/* Whoever syncs one file causes its writes. The kernel's threads and a sync of everything only
 * carry out those of its dirtier. True if `actor` has become that. */
INLINE bool pass_to_dirtier(struct actor *actor, __u64 file, __s64 bytes)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct dirtier *dirtier = bpf_map_lookup_elem(&dirtiers, &file);
    if (!dirtier)
        return false;
    dirtier->lead_bytes = dirtier->lead_bytes > bytes ? dirtier->lead_bytes - bytes : 0;
    const long call = call_of(task).number;
    if (!(task->flags & TASK_KERNEL_THREAD) && call != __NR_sync && call != __NR_syncfs)
        return false;
    *actor = dirtier->actor;
    return true;
}

SEC("tp_btf/block_bio_queue")
int users_bio(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    struct task_struct *task = bpf_get_current_task_btf();
    const unsigned int op = bio->bi_opf & REQ_OP_MASK;
    const __u64 bytes = bio->bi_iter.bi_size;
    if (bytes == 0 || (op != REQ_READ && op != REQ_WRITE && op != REQ_WRITE_ZEROES))
        return 0;
    const __u32 device = device_of(bio->bi_bdev);
    const struct bio_purpose purpose = purpose_of(bio, task, device);
    count_pattern(bio, device, purpose.kind);
    if (task->bio_list) /* a driver passes on what was counted above it */
        return 0;

    struct actor actor = actor_of(task);
    const __u64 id = purpose.inode ? id_of_inode(purpose.inode) : 0;
    const bool writes_back = op != REQ_READ && purpose.delayed && purpose.inode;
    const bool passed = writes_back && pass_to_dirtier(&actor, id, (__s64)bytes);
    struct amounts *user =
        passed ? amounts_of_user(&actor, device) : amounts_of_current(&actor, device);
    if (op == REQ_READ)
        ADD(user, read, bytes);
    else if (writes_back)
        ADD(user, written_back, bytes);
    else if (!purpose.delayed) /* or it was charged when it was made dirty */
        ADD(user, written, bytes);
    note_owner(bio, &actor, device);

    /* Such as the journal's commit of the command's changes. bios_begin has run by now. */
    if (settings.follows && !passed && (task->flags & TASK_KERNEL_THREAD))
        actor.followed = mark_of(MARK_VECTOR, vector_of(bio)) != 0;
    const bool is_file = purpose.kind == PURPOSE_FILE;
    const struct use_key key = {is_file ? id : purpose.kind, actor.pid, device};
    struct amounts *file =
        amounts_of_file(&storage_uses, &key, is_file ? purpose.inode : 0, &actor);
    if (op == REQ_READ)
        ADD(file, read, bytes);
    else
        ADD(file, written, bytes);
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
    const __u64 bytes = folio_bytes((const void *)arguments[0]);
    const struct actor actor = actor_of(task);
    const struct use_key key = {id_of_inode(inode), actor.pid, device};
    struct task_notes *notes = notes_of(task);
    if (notes)
        notes->dirtied_device = device;
    ADD(amounts_of_current(&actor, device), dirtied, bytes);
    note_dirtier(key.file, &actor, (__s64)bytes);
    if (holds_file_data(inode))
        ADD(amounts_of_file(&cache_uses, &key, inode, &actor), dirtied, bytes);
    return 0;
}
