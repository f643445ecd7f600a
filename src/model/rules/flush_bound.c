/* The disk spends its time on flushes: a sync-heavy workload. */
#include "model/rules/rule.h"
#include "util/text.h"

enum { FLUSHES, SHARE_PCT };

/* A disk does one flush at a time, so their times add up to a true share of the interval. */
#define LEAST_SHARE_PCT 40.0
/* One long flush after a large write is not a sync-heavy workload. */
#define LEAST_FLUSHES_S 5.0
#define LEAST_SECONDS 1.9

static void look(struct lookout *lookout, const struct frame *frame)
{
    for (size_t i = 0; i < frame->count; i++) {
        const struct row *row = &frame->rows[i];
        const struct op_figures *flushes = &row->op[OP_FLUSH];
        const double share_pct = flushes->per_s * flushes->ms / 10;
        if (share_pct >= LEAST_SHARE_PCT && flushes->per_s >= LEAST_FLUSHES_S &&
            row->type != TYPE_TOTAL)
            lookout_report(
                lookout,
                &(struct sighting){row, true, {flushes->per_s, min_known(share_pct, 100)}, NULL});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct episode *episode, char *text, size_t size)
{
    const double *mean = episode->means;
    text_format(text, size,
                "%s spent %.0f%% of %s on flushes (%s a second, %s each): sync less often, or use "
                "a drive whose cache survives a power cut",
                episode->device, mean[SHARE_PCT], say_seconds(episode->length_s).text,
                say_number(mean[FLUSHES]).text,
                say_seconds(mean[SHARE_PCT] / 100 / mean[FLUSHES]).text);
}

const struct rule rule_flush_bound = {"flush_bound", 0, 5, look, is_confirmed, describe};
