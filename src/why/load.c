#include "why/load.h"

void load_add(struct load *load, const struct disk_row *row)
{
    const double seconds = or_zero(row->interval_s);
    const double ops_s = or_zero(row->op[OP_READ].per_s) + or_zero(row->op[OP_WRITE].per_s);
    load->seconds += seconds;
    if (known(row->busy_pct)) {
        load->busy_s += row->busy_pct / 100 * seconds;
        load->busy_known_s += seconds;
    }
    for (enum op op = 0; op < OP_KINDS; op++) {
        load->requests[op] += or_zero(row->op[op].per_s) * seconds;
        load->kib[op] += or_zero(row->op[op].kib_s) * seconds;
        load->time_s[op] += in_flight(&row->op[op]) * seconds;
    }
    load->other_calls += or_zero(row->other_calls_s) * seconds;
    load->other_call_s += or_zero(row->other_calls_s * row->other_call_ms) / 1000 * seconds;
    load->ops_squares += ops_s * ops_s * seconds;
    if (known(row->sequential_pct)) {
        load->sequential_requests += row->sequential_pct / 100 * ops_s * seconds;
        load->classified_requests += ops_s * seconds;
    }
}

struct op_figures load_mean(const struct load *load, enum op op)
{
    return (struct op_figures){.per_s = ratio(load->requests[op], load->seconds),
                               .kib_s = ratio(load->kib[op], load->seconds),
                               .ms = 1000 * ratio(load->time_s[op], load->requests[op]),
                               .size_kib = ratio(load->kib[op], load->requests[op]),
                               .merges_s = UNKNOWN};
}

double load_time_s(const struct load *load)
{
    return load->time_s[OP_READ] + max_known(load->time_s[OP_WRITE], load->time_s[OP_FLUSH]) +
           load->time_s[OP_DISCARD] + load->other_call_s;
}

double load_moved_kib(const struct load *load)
{
    return load->kib[OP_READ] + load->kib[OP_WRITE];
}

double load_busy_pct(const struct load *load)
{
    return 100 * ratio(load->busy_s, load->busy_known_s);
}

static struct load_shape shape_of(const struct op_figures op[OP_KINDS], double busy_pct,
                                  double sequential_pct)
{
    const double ops_s = or_zero(op[OP_READ].per_s) + or_zero(op[OP_WRITE].per_s);
    const double per_op = ratio(1, ops_s);
    const double waiting = in_flight(&op[OP_READ]) + in_flight(&op[OP_WRITE]);
    const double busy_share = busy_pct > 0 ? min_known(busy_pct / 100, 1) : 1;
    return (struct load_shape){
        .ops_s = ops_s,
        .size_kib = (or_zero(op[OP_READ].kib_s) + or_zero(op[OP_WRITE].kib_s)) * per_op,
        .ms = 1000 * waiting * per_op,
        .depth = max_known(1, waiting / busy_share),
        .busy_pct = busy_pct,
        .read_share = or_zero(op[OP_READ].per_s) * per_op,
        .sequential_pct = sequential_pct};
}

struct load_shape load_shape(const struct load *load)
{
    struct op_figures means[OP_KINDS];
    for (enum op op = 0; op < OP_KINDS; op++)
        means[op] = load_mean(load, op);
    return shape_of(means, load_busy_pct(load),
                    100 * ratio(load->sequential_requests, load->classified_requests));
}

struct load_shape row_shape(const struct disk_row *row)
{
    return shape_of(row->op, row->busy_pct, row->sequential_pct);
}
