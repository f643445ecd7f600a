/* Requests fail, or a device or a filesystem has gone offline or read-only. */
#include "why/faults/rule.h"

enum { ERRORS_S, IS_OFFLINE, IS_READ_ONLY };

/* Release 2.0 also wrote a few harmless commands into `errors`, and kept only its health clear. */
static bool has_failures(const struct disk_row *row)
{
    return row->errors > 0 &&
           (known(row->oldest_ms) || row->health == NULL || has_health(row, "errors"));
}

static bool fails(const struct disk_row *row)
{
    return has_failures(row) || has_health(row, "offline") || has_health(row, "read-only");
}

/* A path or a member is gone, and the rest do its work: no program sees that, and it is `degraded`.
 */
static bool is_made_up_for(struct disk_list rows, const struct disk_row *row,
                           const struct frame *frame)
{
    for (size_t i = 0; i < rows.count && !has_failures(row); i++)
        if (rows.rows[i] != row && has_health(rows.rows[i], "degraded") && !fails(rows.rows[i]) &&
            frame_is_over(frame, rows.rows[i]->device, row->device))
            return true;
    return false;
}

static bool note_failing(void *context, const struct disk_row *row)
{
    *(size_t *)context += fails(row);
    return true;
}

static bool is_lowest_failing(const struct frame *frame, const struct disk_row *row)
{
    size_t failing = 0;
    frame_walk_down(frame, row, note_failing, &failing);
    return failing == 1;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        const bool matches =
            fails(row) && is_lowest_failing(frame, row) && !is_made_up_for(rows, row, frame);
        if (!matches && !known(row->errors))
            continue;
        rule_report(
            context,
            &(struct match){row, matches,
                            .figures = {row->errors / row->interval_s, has_health(row, "offline"),
                                        has_health(row, "read-only")},
                            .other = text_or(row->error_name, row->health_detail)});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    (void)episode;
    return true;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double count = episode->sums.weighted[ERRORS_S];
    const bool is_read_only = episode->peaks[IS_READ_ONLY] > 0;
    if (episode->peaks[IS_OFFLINE] > 0)
        draft_say(draft, "%s is offline", subject->place);
    else if (is_read_only)
        draft_say(draft, "%s has become read-only", subject->place);
    else
        draft_say(draft, "%s had %.0f error%s in %s", subject->place, max_known(1, count),
                  count >= 1.5 ? "s" : "", subject->length.text);
    if (!text_empty(episode->other))
        draft_say(draft, " (%s)", episode->other);
    if (subject->suspect != NULL && !subject_has_waiter(subject, subject->suspect))
        draft_add_victim(draft, subject, subject->suspect);
    draft_advise(draft, "read the kernel's log with dmesg, and ");
    if (episode->type == TYPE_NFS)
        draft_advise(draft, "check the server's export and its log");
    else if (episode->type == TYPE_MD)
        draft_advise(draft, "see with mdadm which of its members are missing");
    else if (is_read_only)
        draft_advise(draft, "mend the cause and check the filesystem before it is written again");
    else
        draft_advise(draft,
                     "check the drive's health and its cable; copy what has no backup first");
}

const struct rule rule_errors = {.pause_s = 30,
                                 .explains = KIND(slow_member) | SLOWNESS,
                                 .look = look,
                                 .is_confirmed = is_confirmed,
                                 .describe = describe,
                                 .suspicion = suspect_mover,
                                 .suspect_is_victim = true};
