/* Dirty data reached the point where writers are held, and this disk is draining it. */
#include "analysis/rules/rule.h"
#include "util/text.h"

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

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    const double dirty =
        total != NULL ? total->machine.dirty_kib + or_zero(total->machine.writeback_kib) : UNKNOWN;
    const double threshold = total != NULL ? row_throttle_kib(total) : UNKNOWN;
    bool named = false;
    /* A device's own limit can hold its writers long before the machine's is reached. */
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        const double held = row->throttled_ms / 1000 / row->interval_s;
        if (row != total && held >= LEAST_HELD_SHARE) {
            rule_report(context,
                        &(struct match){
                            row, true, {dirty, threshold, row->op[OP_WRITE].kib_s, held}, NULL});
            named = true;
        }
    }
    const struct disk_row *row = !named && total != NULL && threshold > 0 && dirty >= threshold
                                     ? draining_device(frame, total)
                                     : NULL;
    if (row != NULL)
        rule_report(
            context,
            &(struct match){row, true, {dirty, threshold, row->op[OP_WRITE].kib_s, UNKNOWN}, NULL});
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct episode *episode, char *text, size_t size)
{
    text_format(text, size, "%s held its writers for %s, draining at %s", episode->device,
                say_seconds(episode->length_s).text, say_speed(episode->means[SPEED]).text);
    if (episode->peaks[DIRTY] >= episode->means[THRESHOLD])
        text_append(text, size, " with %s dirty, past the %s at which the kernel pauses them",
                    say_bytes(episode->peaks[DIRTY] * 1024).text,
                    say_bytes(episode->means[THRESHOLD] * 1024).text);
    else
        text_append(text, size, " while they were paused for %s of each second",
                    say_seconds(episode->means[HELD_SHARE]).text);
    text_append(text, size, ": write less at once, or to a faster disk");
}

const struct rule rule_writeback = {"writeback", WRITERS, 0, 5, look, is_confirmed, describe};
