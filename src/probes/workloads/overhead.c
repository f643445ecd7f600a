/* Splits a request's time into a fixed overhead and a transfer speed. Two sizes alone often give a
 * negative speed; so the sizes are many and take turns, and medians are fitted robustly. */
#include <stdlib.h>

#include "probes/fit.h"
#include "probes/session.h"
#include "util/memory.h"
#include "util/text.h"

enum { FIT_ROUNDS = 10 };
#define FIRST_SPAN (256 * KIB)
#define LAST_SPAN (2 * GIB)
#define SPAN_WITHOUT_CACHE (8 * MIB)
/* A drive's cache shows as a jump in the slower quarter of the reads, by both of these. */
#define JUMP_FACTOR 1.5
#define JUMP_NS 100e3
/* A fit is unstable if its rounds differ by more than this share. Its R^2 would not show it. */
#define MOST_SPREAD 0.25

/* The time of the slower quarter of random reads within that span. */
static bool time_span(struct session *session, const char *name, uint64_t span, double *slower_ns)
{
    struct outcome outcome;
    struct step step = {.pattern = PATTERN_RANDOM,
                        .span_bytes = span,
                        .primes = true,
                        .block_bytes = MAX(4 * KIB, session->target.alignment_bytes),
                        .time_ns = session->request.time_ns / 4};
    step_name(&step, name, span);
    if (driver_run(session, &step, &outcome) == NULL)
        return false;
    *slower_ns = histogram_percentile_ns(&outcome.histogram, 75);
    return true;
}

static bool has_jumped(double slower_ns, double quick_ns)
{
    return slower_ns > JUMP_FACTOR * quick_ns && slower_ns > quick_ns + JUMP_NS;
}

/* A jump may come from the moment and not from the span: a neighbour, or a busy host. So the first
 * span and the large one are timed again, one right after the other. */
static bool confirm_jump(struct session *session, uint64_t span, double *quick_ns, bool *confirmed)
{
    double slower_ns = 0;
    if (!time_span(session, "again", FIRST_SPAN, quick_ns) ||
        !time_span(session, "again", span, &slower_ns))
        return false;
    *confirmed = has_jumped(slower_ns, *quick_ns);
    return true;
}

/* Doubles the working set until reads have become slower twice in a row, or at the largest; 0 if
 * they never do. */
static bool find_drive_cache(struct session *session, uint64_t *cache_bytes)
{
    const uint64_t most = MIN(session->working_set_bytes, LAST_SPAN);
    double quick_ns = INFINITY;
    int jumps = 0;
    *cache_bytes = 0;
    for (uint64_t span = FIRST_SPAN; span <= most && *cache_bytes == 0; span *= 2) {
        double slower_ns = 0;
        bool confirmed = false;
        if (!time_span(session, "cache", span, &slower_ns))
            return false;
        jumps = has_jumped(slower_ns, quick_ns) ? jumps + 1 : 0;
        quick_ns = min_known(quick_ns, slower_ns);
        const int enough = 2 * span > most ? 1 : 2;
        if (jumps < enough)
            continue;
        if (!confirm_jump(session, span, &quick_ns, &confirmed))
            return false;
        *cache_bytes = confirmed ? span >> jumps : 0;
        jumps = 0;
    }
    return true;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* From one sector up to the largest request that is not split, since each piece pays again. */
static struct number_list choose_sizes(const struct session *session, uint64_t span_bytes)
{
    static const uint64_t sixteenths[] = {0, 1, 2, 4, 8, 12, 16};
    const uint64_t sector = session->target.alignment_bytes;
    const uint64_t largest = (uint64_t)min_known(
        min_known(session->target.unsplit_bytes, 512 * KIB), (double)span_bytes);
    struct number_list sizes = session->request.blocks;
    qsort(sizes.at, sizes.count, sizeof sizes.at[0], ascending);
    for (size_t i = 0; session->request.blocks.count == 0 && i < COUNT_OF(sixteenths); i++) {
        const uint64_t size = MAX(largest * sixteenths[i] / 16 / sector, 1) * sector;
        if (sizes.count == 0 || size > sizes.at[sizes.count - 1])
            sizes.at[sizes.count++] = size;
    }
    return sizes;
}

struct estimate {
    struct line line; /* microseconds against bytes */
    double intercept_spread, slope_spread;
    double cpu_share;
};

static struct estimate fit_rounds(struct outcome *outcomes, size_t count)
{
    const struct outcome *used[FIT_POINTS];
    double x[FIT_POINTS];
    double y[FIT_POINTS];
    double intercepts[FIT_ROUNDS];
    double slopes[FIT_ROUNDS];
    double cpu_s = 0;
    double real_s = 0;
    size_t points = 0;
    for (size_t i = 0; i < count; i++) {
        struct probe_row *row = outcomes[i].row;
        if (outcomes[i].rounds < FIT_ROUNDS)
            continue;
        if (row->device_ops > 1.4 * row->ops && row->trusted) {
            text_copy(row->note, sizeof row->note,
                      "its requests were split, so the fit leaves it out");
            continue;
        }
        cpu_s += row->user_s + row->sys_s;
        real_s += row->real_s;
        used[points] = &outcomes[i];
        x[points++] = row->block_bytes;
    }
    for (size_t round = 0; round < FIT_ROUNDS; round++) {
        for (size_t i = 0; i < points; i++)
            y[i] = used[i]->round_p50_us[round];
        const struct line line = fit_line(x, y, points);
        intercepts[round] = line.intercept;
        slopes[round] = line.slope;
    }
    for (size_t i = 0; i < points; i++) {
        double medians[FIT_ROUNDS];
        memcpy(medians, used[i]->round_p50_us, sizeof medians);
        y[i] = used[i]->row->p50_us = median_of(medians, FIT_ROUNDS);
    }
    return (struct estimate){fit_line(x, y, points), fit_spread(intercepts, FIT_ROUNDS),
                             fit_spread(slopes, FIT_ROUNDS), ratio(cpu_s, real_s)};
}

static void conclude(struct session *session, struct estimate estimate, double kernel_us)
{
    struct probe_result *result = &session->result;
    const struct line line = estimate.line;
    if (!result->trusted)
        return;
    if (!(line.intercept > 0 && line.slope > 0 &&
          estimate.intercept_spread < MOST_SPREAD * line.intercept)) {
        result->trusted = false;
        probe_result_warn(result, "the fit is negative or unstable");
        session_say(session,
                    "There is no result: the times do not lie on a steady rising line. Try again "
                    "when the machine is quiet, or with a longer --time.");
        return;
    }
    probe_figure_set(&result->summary, "overhead_us", line.intercept);
    probe_figure_set(&result->summary, "overhead_spread_us", estimate.intercept_spread);
    session_say(session,
                "Each request costs %s (give or take %s) before any data moves; the system call is "
                "%s of that.",
                say_seconds(line.intercept / 1e6).text,
                say_seconds(estimate.intercept_spread / 1e6).text,
                say_seconds(kernel_us / 1e6).text);
    if (estimate.slope_spread < MOST_SPREAD * line.slope) {
        const double kib_s = 1e6 / line.slope / 1024;
        probe_figure_set(&result->summary, "transfer_kib_s", kib_s);
        session_say(session, "Data then moves at %s, so requests under %s are mostly overhead.",
                    say_speed(kib_s).text, say_bytes(line.intercept / line.slope).text);
    } else {
        probe_result_warn(result,
                          "the transfer speed differs too much between repeats to be given");
    }
    session_say(session, "User and system time were %.0f%% of real time.",
                100 * estimate.cpu_share);
}

static bool run(struct session *session)
{
    if (session->request.blocks.count == 1)
        return fail_usage(&session->result.error,
                          "overhead fits a line, so --block needs two sizes or more");
    uint64_t cache_bytes = 0;
    struct step zero = {.name = "zero",
                        .source = SOURCE_ZERO,
                        .mode = MODE_NONE,
                        .block_bytes = 512,
                        .span_bytes = MIB,
                        .time_ns = session->request.time_ns / 4};
    const struct probe_row *kernel = driver_run(session, &zero, NULL);
    if (kernel == NULL || !find_drive_cache(session, &cache_bytes))
        return false;
    probe_figure_set(&session->result.summary, "kernel_overhead_us", kernel->mean_us);
    if (cache_bytes > 0 && session->result.trusted)
        probe_figure_set(&session->result.summary, "drive_cache_kib", (double)cache_bytes / 1024);

    /* Inside the drive's cache, no seek blurs the line. */
    const uint64_t span =
        MIN(cache_bytes > 0 ? cache_bytes / 2 : SPAN_WITHOUT_CACHE, session->working_set_bytes);
    const struct number_list sizes = choose_sizes(session, span);
    struct step steps[NUMBER_LIST_MAX];
    for (size_t i = 0; i < sizes.count; i++) {
        steps[i] = (struct step){.pattern = PATTERN_RANDOM,
                                 .block_bytes = sizes.at[i],
                                 .span_bytes = span,
                                 .primes = i == 0};
        step_name(&steps[i], "size", sizes.at[i]);
    }
    struct outcome *outcomes = memory_new(sizes.count, sizeof *outcomes);
    const bool ran = driver_interleave(session, steps, sizes.count, FIT_ROUNDS, outcomes);
    if (ran)
        conclude(session, fit_rounds(outcomes, sizes.count), kernel->mean_us);
    if (cache_bytes > 0)
        session_say(session, "The drive's cache holds about %s.",
                    say_bytes((double)cache_bytes).text);
    else
        session_say(session, "No drive cache showed up to %s.",
                    say_bytes((double)session->working_set_bytes).text);
    free(outcomes);
    return ran;
}

const struct probe probe_overhead = {
    .about = {"overhead", "A request's fixed cost, the transfer speed, and the drive's cache",
              false},
    .takes = TAKES_BLOCK,
    .size_bytes = 128 * MIB,
    .time_ns = 600 * NS_PER_MS,
    .seeks_drive_cache = true,
    .columns = "step,ops,p50_us,p99_us,real_s,user_s,sys_s,device_ops,spread_pct",
    .bar = "p50_us",
    .summary_keys =
        "overhead_us,overhead_spread_us,transfer_kib_s,kernel_overhead_us,drive_cache_kib",
    .run = run,
};
