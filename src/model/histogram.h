/* Times of single requests, in fixed memory. A zeroed one is empty. */
#pragma once

#include "model/buckets.h"
#include "util/base.h"

struct histogram {
    uint64_t count, sum_ns, min_ns, max_ns;
    uint64_t buckets[BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t ns);
void histogram_merge(struct histogram *into, const struct histogram *from);
/* Within 3.1% of the truth; unknown if it is empty. */
double histogram_percentile_ns(const struct histogram *histogram, double percent);

/* Neighbouring buckets joined so that the occupied range fits a screen. */
struct histogram_bar {
    double from_ns, to_ns;
    uint64_t count;
};

size_t histogram_bars(const struct histogram *histogram, struct histogram_bar *bars, size_t most);

/* From the first bucket that counts anything to the last; only the highest if none does. */
struct bucket_range {
    uint32_t first, last;
};

struct bucket_range histogram_used_range(const struct histogram *histogram);
