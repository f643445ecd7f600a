#include "model/delta.h"

static const struct op_delta unknown_op = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};

bool counters_restarted(const struct counters *before, const struct counters *after)
{
    bool fell = before->counted != after->counted;
    for (size_t i = 0; i < OP_KINDS; i++)
        fell |= after->op[i].requests < before->op[i].requests ||
                after->op[i].merges < before->op[i].merges ||
                after->op[i].sectors < before->op[i].sectors;
    return fell;
}

/* Times wrap at 2^32, within 37 hours at depth 32. Half the range or more is a step back. */
static double ms_between(uint32_t before, uint32_t after)
{
    const uint32_t grown = after - before;
    return grown > INT32_MAX ? UNKNOWN : (double)grown;
}

struct delta delta_unknown(void)
{
    return (struct delta){{unknown_op, unknown_op, unknown_op, unknown_op}, UNKNOWN, UNKNOWN};
}

double delta_completions(const struct delta *delta)
{
    return delta->op[OP_READ].requests + delta->op[OP_WRITE].requests +
           or_zero(delta->op[OP_DISCARD].requests) + or_zero(delta->op[OP_FLUSH].requests);
}

/* Some md arrays count requests but no time, ever. */
static void forget_times_not_kept(struct delta *delta, const struct counters *before,
                                  const struct counters *after)
{
    uint32_t any_ms = 0;
    for (size_t i = 0; i < OP_KINDS; i++)
        any_ms |= before->op[i].ms | after->op[i].ms;
    if (any_ms != 0 || (delta_completions(delta) == 0 && after->in_flight == 0))
        return;
    for (size_t i = 0; i < OP_KINDS; i++)
        delta->op[i].ms = UNKNOWN;
    if ((before->queue_ms | after->queue_ms) == 0)
        delta->queue_ms = UNKNOWN;
    if ((before->busy_ms | after->busy_ms) == 0)
        delta->busy_ms = UNKNOWN;
}

struct delta delta_between(const struct counters *before, const struct counters *after)
{
    struct delta delta = delta_unknown();
    const bool timed = after->counted >= COUNTED_TIMES;
    size_t kinds = after->counted == COUNTED_DISCARDS ? OP_FLUSH : OP_DISCARD;
    if (after->counted == COUNTED_FLUSHES)
        kinds = OP_KINDS;
    for (size_t i = 0; i < kinds; i++) {
        const struct op_counters *a = &before->op[i];
        const struct op_counters *b = &after->op[i];
        delta.op[i].requests = (double)(b->requests - a->requests);
        delta.op[i].sectors = (double)(b->sectors - a->sectors);
        delta.op[i].merges = timed ? (double)(b->merges - a->merges) : UNKNOWN;
        delta.op[i].ms = timed ? ms_between(a->ms, b->ms) : UNKNOWN;
    }
    if (timed) {
        delta.busy_ms = ms_between(before->busy_ms, after->busy_ms);
        delta.queue_ms = ms_between(before->queue_ms, after->queue_ms);
        forget_times_not_kept(&delta, before, after);
    }
    return delta;
}

struct delta delta_of_device(const struct device_info *info, const struct counters *before,
                             const struct counters *after)
{
    struct delta delta = delta_between(before, after);
    if (after->op[OP_FLUSH].requests == 0 && !device_has_request_queue(info))
        delta.op[OP_FLUSH] = unknown_op;
    return delta;
}

static double growth(uint64_t before, uint64_t after)
{
    return after >= before ? (double)(after - before) : UNKNOWN;
}

struct call_delta delta_of_calls(const struct call_counters *before,
                                 const struct call_counters *after, struct delta *delta)
{
    delta->op[OP_DISCARD] = unknown_op;
    delta->op[OP_READ].merges = delta->op[OP_WRITE].merges = delta->busy_ms = UNKNOWN;
    return (struct call_delta){
        growth(before->other.requests, after->other.requests),
        ms_between(before->other.ms, after->other.ms), growth(before->replies, after->replies),
        growth(before->retransmits, after->retransmits),
        after->knows_failures ? growth(before->failures, after->failures) : UNKNOWN};
}

static double sum_of_times(const struct op_delta *a, const struct op_delta *b)
{
    return (a->requests > 0 ? a->ms : 0) + (b->requests > 0 ? b->ms : 0);
}

void op_delta_add(struct op_delta *sum, const struct op_delta *part)
{
    sum->ms = sum_of_times(sum, part);
    sum->requests = add_known(sum->requests, part->requests);
    sum->merges = add_known(sum->merges, part->merges);
    sum->sectors = add_known(sum->sectors, part->sectors);
}

void delta_add(struct delta *sum, const struct delta *part)
{
    for (size_t i = 0; i < OP_KINDS; i++)
        op_delta_add(&sum->op[i], &part->op[i]);
    sum->queue_ms = add_known(sum->queue_ms, part->queue_ms);
    sum->busy_ms = max_known(sum->busy_ms, part->busy_ms);
}

void delta_fill_row(const struct delta *delta, struct disk_row *row)
{
    const double per_s = ratio(1, row->interval_s);
    /* Flushes stay out of the sum: the kernel counts each as a write already. */
    struct op_delta all = unknown_op;
    for (size_t i = 0; i < OP_KINDS; i++) {
        const struct op_delta *op = &delta->op[i];
        row->op[i].per_s = op->requests * per_s;
        row->op[i].ms = ratio(op->ms, op->requests);
        if (i == OP_FLUSH)
            break;
        row->op[i].kib_s = op->sectors / 2 * per_s;
        row->op[i].size_kib = ratio(op->sectors / 2, op->requests);
        row->op[i].merges_s = i == OP_DISCARD ? UNKNOWN : op->merges * per_s;
        all.ms = sum_of_times(&all, op);
        all.requests = add_known(all.requests, op->requests);
    }
    row->ops_s = all.requests * per_s;
    row->kib_s = row->op[OP_READ].kib_s + row->op[OP_WRITE].kib_s;
    row->op_ms = ratio(all.ms, all.requests);
    row->avg_queue = delta->queue_ms / 1000 * per_s;
    /* Busy time moves in jiffies, so it can exceed the interval. */
    const double busy_pct = delta->busy_ms / 10 * per_s;
    row->busy_pct = busy_pct > 100 ? 100 : busy_pct;
}
