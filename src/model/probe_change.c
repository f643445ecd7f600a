#include "model/probe_change.h"

#include <strings.h>

#include "util/text.h"

/* Repeats within one run understate how much two runs differ. */
#define LEAST_SPREAD_PCT 2.0
/* A percentile is within 3.1% in each run, and an extreme is a single request. */
#define LEAST_PERCENTILE_SPREAD_PCT 6.2
#define LEAST_EXTREME_SPREAD_PCT 100.0

/* A column that was removed from the old file matches anything. */
static bool same_or_unknown(double now, double before)
{
    return !known(now) || !known(before) || now == before;
}

const struct probe_row *probe_result_find_row(const struct probe_result *old,
                                              const struct probe_row *row)
{
    for (size_t i = 0; i < old->row_count; i++) {
        const struct probe_row *before = &old->rows[i];
        if (strcasecmp(before->step, row->step) == 0 &&
            same_or_unknown(row->depth, before->depth) &&
            same_or_unknown(row->block_bytes, before->block_bytes) &&
            (before->mode[0] == '\0' || strcasecmp(before->mode, row->mode) == 0))
            return before;
    }
    return NULL;
}

double probe_row_change_pct(const struct probe_row *row, const struct probe_row *before)
{
    const double factor =
        before->ops_s > 0 ? row->ops_s / before->ops_s : ratio(row->kib_s, before->kib_s);
    return 100 * (factor - 1);
}

const char *probe_row_change_word(const struct probe_row *row, const struct probe_row *before)
{
    const double change = probe_row_change_pct(row, before);
    if (!known(change))
        return NULL;
    if (fabs(change) <=
        max_known(LEAST_SPREAD_PCT, or_zero(row->spread_pct) + or_zero(before->spread_pct)))
        return "noise";
    return change > 0 ? "faster" : "slower";
}

static bool ends_with(const char *key, const char *ending)
{
    return strlen(key) >= strlen(ending) && text_equal(key + strlen(key) - strlen(ending), ending);
}

static bool is_extreme(const char *key)
{
    return text_has_word("min_us max_us p999_us", ' ', key);
}

static bool is_of_tail(const char *key)
{
    return is_extreme(key) || ends_with(key, "p99_us") ||
           text_has_word("p90_us slowdown_factor", ' ', key);
}

static double spread_of(const char *key, const struct probe_row *row)
{
    if (row == NULL)
        return 0;
    return or_zero(max_known(row->spread_pct, is_of_tail(key) ? row->p99_spread_pct : 0));
}

/* A figure that comes from several rows is as unsteady as the worst of them. */
static double noise_pct(const struct probe_result *result, const struct probe_result *old,
                        const struct probe_figure *figure)
{
    const char *key = figure->key;
    double noise = ends_with(key, "p50_us") || is_of_tail(key) ? LEAST_PERCENTILE_SPREAD_PCT
                                                               : LEAST_SPREAD_PCT;
    if (is_extreme(key))
        noise = LEAST_EXTREME_SPREAD_PCT;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *row = &result->rows[i];
        if (figure->row_from_1 == 0 || figure->row_from_1 == i + 1)
            noise = max_known(noise, spread_of(key, row) +
                                         spread_of(key, probe_result_find_row(old, row)));
    }
    return noise;
}

struct figure_change probe_figure_change(const struct probe_result *result,
                                         const struct probe_result *old,
                                         const struct probe_figure *figure)
{
    const struct probe_figure *before = probe_figure_find(&old->summary, figure->key);
    const double factor = before != NULL ? ratio(figure->number, before->number) : UNKNOWN;
    struct figure_change change = {100 * (factor - 1), NULL};
    if (!known(factor))
        return change;
    /* By the factor, so that a fall to a third counts for as much as a rise to three times. */
    if (100 * (max_known(factor, 1 / factor) - 1) <= noise_pct(result, old, figure))
        change.word = "noise";
    else if (ends_with(figure->key, "_s"))
        change.word = factor > 1 ? "faster" : "slower";
    else if (ends_with(figure->key, "_us"))
        change.word = factor > 1 ? "slower" : "faster";
    else
        change.word = factor > 1 ? "higher" : "lower";
    return change;
}
