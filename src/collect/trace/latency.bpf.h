/* Times each request, and each bio of the devices that have no requests. */
#pragma once

#include "collect/trace/own.bpf.h"
#include "collect/trace/owners.bpf.h"

MAP(flight_slots, BPF_MAP_TYPE_ARRAY, __u32, struct flight_slot, FLIGHT_SLOTS, BPF_F_MMAPABLE);
MAP(in_flight, BPF_MAP_TYPE_HASH, __u64, struct in_flight, MOST_IN_FLIGHT, 0);
MAP(histograms, BPF_MAP_TYPE_HASH, struct histogram_key, struct traced_histogram, MOST_HISTOGRAMS,
    0);
MAP(queues, BPF_MAP_TYPE_HASH, __u32, struct queue, MOST_FLOWS, 0);
MAP(tallies, BPF_MAP_TYPE_HASH, struct tally_key, struct tally, MOST_USES, 0);
MAP(failures, BPF_MAP_TYPE_HASH, struct failure_key, __u64, MOST_FLOWS, 0);

INLINE struct flight_slot *slot_of(__u64 key)
{
    return bpf_map_lookup_elem(&flight_slots,
                               &(__u32){key * GOLDEN_STEP >> (64 - FLIGHT_SLOT_BITS)});
}

INLINE struct in_flight *find_request(__u64 key)
{
    struct flight_slot *slot = slot_of(key);
    return slot && slot->address == key ? &slot->request : bpf_map_lookup_elem(&in_flight, &key);
}

/* False if it was not there. */
INLINE bool remove_request(__u64 key)
{
    struct flight_slot *slot = slot_of(key);
    if (!slot || slot->address != key)
        return bpf_map_delete_elem(&in_flight, &key) == 0;
    slot->request.start_ns = 0; /* dmon may be reading it */
    slot->address = 0;
    return true;
}

INLINE int op_of(unsigned int flags, unsigned int bytes)
{
    const unsigned int op = flags & REQ_OP_MASK;
    if (op == REQ_FLUSH || (op == REQ_WRITE && bytes == 0))
        return TRACE_FLUSH;
    if (op == REQ_READ || op == REQ_DISCARD)
        return op == REQ_READ ? TRACE_READ : TRACE_DISCARD;
    return op == REQ_WRITE || op == REQ_WRITE_ZEROES ? TRACE_WRITE : -1;
}

/* Counts the request by its size and depth, and returns where its time is to be added. */
INLINE struct tally *add_tally(const struct in_flight *request, const struct queue *queue)
{
    const bool knows_depth = request->issue_ns > queue->stranger_end_ns;
    struct tally_key key = {request->disk, request->bytes > 0 ? 4 : 0, request->op, knows_depth};
    for (int step = 0; step < 5 && request->bytes > key.size_kib * 1024U; step++)
        key.size_kib *= 4;
    for (int step = 0; step < 16 && knows_depth && request->depth > 1U << step; step++)
        key.depth++;
    struct tally *tally = entry_of(&tallies, &key);
    ADD(tally, requests, 1);
    ADD(tally, bytes, request->bytes);
    ADD(tally, depths, request->depth);
    return tally;
}

/* Some kernels skip a program now and then without counting that. Such a request still counts, but
 * without a time. */
INLINE void count_unseen_end(const struct in_flight *request)
{
    const struct queue *queue = bpf_map_lookup_elem(&queues, &request->disk);
    count_loss(LOSS_END_UNSEEN);
    if (settings.follows && request->own)
        count_loss(LOSS_OWN_END_UNSEEN);
    if (!queue || request->handed_on)
        return;
    ADD(add_tally(request, queue), untimed, 1);
    ADD(charge_owner(request), untimed, 1);
}

/* A request counts in its disk's depth only while it has an entry, which dmon relies on to mend the
 * count. */
INLINE void leave_queue(const struct in_flight *request)
{
    if (!request->handed_on)
        ADD((struct queue *)bpf_map_lookup_elem(&queues, &request->disk), ended, 1);
}

INLINE void forget(__u64 key, const struct in_flight *found)
{
    const struct in_flight request = *found;
    leave_queue(&request);
    if (remove_request(key))
        count_unseen_end(&request);
}

/* True if the request with this address and start has ended unseen. One that is seen to end loses
 * its entry before it is free, hence the order. */
INLINE bool forget_if_ended(__u64 key, __u64 start_ns)
{
    const struct request *request = (void *)key;
    int references = 0;
    bpf_core_read(&references, sizeof references, &request->ref);
    const __u64 its_start_ns = BPF_CORE_READ(request, start_time_ns);
    if (references != 0 && (its_start_ns == 0 || its_start_ns == start_ns))
        return false;
    const struct in_flight *entry = find_request(key);
    if (!entry || entry->start_ns != start_ns)
        return false;
    forget(key, entry);
    return true;
}

/* After an unseen end, each lone request would seem to have company until the next sample. */
INLINE void check_only_request(const struct queue *queue)
{
    const __u64 key = queue->latest;
    const struct in_flight *only = queue->begun - queue->ended == 1 ? find_request(key) : 0;
    if (only && !only->is_bio)
        forget_if_ended(key, only->start_ns);
}

INLINE void begin(__u64 key, struct in_flight *request)
{
    struct queue *queue = entry_of(&queues, &request->disk);
    if (!queue)
        return;
    if (!request->is_bio)
        check_only_request(queue);
    queue->latest = key;
    struct in_flight *old = find_request(key);
    struct flight_slot *slot = slot_of(key);
    if (old)
        leave_queue(old);
    const __s64 others = queue->begun - queue->ended;
    request->depth = others > 0 ? others + 1 : 1;
    if (old) {
        /* A request that is issued again has the same start. */
        if (!old->is_bio && old->start_ns != request->start_ns)
            count_unseen_end(old);
        *old = *request;
    } else if (slot && slot->address == 0) {
        *slot = (struct flight_slot){key, *request};
    } else if (bpf_map_update_elem(&in_flight, &key, request, BPF_ANY) != 0) {
        count_loss(LOSS_NO_ROOM);
        return;
    }
    ADD(queue, begun, 1);
}

INLINE void add_time(const struct in_flight *request, bool own, __u64 ns)
{
    struct traced_histogram *histogram =
        entry_of(&histograms, &(struct histogram_key){request->device, request->op, own});
    __u64 bucket = bucket_of(ns);
    KEEP_CHECK(bucket);
    if (histogram && bucket < BUCKETS) {
        __sync_fetch_and_add(&histogram->buckets[bucket], 1);
        __sync_fetch_and_add(&histogram->sum_ns, ns);
    }
}

/* The flush that a write has waited for is a request of its own, and is not counted twice. */
INLINE __u64 queued_ns_of(const struct in_flight *request)
{
    return request->follows_flush ? 0 : request->issue_ns - request->start_ns;
}

/* Those that were issued before now had more company than was counted. */
INLINE void note_stranger(const struct gendisk *disk)
{
    struct queue *queue = find_or_add(&queues, &(__u32){device_of_disk(disk)});
    if (queue)
        queue->stranger_end_ns = bpf_ktime_get_ns();
}

/* An entry whose end was not seen is left to a later request at its address, such as an empty
 * flush, which ends without ever being issued. False if its start was not seen. */
INLINE bool end(__u64 key, __u64 start_ns_or_0, const struct owner *bios_owner)
{
    const struct in_flight *found = find_request(key);
    if (!found)
        return false;
    if (start_ns_or_0 != 0 && start_ns_or_0 != found->start_ns) {
        forget(key, found);
        return false;
    }
    struct in_flight request = *found;
    if (bios_owner)
        request.owner = *bios_owner;
    struct queue *queue = request.handed_on ? 0 : bpf_map_lookup_elem(&queues, &request.disk);
    ADD(queue, ended, 1);
    remove_request(key);
    const __u64 last_end_ns = queue ? queue->last_end_ns : 0;
    const __u64 since_ns = last_end_ns > request.issue_ns ? last_end_ns : request.issue_ns;
    __u64 now_ns = bpf_ktime_get_ns();
    if (now_ns < since_ns) /* the CPUs' clocks can differ by a little */
        now_ns = since_ns;
    add_time(&request, false, now_ns - request.start_ns);
    if (settings.follows && request.own)
        add_time(&request, true, now_ns - request.start_ns);
    if (!queue)
        return true;
    queue->last_end_ns = now_ns;
    struct tally *tally = add_tally(&request, queue);
    ADD(tally, ns, now_ns - request.issue_ns);
    ADD(tally, queued_ns, queued_ns_of(&request));
    struct owned *owned = charge_owner(&request);
    ADD(owned, ns, queued_ns_of(&request) + now_ns - request.issue_ns);
    ADD(owned, gap_ns, now_ns - since_ns);
    return true;
}

/* Only of what is being timed, which leaves out the commands of smartctl and its like. A request
 * that is to be made again has not failed, nor has one for a feature that the device lacks.
 * Nor has read-ahead: a suspended volume refuses it on purpose, and whoever needs the page reads it
 * again. */
INLINE void count_failure(__u64 key, __u32 status, unsigned int flags)
{
    enum { UNSUPPORTED = 1, REQUEUE = 11, AGAIN = 12, OLD_UNSUPPORTED = 256 - 95 };
    const bool unsupported = status == UNSUPPORTED || status == OLD_UNSUPPORTED;
    const struct in_flight *request = find_request(key);
    if (!request || (flags & REQUEST_FLAG(__REQ_RAHEAD)) || status == REQUEUE || status == AGAIN ||
        (unsupported && request->op != TRACE_READ))
        return;
    __u64 *count = entry_of(&failures, &(struct failure_key){request->device, status});
    if (count)
        __sync_fetch_and_add(count, 1);
}

INLINE const struct gendisk *disk_of_request(const struct request *request)
{
    const struct request___old *old = (const void *)request;
    if (bpf_core_field_exists(old->rq_disk))
        return old->rq_disk;
    return request->q->disk;
}

/* In each group the program that ends comes first, so that it is attached first. */
SEC("tp_btf/block_rq_complete")
int requests_end(const __u64 *arguments)
{
    const struct request *request = (void *)arguments[0];
    if ((__u8)arguments[1] != 0)
        count_failure(address_of(request), (__u8)arguments[1], request->cmd_flags);
    const unsigned int bytes = request->__data_len;
    if ((unsigned int)arguments[2] < bytes) /* only a part is done */
        return 0;
    const bool carries = has_pages(request->cmd_flags & REQ_OP_MASK, bytes);
    if (!end(address_of(request), request->start_time_ns, 0) && carries)
        note_stranger(disk_of_request(request));
    return 0;
}

/* dmon runs it, with a disk and what to add to the count of its ended requests. */
SEC("raw_tp")
int requests_mend(const __u64 *arguments)
{
    ADD((struct queue *)bpf_map_lookup_elem(&queues, &(__u32){arguments[0]}), ended, arguments[1]);
    return 0;
}

/* It is attached to nothing: dmon runs it, with a request's address and start. */
SEC("raw_tp")
int requests_check(const __u64 *arguments)
{
    return forget_if_ended(arguments[0], arguments[1]);
}

/* The verifier wants an argument's place to be a constant, and drops the branch that does not
 * apply.
 */
INLINE const void *first_or_second(const __u64 *arguments, __u32 place)
{
    __u64 argument = 0;
    if (place == 1) {
        argument = arguments[1];
        KEEP_CHECK(argument);
    } else {
        argument = arguments[0];
    }
    return (const void *)argument;
}

/* 0 if it is not counted for one. */
INLINE __u32 partition_of_request(const struct request *request)
{
    if (bpf_core_type_exists(struct hd_struct)) {
        const struct hd_struct *old = ((const struct request___old *)request)->part;
        return old ? old->__dev.devt : 0;
    }
    const struct block_device *partition = request->part;
    return partition ? device_of(partition) : 0;
}

SEC("tp_btf/block_rq_issue")
int requests_begin(const __u64 *arguments)
{
    const struct request *request = first_or_second(arguments, settings.request_argument);
    const struct gendisk *disk = disk_of_request(request);
    const int op = op_of(request->cmd_flags, request->__data_len);
    if (!disk || op < 0)
        return 0;
    /* From when it was queued, as in diskstats and as its program sees it. */
    struct in_flight entry = {.start_ns = request->start_time_ns,
                              .issue_ns = bpf_ktime_get_ns(),
                              .disk = device_of_disk(disk),
                              .bytes = request->__data_len,
                              .op = op};
    if (entry.start_ns == 0)
        entry.start_ns = entry.issue_ns;
    if (entry.issue_ns < entry.start_ns)
        entry.issue_ns = entry.start_ns;
    /* The kernel gives a write a function to end with when it has flushes to go with it. */
    entry.follows_flush = op == TRACE_WRITE && request->end_io;
    if (op != TRACE_FLUSH)
        entry.device = partition_of_request(request);
    if (entry.device == 0)
        entry.device = entry.disk;
    const unsigned int kind = op == TRACE_FLUSH ? REQ_FLUSH : request->cmd_flags & REQ_OP_MASK;
    /* One that was merged from several bios is the owner's of its first. */
    const struct owner *owner = find_owner(
        has_pages(kind, entry.bytes) ? key_of_bio(request->bio) : key_of_latest(disk, kind));
    if (owner)
        entry.owner = *owner;
    entry.own = settings.follows && claim_request(request, op);
    begin(address_of(request), &entry);
    return 0;
}

/* dm and md have no requests, only bios. */
SEC("tp_btf/block_bio_complete")
int bios_end(const __u64 *arguments)
{
    const struct bio *bio = (void *)arguments[1];
    if (bio->bi_status != 0)
        count_failure(address_of(bio), bio->bi_status, bio->bi_opf);
    /* A piece of a split bio ends without ever being queued. It has no vector of its own. */
    if (!end(address_of(bio), 0, find_owner(key_of_bio(bio))) && bio->bi_max_vecs > 0 &&
        !has_queue(bio))
        note_stranger(disk_of_bio(bio));
    return 0;
}

SEC("tp_btf/block_bio_queue")
int bios_begin(const __u64 *arguments)
{
    const struct bio *bio = first_or_second(arguments, settings.bio_argument);
    const bool own = settings.follows && claim_bio(bio);
    if (has_queue(bio))
        return 0;
    const int op = op_of(bio->bi_opf, bio->bi_iter.bi_size);
    if (op < 0)
        return 0;
    const __u64 now_ns = bpf_ktime_get_ns();
    begin(address_of(bio), &(struct in_flight){.start_ns = now_ns,
                                               .issue_ns = now_ns,
                                               .device = device_of_bio(bio),
                                               .disk = device_of_disk(disk_of_bio(bio)),
                                               .bytes = bio->bi_iter.bi_size,
                                               .op = op,
                                               .own = own,
                                               .is_bio = true});
    return 0;
}

/* An NVMe multipath head passes on the bio itself, and hears of its end only if it comes first in a
 * request. From here on, that request stands for it. */
SEC("tp_btf/block_bio_remap")
int bios_hand_on(const __u64 *arguments)
{
    const struct bio *bio = first_or_second(arguments, settings.bio_argument);
    struct in_flight *entry = has_queue(bio) ? find_request(address_of(bio)) : 0;
    if (!entry)
        return 0;
    if (settings.follows && entry->own)
        expect_requests(bio);
    leave_queue(entry);
    entry->own = false;
    entry->handed_on = true;
    return 0;
}
