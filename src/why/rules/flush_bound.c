/* The disk spends its time on flushes: a sync-heavy workload. */
#include "why/rules/rule.h"

enum { FLUSHES, SHARE_PCT };

/* A disk does one flush at a time, so their times add up to a true share of the interval. */
#define LEAST_SHARE_PCT 40.0
/* One long flush after a large write is not a sync-heavy workload. */
#define LEAST_FLUSHES_S 5.0
#define LEAST_SMALL_FLUSHES_S 1.5
#define LEAST_SECONDS 1.9

/* Other requests that are in flight for this share of the time are what a flush may be waiting for.
 */
#define CROWDING_SHARE 0.5
#define OWN_COST_FACTOR 3.0
#define BULK_KIB_PER_FLUSH 128.0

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

static bool is_a_workload(const struct disk_row *row)
{
    const double flushes_s = row->op[OP_FLUSH].per_s;
    const bool follows_bulk = !(row->op[OP_WRITE].kib_s < BULK_KIB_PER_FLUSH * flushes_s);
    return flushes_s >= (follows_bulk ? LEAST_FLUSHES_S : LEAST_SMALL_FLUSHES_S);
}

static void look(struct rule_context *context, const struct frame *frame)
{
    (void)frame;
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        const struct op_figures *flushes = &row->op[OP_FLUSH];
        const double share_pct = flushes->per_s * flushes->ms / 10;
        /* A multipath head only repeats the flushes of its paths. */
        const bool is_sum = row->type == TYPE_DISK && row->parents != NULL;
        if (share_pct >= LEAST_SHARE_PCT && is_a_workload(row) && !is_sum &&
            !queue_behind_others(row) && !flushes_have_tail(row))
            rule_report(
                context,
                &(struct match){row, true, .figures = {flushes->per_s, min_known(share_pct, 100)}});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

/* Without tracing, whoever syncs is the writer that waits. */
static double suspect_syncer(const struct user_total *program)
{
    if (program->syncs > 0)
        return program->syncs;
    return suspect_writer(program) > 0 ? suspect_waiter(program) / 1000 : 0;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const double *mean = subject->means;
    const struct user_total *syncer = subject->suspect;
    draft_say(draft, "%s spent %.0f%% of %s on flushes (%s a second, %s each)",
              subject->episode->device, mean[SHARE_PCT], say_seconds(subject->length_s).text,
              say_number(mean[FLUSHES]).text,
              say_seconds(mean[SHARE_PCT] / 100 / mean[FLUSHES]).text);
    if (syncer != NULL && syncer->syncs > 0)
        draft_say(draft, ". %s syncs %s%s%s times a second", program_name_of(syncer).text,
                  draft->file, draft->file[0] != '\0' ? " " : "",
                  say_number(syncer->syncs / subject->episode->matched_s).text);
    draft_advise(draft, "sync less often, or use a drive whose cache survives a power cut");
}

const struct rule rule_flush_bound = {.pause_s = 5,
                                      .explains = SLOWNESS,
                                      .look = look,
                                      .is_confirmed = is_confirmed,
                                      .describe = describe,
                                      .suspicion = suspect_syncer};
