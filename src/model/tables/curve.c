#include "model/tables/curve.h"

#include "util/text.h"

/* A smaller gain is within the error of the estimate. */
#define LEAST_GAIN_PCT 3.0
/* From this share of first reads on, scattered ones may yet be read again, and far apart. */
#define UNSETTLED_PCT 25.0
#define ONE_PASS_PCT 90.0
#define UNEXPLAINED_PCT 15.0

#define FIGURE(field, unit, help) \
    COLUMN_FIELD(struct curve_row, field, STORE_NUMBER, unit, #field, 6, 0, help)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct curve_row)},
    {INTERVAL_COLUMN(struct curve_row)},
    {FIGURE(working_set_bytes, UNIT_BYTES, "What the reads go over")},
    {FIGURE(cache_bytes, UNIT_BYTES, "Today's cache, with the free memory")},
    {FIGURE(hit_pct, UNIT_PERCENT, "Hits at that size")},
    {FIGURE(enough_bytes, UNIT_BYTES, "The size beyond which more gives little")},
    {FIGURE(enough_hit_pct, UNIT_PERCENT, "Hits at that size")},
    {FIGURE(first_pct, UNIT_PERCENT, "Reads of what was not read before")},
    {FIGURE(streamed_pct, UNIT_PERCENT, "First reads that were in sequence")},
    {FIGURE(missed_pct, UNIT_PERCENT, "What the cache really fetched, of what was asked")},
    {FIGURE(step_bytes, UNIT_BYTES, "The sizes are multiples of this")},
    {COLUMN_FIELD(struct curve_row, hits, STORE_POINTER, UNIT_TEXT, "hits", 12, 0, "In per cent, at each size")},
};
// clang-format on

const struct schema curve_schema = {COLUMNS_OF(columns), .name = "curve",
                                    .row_size = sizeof(struct curve_row)};

void curve_set_points(struct curve_row *curve, const double hits[CURVE_POINTS], struct arena *texts)
{
    char text[CURVE_POINTS * NUMBER_TEXT_MAX];
    size_t length = 0;
    for (size_t i = 0; i < CURVE_POINTS; i++) {
        length += format_fixed(text + length, hits[i], 0);
        text[length++] = ' ';
    }
    curve->hits = arena_text(texts, text, length - 1);
}

size_t curve_points(const struct curve_row *curve, double hits[CURVE_POINTS])
{
    const char *at = curve->step_bytes > 0 ? text_or(curve->hits, "") : "";
    size_t count = 0;
    for (uint64_t hit = 0; count < CURVE_POINTS && scan_u64(&at, &hit);)
        hits[count++] = (double)MIN(hit, 100);
    return count;
}

enum verdict { TOO_LITTLE, MORE_HELPS, ONE_PASS, ENOUGH, HELD_BACK };

static enum verdict verdict_of(const struct curve_row *curve)
{
    if (!known(curve->hit_pct))
        return TOO_LITTLE;
    if (curve->enough_hit_pct - curve->hit_pct >= LEAST_GAIN_PCT)
        return MORE_HELPS;
    if (curve->first_pct - curve->streamed_pct >= UNSETTLED_PCT)
        return TOO_LITTLE;
    if (curve->first_pct >= ONE_PASS_PCT)
        return ONE_PASS;
    return curve->missed_pct > 100 - curve->hit_pct + UNEXPLAINED_PCT ? HELD_BACK : ENOUGH;
}

double curve_wanted_bytes(const struct curve_row *curve)
{
    const enum verdict verdict = verdict_of(curve);
    if (verdict == TOO_LITTLE)
        return UNKNOWN;
    return verdict == MORE_HELPS ? curve->enough_bytes - curve->cache_bytes : 0;
}

double curve_spared_by_double(const struct curve_row *curve)
{
    const enum verdict verdict = verdict_of(curve);
    double hits[CURVE_POINTS];
    const size_t count = curve_points(curve, hits);
    if (verdict == ONE_PASS || verdict == ENOUGH)
        return 0;
    if (verdict != MORE_HELPS || count == 0)
        return UNKNOWN;
    const double steps = min_known(2 * curve->cache_bytes / curve->step_bytes, (double)count);
    const double gain_pct = hits[(size_t)max_known(1, steps) - 1] - curve->hit_pct;
    return max_known(0, gain_pct) / (100 - curve->hit_pct);
}

static void explain_verdict(const struct curve_row *curve, enum verdict verdict, struct buf *out)
{
    const struct phrase today = say_bytes(curve->cache_bytes);
    switch (verdict) {
    case TOO_LITTLE:
        buf_add_text(out, "Too little has been read twice to know what more cache would give.");
        break;
    case MORE_HELPS:
        buf_printf(out, "With %s more cache, misses would fall from %.0f%% to %.0f%%.",
                   say_bytes(curve_wanted_bytes(curve)).text, 100 - curve->hit_pct,
                   100 - curve->enough_hit_pct);
        break;
    case ONE_PASS:
        buf_add_text(out, "No size of cache would help: it is one pass over the data so far.");
        break;
    case ENOUGH:
        buf_printf(out, "More cache would not help: what is read again fits in today's %s.",
                   today.text);
        break;
    case HELD_BACK:
        buf_printf(out,
                   "With %s of cache, misses would be %.0f%%, and there is room for %s. Yet %.0f%% "
                   "missed: look for a memory limit, evictions or wasted read-ahead.",
                   say_bytes(curve->enough_bytes).text, 100 - curve->enough_hit_pct, today.text,
                   curve->missed_pct);
        break;
    }
}

void curve_explain(const struct curve_row *curve, struct buf *out)
{
    const enum verdict verdict = verdict_of(curve);
    if (known(curve->working_set_bytes))
        buf_printf(out, "The reads go over %s%s. ", verdict == TOO_LITTLE ? "at least " : "",
                   say_bytes(curve->working_set_bytes).text);
    explain_verdict(curve, verdict, out);
    if ((verdict == MORE_HELPS || verdict == ENOUGH) && curve->first_pct >= 10)
        buf_printf(out, " First reads, %.0f%%, count as misses.", curve->first_pct);
    buf_add_text(out, " Mapped and direct reads are not seen.");
}
