/* A device's requests, added up over samples, and the shape by which two loads are compared. */
#pragma once

#include "model/tables/disks.h"
#include "why/parameters.h"

/* A zeroed one is empty. */
struct load {
    double seconds, busy_s, busy_known_s;
    double requests[OP_KINDS], kib[OP_KINDS], time_s[OP_KINDS];
    double other_calls, other_call_s;
    double ops_squares;                              /* of the rate, over time */
    double sequential_requests, classified_requests; /* traced */
};

struct load_shape {
    double ops_s, size_kib, ms;
    double depth; /* while it is busy, so at least 1 */
    double busy_pct;
    double read_share, sequential_pct;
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
    return row_in_flight(row) >= 2 * LEAST_LOST_THREADS || row->state == STATE_STALLED;
}

/* The share of the interval in which it had any request. The kernel's own figure moves in jiffies,
 * and some devices have none. */
static inline double row_busy_share(const struct disk_row *row)
{
    return min_known(min_known(1, row_in_flight(row)), row->busy_pct > 0 ? row->busy_pct / 100 : 1);
}

/* The mean number in flight while it had any. */
static inline double row_depth(const struct disk_row *row)
{
    return max_known(1, ratio(row_in_flight(row), row_busy_share(row)));
}

static inline struct phrase say_ms(double ms)
{
    return say_seconds(ms / 1000);
}

/* True unless one is over `factor` times the other. */
static inline bool are_alike(double a, double b, double factor)
{
    return !(a > factor * b || b > factor * a);
}

void load_add(struct load *load, const struct disk_row *row);
struct op_figures load_mean(const struct load *load, enum op op);
/* The times of all its requests and calls, added up. */
double load_time_s(const struct load *load);
double load_moved_kib(const struct load *load);
double load_busy_pct(const struct load *load);
struct load_shape load_shape(const struct load *load);
struct load_shape row_shape(const struct disk_row *row);
