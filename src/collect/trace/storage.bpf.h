/* Charges each bio to its device, its process and its file, and each dirtied folio likewise. */
#pragma once

#include "collect/trace/dirtiers.bpf.h"
#include "collect/trace/files.bpf.h"
#include "collect/trace/own.bpf.h"
#include "collect/trace/owners.bpf.h"
#include "collect/trace/purpose.bpf.h"

MAP(patterns, BPF_MAP_TYPE_HASH, __u32, struct pattern, MOST_FLOWS, 0);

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

/* What the submitter's own state says. A kernel's thread owns only what is no filesystem's, and a
 * pool's worker nothing. */
INLINE struct owner first_owner(struct task_struct *task, __u32 device)
{
    struct owner owner = {.origin = device, .work = WORK_OWN, .known = true, actor_of(task)};
    if (task->flags & TASK_KERNEL_THREAD) {
        owner.known = !(task->flags & TASK_POOL_WORKER);
        owner.work = owner.known ? WORK_KERNEL : WORK_UNKNOWN;
    }
    return owner;
}

INLINE void disown(struct owner *owner, enum work work)
{
    owner->work = work;
    owner->known = false;
}

/* A flush, a discard or a write of zeros without pages. A discard is its submitter's only if that
 * asked for it, as fstrim does: a commit sends those of everyone's deleted files. */
INLINE void own_empty_bio(const struct bio *bio, struct task_struct *task, struct owner *owner)
{
    const long call = task->flags & TASK_KERNEL_THREAD ? -1 : call_of(task).number;
    if ((bio->bi_opf & REQ_OP_MASK) == REQ_DISCARD) {
        owner->work = WORK_DISCARD;
        owner->known = call == __NR_ioctl || call == __NR_fallocate;
    } else if (is_journal_thread(task)) {
        disown(owner, WORK_JOURNAL);
    }
}

/* The journal and the metadata are written by whoever needs room in them. */
INLINE void own_by_purpose(const struct bio *bio, const struct bio_purpose *purpose,
                           const struct task_struct *task, struct owner *owner)
{
    const bool reads = (bio->bi_opf & REQ_OP_MASK) == REQ_READ;
    const bool is_process = !(task->flags & TASK_KERNEL_THREAD);
    if (purpose->kind == PURPOSE_JOURNAL) {
        disown(owner, WORK_JOURNAL);
    } else if (purpose->kind == PURPOSE_METADATA) {
        owner->work = WORK_METADATA;
        owner->known = reads && is_process;
    } else if (purpose->kind == PURPOSE_UNKNOWN && is_swap(bio)) {
        owner->work = WORK_SWAP;
        owner->known = reads && is_process;
    } else if (!is_process && is_journal_thread(task)) {
        disown(owner, purpose->kind == PURPOSE_FILE ? WORK_WRITEBACK : WORK_JOURNAL);
    }
}

SEC("tp_btf/block_bio_queue")
int users_bio(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[0];
    struct task_struct *task = bpf_get_current_task_btf();
    const unsigned int op = bio->bi_opf & REQ_OP_MASK;
    const __u64 bytes = bio->bi_iter.bi_size;
    const __u32 device = device_of(bio->bi_bdev);
    const bool is_passed_on = inherit_owner(bio, task, device);
    struct owner owner = first_owner(task, device);
    if (bytes == 0 || (op != REQ_READ && op != REQ_WRITE && op != REQ_WRITE_ZEROES)) {
        own_empty_bio(bio, task, &owner);
        if (!is_passed_on)
            note_owner(bio, &owner);
        return 0;
    }
    const struct bio_purpose purpose = purpose_of(bio, task, device);
    count_pattern(bio, device, purpose.kind);
    if (task->bio_list) /* a driver passes on what was counted above it */
        return 0;

    own_by_purpose(bio, &purpose, task, &owner);
    const __u64 id = purpose.inode ? id_of_inode(purpose.inode) : 0;
    const bool writes_back = op != REQ_READ && purpose.delayed && purpose.inode;
    const bool passed = writes_back && pass_to_dirtier(&owner, task, id, (__s64)bytes);
    if (!is_passed_on)
        note_owner(bio, &owner);
    struct actor *actor = &owner.actor;
    struct amounts *user =
        passed ? amounts_of_user(actor, device) : amounts_of_current(actor, device);
    if (op == REQ_READ)
        ADD(user, read, bytes);
    else if (writes_back)
        ADD(user, written_back, bytes);
    else if (!purpose.delayed) /* or it was charged when it was made dirty */
        ADD(user, written, bytes);

    /* Such as the journal's commit of the command's changes. bios_begin has run by now. */
    if (settings.follows && !passed && (task->flags & TASK_KERNEL_THREAD))
        actor->followed = mark_of(MARK_VECTOR, vector_of(bio)) != 0;
    const bool is_file = purpose.kind == PURPOSE_FILE;
    const struct use_key key = {is_file ? id : purpose.kind, actor->pid, device};
    struct amounts *file = amounts_of_file(&storage_uses, &key, is_file ? purpose.inode : 0, actor);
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
    struct amounts *user = amounts_of_current(&actor, device);
    ADD(user, dirtied, bytes);
    note_dirtier(key.file, &actor, (__s64)bytes);
    if (holds_file_data(inode))
        ADD(amounts_of_file(&cache_uses, &key, inode, &actor), dirtied, bytes);
    /* Metadata that no journal has: btrfs's trees, of which a sync makes everyone's dirty. */
    else if (!(task->flags & TASK_KERNEL_THREAD) && !is_syncing(call_of(task).number))
        ADD(user, changed, bytes);
    return 0;
}
