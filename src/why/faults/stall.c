/* Requests were in flight and none completed. */
#include "why/faults/rule.h"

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
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        if (row->state == STATE_STALLED && is_lowest_stalled(frame, row))
            rule_report(context, &(struct match){row, true, .figures = {[QUEUE] = row->queue},
                                                 .other = place_of(frame, row)});
    }
}

/* The state itself takes a second to arise. */
static bool is_confirmed(const struct episode *episode)
{
    (void)episode;
    return true;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const char *place = text_or(episode->other, "");
    draft_say(draft, "%s stalled for %s with %s in flight and none completed",
              subject->episode->device, subject->length.text,
              episode->peaks[QUEUE] > 0 ? say_number(episode->peaks[QUEUE]).text : "requests");
    if (text_equal(place, "server")) {
        draft_say(draft, ", since its NFS server does not answer");
        draft_advise(draft, "check the server, and the network to it");
    } else if (text_equal(place, "stack")) {
        draft_say(draft, ", and the disks under it hold none of them");
        draft_advise(draft,
                     "look for a cgroup's I/O limit, a suspended volume or a full thin pool");
    } else {
        draft_advise(draft, "check the kernel's log, and the drive, its cable or its server");
    }
}

const struct rule rule_stall = {.lead_s = 1,
                                .explains = KIND(slow_member) | KIND(writeback) | SLOWNESS,
                                .look = look,
                                .is_confirmed = is_confirmed,
                                .describe = describe,
                                .suspicion = suspect_mover,
                                .suspect_is_victim = true};
