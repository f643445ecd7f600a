/* The disk spends its time on flushes: a sync-heavy workload. */
#include "analysis/rules/rule.h"
#include "util/text.h"

enum { FLUSHES, SHARE_PCT };

/* A disk does one flush at a time, so their times add up to a true share of the interval. */
#define LEAST_SHARE_PCT 40.0
/* One long flush after a large write is not a sync-heavy workload. */
#define LEAST_FLUSHES_S 5.0
#define LEAST_SECONDS 1.9

/* Other requests that are in flight for this share of the time are what a flush may be waiting for.
 */
#define CROWDING_SHARE 0.5
#define OWN_COST_FACTOR 3.0
#define BULK_KIB_PER_FLUSH 128.0

static double in_flight(const struct op_figures *requests)
{
    return requests->per_s * requests->ms / 1000;
}

/* A flush's time includes its wait in the queue, so behind a backup a cheap one looks dear. */
static bool queue_behind_others(const struct disk_row *row)
{
    const struct op_figures *flushes = &row->op[OP_FLUSH];
    const struct op_figures *writes = &row->op[OP_WRITE];
    const struct op_figures *others[] = {&row->op[OP_READ], &row->op[OP_DISCARD]};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (in_flight(others[i]) >= CROWDING_SHARE && flushes->ms < OWN_COST_FACTOR * others[i]->ms)
            return true;
    /* Writes wait for their own flushes, so only their bulk tells that they are another load. */
    return writes->kib_s >= BULK_KIB_PER_FLUSH * flushes->per_s &&
           in_flight(writes) - in_flight(flushes) >= CROWDING_SHARE;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        const struct op_figures *flushes = &row->op[OP_FLUSH];
        const double share_pct = flushes->per_s * flushes->ms / 10;
        /* A multipath head only repeats the flushes of its paths. */
        const bool is_sum =
            row->type == TYPE_TOTAL || (row->type == TYPE_DISK && row->parents != NULL);
        if (share_pct >= LEAST_SHARE_PCT && flushes->per_s >= LEAST_FLUSHES_S && !is_sum &&
            !queue_behind_others(row))
            rule_report(context, &(struct match){
                                     row, true, {flushes->per_s, min_known(share_pct, 100)}, NULL});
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

const struct rule rule_flush_bound = {"flush_bound", WRITERS, 0, 5, look, is_confirmed, describe};
