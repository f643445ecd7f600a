/* Requests were in flight and none completed. */
#include "analysis/rules/rule.h"
#include "util/text.h"

enum { QUEUE };

/* A hang stalls all that stands on the device too; the lowest one is to blame. */
static bool is_lowest_stalled(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_list parents = frame_parents(frame, row);
    for (size_t i = 0; i < parents.count; i++)
        if (parents.rows[i]->state == STATE_STALLED)
            return false;
    return true;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row->state == STATE_STALLED && row->type != TYPE_TOTAL && is_lowest_stalled(frame, row))
            rule_report(context, &(struct match){row, true, {[QUEUE] = row->queue}, NULL});
    }
}

/* The state itself takes a second to arise. */
static bool is_confirmed(const struct episode *episode)
{
    (void)episode;
    return true;
}

static void describe(const struct episode *episode, char *text, size_t size)
{
    text_format(text, size,
                "%s stalled for %s with %s in flight and none completed: check the kernel's "
                "log, and the drive, its cable or its server",
                episode->device, say_seconds(episode->length_s).text,
                episode->peaks[QUEUE] > 0 ? say_number(episode->peaks[QUEUE]).text : "requests");
}

const struct rule rule_stall = {"stall", ANYONE, 1, 0, look, is_confirmed, describe};
