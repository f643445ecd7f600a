#include "model/histogram.h"

void histogram_add(struct histogram *histogram, uint64_t ns)
{
    histogram->min_ns = histogram->count == 0 ? ns : MIN(histogram->min_ns, ns);
    histogram->max_ns = MAX(histogram->max_ns, ns);
    histogram->count++;
    histogram->sum_ns += ns;
    histogram->buckets[bucket_of(ns)]++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (from->count == 0)
        return;
    into->min_ns = into->count == 0 ? from->min_ns : MIN(into->min_ns, from->min_ns);
    into->max_ns = MAX(into->max_ns, from->max_ns);
    into->count += from->count;
    into->sum_ns += from->sum_ns;
    for (size_t i = 0; i < BUCKETS; i++)
        into->buckets[i] += from->buckets[i];
}

double histogram_percentile_ns(const struct histogram *histogram, double percent)
{
    if (histogram->count == 0)
        return UNKNOWN;
    const double rank = max_known(1, ceil(percent * (double)histogram->count / 100));
    uint32_t bucket = 0;
    double below = 0;
    for (; bucket < BUCKETS - 1 && below + (double)histogram->buckets[bucket] < rank; bucket++)
        below += (double)histogram->buckets[bucket];
    const double middle = (double)(bucket_floor_ns(bucket) + bucket_floor_ns(bucket + 1)) / 2;
    return max_known((double)histogram->min_ns, min_known(middle, (double)histogram->max_ns));
}

struct bucket_range histogram_used_range(const struct histogram *histogram)
{
    struct bucket_range used = {0, BUCKETS - 1};
    while (used.first < used.last && histogram->buckets[used.first] == 0)
        used.first++;
    while (used.last > used.first && histogram->buckets[used.last] == 0)
        used.last--;
    return used;
}

size_t histogram_bars(const struct histogram *histogram, struct histogram_bar *bars, size_t most)
{
    const struct bucket_range used = histogram_used_range(histogram);
    if (histogram->count == 0 || most == 0)
        return 0;
    const uint32_t span = (used.last - used.first) / (uint32_t)most + 1;
    size_t count = 0;
    for (uint32_t from = used.first; from <= used.last; from += span) {
        const uint32_t to = MIN(from + span, BUCKETS);
        struct histogram_bar *bar = &bars[count++];
        *bar =
            (struct histogram_bar){(double)bucket_floor_ns(from), (double)bucket_floor_ns(to), 0};
        for (uint32_t i = from; i < to; i++)
            bar->count += histogram->buckets[i];
    }
    return count;
}
