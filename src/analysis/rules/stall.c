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

static bool note_holding_disk(void *context, const struct disk_row *row)
{
    *(bool *)context |= row->parents == NULL && !(row->queue == 0 && row->state == STATE_OK);
    return true;
}

/* A volume's requests can be held before they reach any disk, and then no disk is to blame. */
static const char *place_of(const struct frame *frame, const struct disk_row *row)
{
    bool disk_may_hold = false;
    if (row->type == TYPE_NFS)
        return "server";
    if (row->type != TYPE_DM && row->type != TYPE_MD)
        return NULL;
    frame_walk_down(frame, row, note_holding_disk, &disk_may_hold);
    return disk_may_hold || frame_parents(frame, row).count == 0 ? NULL : "stack";
}

static void look(struct rule_context *context, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row->state == STATE_STALLED && row->type != TYPE_TOTAL && is_lowest_stalled(frame, row))
            rule_report(context,
                        &(struct match){row, true, {[QUEUE] = row->queue}, place_of(frame, row)});
    }
}

/* The state itself takes a second to arise. */
static bool is_confirmed(const struct episode *episode)
{
    (void)episode;
    return true;
}

static const char *advice_for(const char *place)
{
    if (text_equal(place, "server"))
        return "its NFS server does not answer; check the server, and the network to it";
    if (text_equal(place, "stack"))
        return "the disks under it hold none of them; look for a cgroup's I/O limit, a suspended "
               "volume or a full thin pool";
    return "check the kernel's log, and the drive, its cable or its server";
}

static void describe(const struct episode *episode, char *text, size_t size)
{
    text_format(text, size, "%s stalled for %s with %s in flight and none completed: %s",
                episode->device, say_seconds(episode->length_s).text,
                episode->peaks[QUEUE] > 0 ? say_number(episode->peaks[QUEUE]).text : "requests",
                advice_for(episode->other));
}

const struct rule rule_stall = {"stall", ANYONE, 1, 0, look, is_confirmed, describe};
