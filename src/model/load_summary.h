/* What a load asks of a volume, summed up over any length of time in fixed memory. It serves to
 * size a volume, and to run a like load on another. */
#pragma once

#include "model/buckets.h"
#include "model/tables/disks.h"

/* The rates of one interval. Those that are not known are unknown. */
struct load_sample {
    double seconds;
    double reads_s, writes_s, read_kib_s, write_kib_s, flushes_s;
    double ops_s; /* counts only where reads and writes are not known apart */
};

/* For how long a rate was at each level. */
struct rate_spread {
    struct {
        double seconds, amount;
    } levels[BUCKETS];
    double seconds, max;
};

/* A zeroed one is empty. */
struct load_summary {
    struct rate_spread ops_s, kib_s;
    struct load_total {
        double amount, seconds;
    } reads, writes, read_kib, write_kib, flushes;
    double seconds;
    uint64_t samples;
};

struct percentiles {
    double p50, p95, p99, max; /* over time; the first three are within 6% */
};

/* Requests are reads and writes, without flushes and discards. */
struct demand {
    struct percentiles ops_s, kib_s;
    double read_pct;                                              /* of the requests */
    double request_kib, read_size_kib, write_size_kib, flushes_s; /* means */
    double seconds, interval_s;
};

/* The device's load, less the writes that are only flushes. */
struct load_sample load_sample_of(const struct disk_row *row);
void load_summary_take(struct load_summary *summary, struct load_sample sample);
/* What no sample had a figure for is unknown. */
struct demand load_summary_demand(const struct load_summary *summary);
