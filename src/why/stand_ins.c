#include "why/stand_ins.h"

#include "util/text.h"
#include "why/load.h"
#include "why/parameters.h"
#include "why/stacks.h"

static struct activity *add_unnamed(struct parties *parties, const char *name)
{
    struct member *member =
        ARRAY_PUSH(parties->members, parties->member_count, parties->member_capacity);
    *member = (struct member){.pid = UNKNOWN, .holder_pid = UNKNOWN};
    text_copy(member->name, sizeof member->name, name);
    return &member->does;
}

/* What the named members leave of the device's requests of one kind. A process's bytes and a
 * device's never agree well, so a lesser part is nobody's. */
static struct requests unclaimed(const struct parties *parties, enum op op)
{
    const struct op_figures *all = &parties->row->op[op];
    double claimed_kib_s = 0;
    for (size_t i = 0; i < parties->member_count; i++)
        claimed_kib_s += parties->members[i].does.op[op].kib_s;
    double share = 1 - or_zero(ratio(claimed_kib_s, all->kib_s));
    share = share >= 1 - FAIR_SHARE ? share : 0;
    return (struct requests){share * or_zero(all->per_s), share * or_zero(all->kib_s),
                             share * in_flight(all), 0};
}

/* The kernel counts paging for the whole machine. What compressed memory took reached no disk. */
static bool reads_are_paging(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_row *total = frame_total(frame);
    if (total == NULL || !(total->machine.swap_in_kib_s > 0) || row->type == TYPE_RAM)
        return false;
    double paged_kib_s = total->machine.swap_in_kib_s;
    bool has_swap = !known(total->swap_kib); /* a log does not say where it is */
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *other = disk_at(frame, i);
        if (other->type == TYPE_RAM)
            paged_kib_s -= or_zero(other->op[OP_READ].kib_s);
        has_swap |= other != total && other->swap_kib > 0 && layer_that_limits(frame, other) == row;
    }
    return has_swap && row->op[OP_READ].kib_s > 0 &&
           are_alike(paged_kib_s, row->op[OP_READ].kib_s, 2);
}

/* The share of the time for which writers were paused. Untraced, that is known only of the
 * machine's own limit, and is put down to a device that is busy with most of the writeback. */
static double paused_share(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_row *total = frame_total(frame);
    if (known(row->throttled_ms) || total == NULL)
        return or_zero(row->throttled_ms / 1000 / row->interval_s);
    const struct host_figures *machine = &total->machine;
    const bool is_at_limit =
        row_throttle_kib(total) > 0 &&
        machine->dirty_kib + or_zero(machine->writeback_kib) >= row_throttle_kib(total);
    const bool drains = row->op[OP_WRITE].kib_s >= FAIR_SHARE * machine->written_kib_s &&
                        in_flight(&row->op[OP_WRITE]) >= HELD_THREADS;
    return is_at_limit && drains ? 1 : 0;
}

/* Small writes between flushes are the commits of a program that syncs. */
static bool writes_are_commits(const struct disk_row *row)
{
    return row->op[OP_FLUSH].per_s > 0 &&
           !(row->op[OP_WRITE].kib_s > 2 * LARGE_KIB * row->op[OP_FLUSH].per_s);
}

/* Nobody waits for writeback in the background. WAIT_OTHER says so. */
static enum wait_class class_of_writes(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_row *total = frame_total(frame);
    if (writes_are_commits(row))
        return WAIT_SYNC;
    const bool is_writeback =
        total != NULL && total->machine.written_kib_s >= row->op[OP_WRITE].kib_s / 2;
    return is_writeback ? WAIT_OTHER : WAIT_WRITE;
}

/* Someone waits for a read, even if no look found it waiting. How many threads do cannot be told,
 * so each member counts for one at most. */
static void complete_waits(struct activity *does, enum wait_class of_reads,
                           enum wait_class of_writes)
{
    const double reading = does->op[OP_READ].in_flight;
    const double writing = of_writes == WAIT_OTHER ? 0 : does->op[OP_WRITE].in_flight;
    const double syncing = does->op[OP_FLUSH].in_flight;
    const double unseen =
        min_known(1, reading + max_known(writing, syncing)) - activity_waiting(does);
    if (!(unseen > 0))
        return;
    enum wait_class kind = of_reads;
    if (max_known(writing, syncing) > reading)
        kind = syncing > 0 ? WAIT_SYNC : of_writes;
    /* One look that found it waiting says what its waits are like. */
    for (enum wait_class seen = 0; seen < WAIT_CLASSES; seen++)
        if (does->waits[seen] > does->waits[kind])
            kind = seen;
    does->waits[kind] += unseen;
}

/* Flushes have no bytes, so they go to the busiest writer if its writes are commits. */
static void add_flushes(struct parties *parties)
{
    const struct op_figures *flushes = &parties->row->op[OP_FLUSH];
    struct activity *syncer = NULL;
    if (!(flushes->per_s > 0))
        return;
    for (size_t i = 0; writes_are_commits(parties->row) && i < parties->member_count; i++) {
        struct activity *does = &parties->members[i].does;
        if (does->op[OP_WRITE].kib_s > (syncer != NULL ? syncer->op[OP_WRITE].kib_s : 0))
            syncer = does;
    }
    if (syncer == NULL)
        syncer = add_unnamed(parties, "syncs");
    syncer->op[OP_FLUSH] = (struct requests){flushes->per_s, 0, in_flight(flushes), 0};
    /* The kernel counts an empty flush as a write too. */
    syncer->op[OP_WRITE].in_flight =
        max_known(0, syncer->op[OP_WRITE].in_flight - in_flight(flushes));
}

/* Processes that come and go between two looks leave no bytes. One of them that was seen to wait
 * for such requests stands for them all; NULL if there is none. */
static struct activity *passing_waiter(const struct parties *parties, enum op op)
{
    for (size_t i = 0; op != OP_DISCARD && i < parties->member_count; i++) {
        struct activity *does = &parties->members[i].does;
        const enum wait_class kind = activity_main_wait(does);
        const bool writes = kind == WAIT_WRITE || kind == WAIT_SYNC || kind == WAIT_JOURNAL;
        if (does->threads > 0 && does->threads < 1 - SMALL_SHARE && writes == (op == OP_WRITE))
            return does;
    }
    return NULL;
}

static void add_unnamed_requests(struct parties *parties)
{
    const struct disk_row *row = parties->row;
    const char *const names[] = {[OP_READ] = "reads",
                                 [OP_WRITE] = writes_are_commits(row) ? "syncs" : "writes",
                                 [OP_DISCARD] = "discards"};
    for (enum op op = 0; op < COUNT_OF(names); op++) {
        const struct requests requests = unclaimed(parties, op);
        if (requests.per_s == 0 && requests.kib_s == 0)
            continue;
        struct activity *does = passing_waiter(parties, op);
        if (does == NULL || (op == OP_WRITE && class_of_writes(parties->frame, row) == WAIT_OTHER))
            does = add_unnamed(parties, names[op]);
        requests_add(&does->op[op], requests);
        /* Discards that are quicker than the rest only queue with it. */
        if (op == OP_DISCARD && !(row->op[op].ms < row_shape(row).ms / 2))
            does->waits[WAIT_WRITE] = min_known(1, requests.in_flight);
    }
    add_flushes(parties);
    const double calls = or_zero(row->other_calls_s * row->other_call_ms) / 1000;
    if (calls > 0 && !parties->sees_waits)
        add_unnamed(parties, "calls")->waits[WAIT_METADATA] = min_known(1, calls);
}

static void add_paused_writer(struct parties *parties)
{
    const double share = paused_share(parties->frame, parties->row);
    struct activity *writer = NULL;
    for (size_t i = 0; share > 0 && i < parties->member_count; i++) {
        struct activity *does = &parties->members[i].does;
        if (does->waits[WAIT_DIRTY_LIMIT] > 0)
            return;
        if (does->op[OP_WRITE].kib_s > (writer != NULL ? writer->op[OP_WRITE].kib_s : 0))
            writer = does;
    }
    if (share > 0)
        (writer != NULL ? writer : add_unnamed(parties, "writes"))->waits[WAIT_DIRTY_LIMIT] = share;
}

void stand_ins_add(struct parties *parties)
{
    const struct frame *frame = parties->frame;
    const struct disk_row *row = parties->row;
    if (!parties->is_timed)
        add_unnamed_requests(parties);
    if (!parties->sees_waits)
        add_paused_writer(parties);
    const enum wait_class of_reads = reads_are_paging(frame, row) ? WAIT_SWAP : WAIT_READ;
    for (size_t i = 0; i < parties->member_count; i++) {
        struct member *member = &parties->members[i];
        struct activity *does = &member->does;
        /* A program of another PID namespace has requests, and neither a name nor waits. */
        const bool is_unseen = member->command == NULL && does->work_share[WORK_OWN] > 0;
        if (!parties->sees_waits || is_unseen)
            complete_waits(does, of_reads, class_of_writes(frame, row));
        if (parties->is_timed)
            continue;
        does->device_share = activity_requests(does).in_flight / max_known(1, row_in_flight(row));
        does->work_share[activity_main_op(does) == OP_DISCARD ? WORK_DISCARD : WORK_UNKNOWN] =
            does->device_share;
    }
}
