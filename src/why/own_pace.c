#include "why/own_pace.h"

#include "model/tables/curve.h"
#include "why/load.h"
#include "why/parameters.h"

/* A large copy evicts without refaults; warming up again refaults without evicting. */
bool machine_thrashes(const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    return total != NULL && total->machine.refault_kib_s > 0 && total->machine.evicted_kib_s > 0 &&
           are_alike(total->machine.refault_kib_s, total->machine.evicted_kib_s, 2);
}

/* The deepest with a limit on its memory that has most of the refaults; or NULL. */
static const struct cgroup_row *cramped_cgroup(const struct frame *frame)
{
    const struct table *cgroups = frame_current_table(frame, &cgroup_schema);
    const struct cgroup_row *best = NULL;
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (row->cgroup != NULL && row->memory_limit_kib > 0 &&
            row->refault_kib_s >= frame_total(frame)->machine.refault_kib_s / 2 &&
            (best == NULL || strlen(row->cgroup) > strlen(best->cgroup)))
            best = row;
    }
    return best;
}

/* Refaults and the curve are the machine's, so they speak of a device only so far as the reads of
 * other devices cannot account for them. */
static enum kind kind_of_rereading(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_row *total = frame_total(frame);
    const struct table *curves = frame_table(frame, &curve_schema);
    const double read_kib_s = row->op[OP_READ].kib_s;
    if (total == NULL || !(read_kib_s > 0) ||
        row->fetched_kib_s + row->faulted_kib_s < read_kib_s / 2)
        return KIND_healthy;
    const double elsewhere_kib_s = max_known(0, total->machine.read_in_kib_s - read_kib_s);
    if (total->machine.refault_kib_s - elsewhere_kib_s >= read_kib_s / 2)
        return machine_thrashes(frame) ? KIND_thrashing : KIND_cache_misses;
    const struct curve_row *curve = curves->count > 0 ? table_row(curves, 0) : NULL;
    /* What a program drops from the cache leaves no refault. */
    const bool repeats = curve != NULL && curve->missed_pct >= 100 * SMALL_SHARE &&
                         curve->first_pct <= min_known(100, curve->missed_pct) / 2;
    return repeats && row->fetched_kib_s >= elsewhere_kib_s / 2 ? KIND_cache_misses : KIND_healthy;
}

/* Many paced clients can add up to a thread's time, and yet each has time to spare. */
static bool is_held(const struct party *party, double threads)
{
    /* Requests without a name may be those of any number of such clients. */
    if (party->first->command == NULL)
        return threads >= 1 - LEAST_LOST_SHARE;
    return threads >= HELD_THREADS &&
           (party->most_waiting >= HELD_THREADS || threads >= HELD_THREADS * party->does.threads);
}

/* A disk does one flush at a time, so their times add up to a share of the interval. One long flush
 * after a large write is that write's time. */
static bool is_held_by_flushes(const struct queue_question *question, double threads)
{
    const struct disk_row *row = question->parties->row;
    const struct op_figures *flushes = &row->op[OP_FLUSH];
    const struct requests writes = question->party->does.op[OP_WRITE];
    const bool is_workload = flushes->per_s > 1 && !(requests_size_kib(writes) >= 2 * LARGE_KIB);
    return is_workload && in_flight(flushes) >= HELD_THREADS * min_known(1, threads);
}

static enum kind kind_by_depth(const struct queue_question *question,
                               const struct queueing *queueing)
{
    const struct parties *parties = question->parties;
    const struct activity *does = &question->party->does;
    const struct requests requests = activity_requests(does);
    /* A fault at a new place fetches a whole window, whether or not the program wants it. */
    const struct disk_row *row = parties->row;
    const bool jumps = activity_main_wait(does) == WAIT_PAGE_FAULT &&
                       !(row->faulted_kib_s > UNLIKE_FACTOR * row->faults_s * row->read_ahead_kib);
    const bool is_bulk = requests_size_kib(requests) >= LARGE_KIB && !jumps;
    if (jumps && activity_waiting(does) <= SERIAL_DEPTH)
        return KIND_serial;
    /* A copy or a scan takes what the device gives, and whoever suffers from it is judged apart. */
    if (is_bulk && parties->sees_waits && requests.in_flight > 0 &&
        question->party->does.threads < 1 + UNLIKE_FACTOR)
        return KIND_healthy;
    if (row_depth(parties->row) > SERIAL_DEPTH && queueing->is_stretched &&
        queueing->ms >= 2 * queueing->alone_ms)
        return KIND_saturated;
    const bool knows_own_depth = parties->is_timed && requests.per_s > 0;
    const bool is_unqueued = requests.in_flight <= SERIAL_DEPTH &&
                             (knows_own_depth || row_depth(parties->row) <= SERIAL_DEPTH);
    const bool has_room = queueing->alone_ms >= (1 - FAIR_SHARE) * queueing->ms;
    return !is_bulk && (is_unqueued || has_room) ? KIND_serial : KIND_busy;
}

enum kind own_pace_kind(const struct queue_question *question, const struct queueing *queueing,
                        double threads, const struct cgroup_row **cramped)
{
    const struct frame *frame = question->parties->frame;
    const struct disk_row *row = question->parties->row;
    const struct activity *does = &question->party->does;
    const enum wait_class kind = activity_main_wait(does);
    const bool reads = kind == WAIT_READ || kind == WAIT_PAGE_FAULT;
    const enum kind rereading = reads ? kind_of_rereading(frame, row) : KIND_healthy;
    /* In a sample in which no request ended, nothing is known of them. */
    if (!(row_in_flight(row) > 0))
        return KIND_healthy;
    /* Paging to compressed memory is no disk's load. */
    if (kind == WAIT_SWAP)
        return row->type == TYPE_RAM ? KIND_healthy : KIND_swapping;
    if (rereading == KIND_thrashing) {
        *cramped = cramped_cgroup(frame);
        return KIND_thrashing;
    }
    if (activity_main_op(does) == OP_DISCARD && is_held(question->party, threads))
        return KIND_discards;
    if (queueing->is_undecided)
        return queueing->is_stretched ? KIND_saturated : KIND_busy;
    if (!is_held(question->party, threads))
        return KIND_healthy;
    const double calls = or_zero(row->other_calls_s * row->other_call_ms) / 1000;
    /* One look at a thread cannot tell a sync's wait for the journal from any other. */
    const bool is_journal = kind == WAIT_JOURNAL && question->parties->sees_waits;
    if (kind == WAIT_METADATA || is_journal || calls > row_in_flight(row) / 2)
        return KIND_metadata;
    if (kind == WAIT_SYNC && is_held_by_flushes(question, threads))
        return KIND_flush_bound;
    return rereading != KIND_healthy ? rereading : kind_by_depth(question, queueing);
}
