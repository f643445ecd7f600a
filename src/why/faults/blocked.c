/* Processes wait on a frozen filesystem or a suspended volume, while the disk is idle. */
#include "why/faults/rule.h"

enum { IS_SUSPENDED };

/* A snapshot does either for a moment. */
#define LEAST_SECONDS 1.9

static bool holds_frozen_out(struct rule_context *context, const struct disk_row *row)
{
    for (const struct device_use *use = rule_users(context, row); use != NULL; use = use->next) {
        const struct process_row *process = use->process;
        if (process != NULL && text_equal(text_or(process->waiting_on, ""), WAITING_FROZEN) &&
            text_equal(text_or(process->waiting_device, "total"), row->device))
            return true;
    }
    return false;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const bool has_processes = frame_current_table(frame, &process_schema)->count > 0;
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++)
        if (has_health(rows.rows[i], "suspended"))
            rule_report(context, &(struct match){rows.rows[i], true, .figures = {true},
                                                 .other = rows.rows[i]->label});
    for (size_t i = 0; has_processes && i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (holds_frozen_out(context, row) && !has_health(row, "suspended"))
            rule_report(context, &(struct match){row, true, .figures = {false}});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS && episode->matches > 1;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const struct phrase length = say_seconds(subject->length_s);
    if (episode->lasts[IS_SUSPENDED] == 0) {
        draft_say(draft, "%s is frozen, so its writers have waited for %s with the disk idle",
                  episode->type == TYPE_TOTAL ? "A filesystem" : subject->place, length.text);
        draft_advise(draft,
                     "find the snapshot or backup that froze it, and thaw it if that has died");
        advise_change(draft, "To thaw it", ARGUMENTS("fsfreeze", "-u", "--", episode->mount),
                      ARGUMENTS("fsfreeze", "-f", "--", episode->mount));
        return;
    }
    draft_say(draft, "%s is suspended, and has held every request for %s", subject->place,
              length.text);
    if (episode->type != TYPE_DM) {
        draft_advise(draft, "check its link, and the kernel's log");
        return;
    }
    draft_advise(draft, "find the command that suspended it, and resume it if that has died");
    advise_change(draft, "To resume it", ARGUMENTS("dmsetup", "resume", "--", episode->other),
                  ARGUMENTS("dmsetup", "suspend", "--", episode->other));
}

const struct rule rule_blocked = {.pause_s = 1,
                                  .explains = KIND(stall) | KIND(writeback) | SLOWNESS,
                                  .look = look,
                                  .is_confirmed = is_confirmed,
                                  .describe = describe};
