/* Whose each bio in flight is, and what each owner's requests took. */
#pragma once

#include "collect/trace/users.bpf.h"

/* By a hash of the key. An array costs a third of what a hash map would, and a collision only
 * leaves one request without an owner. The keys are:
 * - a bio's vector of pages, which its pieces and its clones share at every level of a stack;
 * - a disk and an operation, for the latest flush or discard, whose request does not lead to a bio;
 * - a task, for the empty bios that a driver makes out of the task's own. */
enum { OWNER_BITS = 15 };
MAP(owners, BPF_MAP_TYPE_ARRAY, __u32, struct owner, 1 << OWNER_BITS, 0);
MAP(owned, BPF_MAP_TYPE_HASH, struct owned_key, struct owned, MOST_USERS, 0);
/* Apart, so that a device's rows still add up when the other has no room for more owners. */
MAP(unowned, BPF_MAP_TYPE_HASH, struct owned_key, struct owned, MOST_HISTOGRAMS, 0);

INLINE struct owner *owner_slot(__u64 key)
{
    return bpf_map_lookup_elem(&owners, &(__u32){key * GOLDEN_STEP >> (64 - OWNER_BITS)});
}

INLINE const struct owner *find_owner(__u64 key)
{
    const struct owner *owner = owner_slot(key);
    return owner && owner->key == key ? owner : 0;
}

/* `owner` may be NULL. */
INLINE void set_owner(__u64 key, const struct owner *owner)
{
    struct owner *slot = owner_slot(key);
    if (!slot)
        return;
    if (owner)
        *slot = *owner;
    slot->key = owner ? key : 0;
}

INLINE bool has_pages(unsigned int op, unsigned int bytes)
{
    return bytes > 0 && (op == REQ_READ || op == REQ_WRITE);
}

/* The page tells a vector from an earlier one at its address. */
INLINE __u64 key_of_bio(const struct bio *bio)
{
    return vector_of(bio) + address_of(bio->bi_io_vec->bv_page);
}

INLINE __u64 key_of_latest(const struct gendisk *disk, unsigned int op)
{
    return address_of(disk) + op;
}

/* A disk that cannot write through its cache follows such a write with a flush. */
INLINE void note_owner_on_disk(const struct bio *bio, const struct owner *owner)
{
    const unsigned int op = bio->bi_opf & REQ_OP_MASK;
    if (bio->bi_opf & (REQUEST_FLAG(__REQ_PREFLUSH) | REQUEST_FLAG(__REQ_FUA)))
        set_owner(key_of_latest(disk_of_bio(bio), REQ_FLUSH), owner);
    if (op == REQ_DISCARD || op == REQ_WRITE_ZEROES)
        set_owner(key_of_latest(disk_of_bio(bio), op), owner);
}

/* For a bio that enters a stack. */
INLINE void note_owner(const struct bio *bio, const struct owner *owner)
{
    const bool flushes = bio->bi_opf & (REQUEST_FLAG(__REQ_PREFLUSH) | REQUEST_FLAG(__REQ_FUA));
    set_owner(key_of_bio(bio), owner);
    if (!flushes && has_pages(bio->bi_opf & REQ_OP_MASK, bio->bi_iter.bi_size))
        return;
    set_owner(bpf_get_current_task(), owner);
    note_owner_on_disk(bio, owner);
}

/* True for a bio that a driver passes on from the device above, in its submitter or in a thread. */
INLINE bool inherit_owner(const struct bio *bio, const struct task_struct *task, __u32 device)
{
    const bool carries = has_pages(bio->bi_opf & REQ_OP_MASK, bio->bi_iter.bi_size);
    const bool is_clone = carries && bio->bi_max_vecs == 0;
    const struct owner *owner = is_clone ? find_owner(key_of_bio(bio)) : 0;
    const bool in_thread = owner && owner->origin != device && (task->flags & TASK_KERNEL_THREAD);
    if (!task->bio_list && !in_thread)
        return false;
    const struct owner drivers = {.origin = device, .work = WORK_KERNEL};
    if (!carries)
        owner = find_owner(bpf_get_current_task());
    if (!is_clone)
        set_owner(key_of_bio(bio), carries ? &drivers : owner);
    note_owner_on_disk(bio, owner);
    return true;
}

/* Counts the request for its owner, and returns where its time is to be added. */
INLINE struct owned *charge_owner(const struct in_flight *request)
{
    const struct owner *owner = request->owner.key != 0 ? &request->owner : 0;
    struct owned_key key = {.device = request->device, .op = request->op, .work = WORK_UNKNOWN};
    struct owned *sum = 0;
    if (owner)
        key.work = owner->work;
    if (owner && owner->known) {
        key.whose = owner->actor.tid;
        sum = entry_of(&owned, &key);
        key.whose = UNKNOWN_DEVICE;
        if (sum) {
            sum->pid = owner->actor.pid;
            __builtin_memcpy(sum->name, owner->actor.name, sizeof sum->name);
        }
    } else if (owner) {
        key.whose = owner->origin;
    }
    if (!sum)
        sum = entry_of(&unowned, &key);
    ADD(sum, requests, 1);
    ADD(sum, bytes, request->bytes);
    return sum;
}
