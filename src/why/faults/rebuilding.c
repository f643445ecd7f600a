/* An array's resync, recovery or check competes with its users. */
#include "why/faults/rule.h"

enum { DONE_PCT, MEMBERS_KIB_S, USERS_KIB_S, USERS_MS };

#define LEAST_SECONDS 0.9

static double moved_kib_s(const struct disk_row *row)
{
    return or_zero(row->op[OP_READ].kib_s) + or_zero(row->op[OP_WRITE].kib_s);
}

static double busiest_member_kib_s(const struct frame *frame, const struct disk_row *array)
{
    const struct disk_list members = frame_parents(frame, array);
    double most = UNKNOWN;
    for (size_t i = 0; i < members.count; i++)
        most = max_known(most, moved_kib_s(members.rows[i]));
    return most;
}

/* A check of an array that nobody uses is upkeep. Until a rebuild ends, redundancy is lacking. */
static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        if (!has_health(row, "rebuilding") && !(has_health(row, "checking") && row->ops_s > 0))
            continue;
        rule_report(context,
                    &(struct match){row, true,
                                    .figures = {row->rebuild_pct, busiest_member_kib_s(frame, row),
                                                moved_kib_s(row), row->op_ms},
                                    .other = row->health_detail});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double *mean = subject->means;
    draft_say(draft, "%s is at work on itself (%s)", subject->place,
              text_or(episode->other, "a rebuild or a check"));
    if (known(episode->lasts[DONE_PCT]))
        draft_say(draft, ", and %.0f%% done", episode->lasts[DONE_PCT]);
    if (known(mean[MEMBERS_KIB_S]))
        draft_say(draft, ". Its busiest member moves %s, and its users get %s",
                  say_speed(mean[MEMBERS_KIB_S]).text, say_speed(mean[USERS_KIB_S]).text);
    if (mean[USERS_MS] > 0)
        draft_say(draft, " at %s a request", say_ms(mean[USERS_MS]).text);
    draft_advise(draft, "wait for it, or slow it with ");
    if (episode->type == TYPE_MD)
        draft_advise(draft, "/sys/block/%s/md/sync_speed_max", episode->device);
    else
        draft_advise(draft, "lvchange --maxrecoveryrate");
}

const struct rule rule_rebuilding = {.pause_s = 30,
                                     .explains = KIND(degraded) | KIND(slow_member) |
                                                 KIND(writeback) | SLOWNESS,
                                     .look = look,
                                     .is_confirmed = is_confirmed,
                                     .describe = describe};
