/* A device's requests, added up over samples, and the shape by which two loads are compared. */
#pragma once

#include "model/tables/disks.h"

/* With fewer requests in flight than this, on average, a device holds nobody back. */
#define IN_USE 0.2

/* A zeroed one is empty. */
struct load {
    double seconds, busy_s, busy_known_s;
    double requests[OP_KINDS], kib[OP_KINDS], time_s[OP_KINDS];
    double other_calls, other_call_s;
    double ops_squares, kib_squares; /* of the rates, over time */
    /* Traced; the second of each pair is what the first is a part of. */
    double metadata_kib, classified_kib, sequential_requests, classified_requests;
    double fetched_kib;
    /* Of the whole machine meanwhile: */
    double read_in_kib, refault_kib, written_back_kib;
};

struct load_shape {
    double ops_s, size_kib, ms;
    double depth; /* while it is busy, so at least 1 */
    double busy_pct;
    double read_share, flushes_per_op, sequential_pct;
};

/* The mean number of them in flight. */
static inline double in_flight(const struct op_figures *requests)
{
    return or_zero(requests->per_s * requests->ms) / 1000;
}

/* The same for all kinds. A flush counts as a write too, where a program has asked for it. */
static inline double row_in_flight(const struct disk_row *row)
{
    const double writing = max_known(in_flight(&row->op[OP_WRITE]), in_flight(&row->op[OP_FLUSH]));
    return in_flight(&row->op[OP_READ]) + writing + in_flight(&row->op[OP_DISCARD]) +
           or_zero(row->other_calls_s * row->other_call_ms) / 1000;
}

/* Requests are waiting there, whether or not any ends. */
static inline bool row_is_in_use(const struct disk_row *row)
{
    return row_in_flight(row) >= IN_USE || row->state == STATE_STALLED;
}

/* Most are far quicker than their mean, so it is not what a flush costs. It takes tracing. */
static inline bool flushes_have_tail(const struct disk_row *row)
{
    return row->flush_p99_ms >= 8 * row->op[OP_FLUSH].ms;
}

/* True unless one is over `factor` times the other. */
static inline bool are_alike(double a, double b, double factor)
{
    return !(a > factor * b || b > factor * a);
}

/* `total` may be NULL. */
void load_add(struct load *load, const struct disk_row *row, const struct disk_row *total);
struct op_figures load_mean(const struct load *load, enum op op);
/* The times of all its requests and calls, added up. */
double load_time_s(const struct load *load);
double load_moved_kib(const struct load *load);
double load_busy_pct(const struct load *load);
struct load_shape load_shape(const struct load *load);
struct load_shape row_shape(const struct disk_row *row);
