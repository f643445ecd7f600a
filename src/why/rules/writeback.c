/* Dirty data reached the point where writers are held, and this disk is draining it. */
#include "why/rules/rule.h"

enum { DIRTY, THRESHOLD, SPEED, HELD_SHARE };

/* Below this, tracing has only seen the brief pauses that keep a copy in step with its disk. */
#define LEAST_HELD_SHARE 0.25
#define LEAST_SECONDS 1.9

/* Of the devices that write a fair part of the writeback, the one where writes queue most. */
static const struct disk_row *draining_device(const struct frame *frame,
                                              const struct disk_row *total)
{
    const struct disk_row *best = NULL;
    double best_load = -1;
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        const struct op_figures *writes = &row->op[OP_WRITE];
        const double load = or_zero(writes->per_s * writes->ms) * (row->parents == NULL ? 1 : 1e-6);
        if (row != total && writes->kib_s > or_zero(total->machine.written_kib_s) / 10 &&
            load > best_load) {
            best = row;
            best_load = load;
        }
    }
    return best;
}

/* A device's or a cgroup's own limit can hold writers long before the machine's is reached. Without
 * tracing, only a look at a writer shows that. */
static double held_share(struct rule_context *context, const struct disk_row *row)
{
    double share = row->throttled_ms / 1000 / row->interval_s;
    if (known(share))
        return share;
    for (const struct device_use *use = rule_users(context, row); use != NULL; use = use->next)
        if (use->process != NULL &&
            text_equal(text_or(use->process->waiting_on, ""), WAITING_THROTTLED))
            share = add_known(share, use->process->wait_pct / 100);
    return share;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    const double dirty =
        total != NULL ? total->machine.dirty_kib + or_zero(total->machine.writeback_kib) : UNKNOWN;
    const double threshold = total != NULL ? row_throttle_kib(total) : UNKNOWN;
    const struct disk_list rows = rule_rows(context);
    bool named = false;
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        const double held = held_share(context, row);
        if (!(held >= LEAST_HELD_SHARE))
            continue;
        if (known(row->throttled_ms) || layer_takes_time(frame, row))
            rule_report(context, &(struct match){
                                     row, true,
                                     .figures = {dirty, threshold, row->op[OP_WRITE].kib_s, held}});
        named = true;
    }
    const struct disk_row *row = !named && total != NULL && threshold > 0 && dirty >= threshold
                                     ? draining_device(frame, total)
                                     : NULL;
    if (row != NULL)
        rule_report(context, &(struct match){
                                 row, true,
                                 .figures = {dirty, threshold, row->op[OP_WRITE].kib_s, UNKNOWN}});
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double *mean = subject->means;
    draft_say(draft, "%s held its writers for %s, draining at %s", episode->device,
              say_seconds(subject->length_s).text, say_speed(mean[SPEED]).text);
    if (episode->peaks[DIRTY] >= mean[THRESHOLD])
        draft_say(draft, " with %s dirty, past the %s at which the kernel pauses them",
                  say_bytes(episode->peaks[DIRTY] * 1024).text,
                  say_bytes(mean[THRESHOLD] * 1024).text);
    else
        draft_say(draft,
                  " while they were paused for %s of each second, by a limit on dirty data "
                  "of the device's or their cgroup's own",
                  say_seconds(mean[HELD_SHARE]).text);
    draft_advise(draft, "write less at once, or to a faster disk");
}

const struct rule rule_writeback = {.pause_s = 5,
                                    .explains = KIND(tail) | ANY_LIMIT,
                                    .look = look,
                                    .is_confirmed = is_confirmed,
                                    .describe = describe,
                                    .suspicion = suspect_writer};
