#include "model/load_summary.h"

/* Buckets begin at 16 units, so a rate of a sixteenth is still told from none. */
#define UNITS_PER_RATE 256.0
#define LARGEST_RATE 1e15

/* The kernel counts a flush that carries no data as a write too, and one that a write asks for only
 * as a flush. The counters do not say which is which. But an empty flush follows a real write, so
 * no more are empty than there are writes beyond the flushes. */
struct load_sample load_sample_of(const struct disk_row *row)
{
    const struct op_figures *read = &row->op[OP_READ];
    const struct op_figures *write = &row->op[OP_WRITE];
    const double flushes_s = or_zero(row->op[OP_FLUSH].per_s);
    double empty_s = CLAMP(or_zero(write->per_s) - flushes_s, 0, flushes_s);
    if (write->kib_s == 0)
        empty_s = or_zero(write->per_s);
    return (struct load_sample){.seconds = row->interval_s,
                                .reads_s = read->per_s,
                                .writes_s = write->per_s - empty_s,
                                .read_kib_s = read->kib_s,
                                .write_kib_s = write->kib_s,
                                .flushes_s = row->op[OP_FLUSH].per_s,
                                .ops_s = row->ops_s};
}

static void spread_take(struct rate_spread *spread, double rate, double seconds)
{
    if (!(rate >= 0 && rate < LARGEST_RATE))
        return;
    const unsigned int level = bucket_of((unsigned long long)(rate * UNITS_PER_RATE));
    spread->levels[level].seconds += seconds;
    spread->levels[level].amount += rate * seconds;
    spread->seconds += seconds;
    spread->max = MAX(spread->max, rate);
}

static void total_take(struct load_total *total, double rate, double seconds)
{
    total->amount += or_zero(rate) * seconds;
    total->seconds += known(rate) ? seconds : 0;
}

void load_summary_take(struct load_summary *summary, struct load_sample sample)
{
    const double seconds = sample.seconds;
    if (!(seconds > 0))
        return;
    summary->seconds += seconds;
    summary->samples++;
    const double ops_s = sample.reads_s + sample.writes_s;
    spread_take(&summary->ops_s, known(ops_s) ? ops_s : sample.ops_s, seconds);
    spread_take(&summary->kib_s, sample.read_kib_s + sample.write_kib_s, seconds);
    total_take(&summary->reads, sample.reads_s, seconds);
    total_take(&summary->writes, sample.writes_s, seconds);
    total_take(&summary->read_kib, sample.read_kib_s, seconds);
    total_take(&summary->write_kib, sample.write_kib_s, seconds);
    total_take(&summary->flushes, sample.flushes_s, seconds);
}

/* The mean of the level that holds it, so that a steady rate comes out exactly. */
static double percentile(const struct rate_spread *spread, double percent)
{
    const double wanted_s = spread->seconds * percent / 100 * (1 - 1e-9);
    double below_s = 0;
    for (size_t level = 0; level < BUCKETS && spread->seconds > 0; level++) {
        below_s += spread->levels[level].seconds;
        if (below_s >= wanted_s)
            return spread->levels[level].amount / spread->levels[level].seconds;
    }
    return UNKNOWN;
}

static struct percentiles percentiles_of(const struct rate_spread *spread)
{
    return (struct percentiles){percentile(spread, 50), percentile(spread, 95),
                                percentile(spread, 99),
                                spread->seconds > 0 ? spread->max : UNKNOWN};
}

static double mean_rate(struct load_total total)
{
    return ratio(total.amount, total.seconds);
}

struct demand load_summary_demand(const struct load_summary *summary)
{
    const double reads_s = mean_rate(summary->reads);
    const double writes_s = mean_rate(summary->writes);
    const double read_kib_s = mean_rate(summary->read_kib);
    const double write_kib_s = mean_rate(summary->write_kib);
    return (struct demand){.ops_s = percentiles_of(&summary->ops_s),
                           .kib_s = percentiles_of(&summary->kib_s),
                           .read_pct = 100 * ratio(reads_s, reads_s + writes_s),
                           .request_kib = ratio(read_kib_s + write_kib_s, reads_s + writes_s),
                           .read_size_kib = ratio(read_kib_s, reads_s),
                           .write_size_kib = ratio(write_kib_s, writes_s),
                           .flushes_s = mean_rate(summary->flushes),
                           .seconds = summary->seconds,
                           .interval_s = ratio(summary->seconds, (double)summary->samples)};
}
