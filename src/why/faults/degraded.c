/* An array lacks a member, or multipath a path. */
#include "why/rules/rule.h"

static void look(struct rule_context *context, const struct frame *frame)
{
    (void)frame;
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++)
        if (has_health(rows.rows[i], "degraded"))
            rule_report(context,
                        &(struct match){rows.rows[i], true, .other = rows.rows[i]->health_detail});
}

static bool is_confirmed(const struct episode *episode)
{
    (void)episode;
    return true;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    draft_say(draft, "%s is degraded", subject->place);
    if (!text_empty(episode->other))
        draft_say(draft, " (%s)", episode->other);
    draft_say(draft, ", so the rest do its work, and another failure may lose it");
    if (episode->type == TYPE_MD)
        draft_advise(draft, "replace the member that mdadm shows as lost");
    else if (episode->type == TYPE_DM)
        draft_advise(draft, "restore the member or path that 'dmsetup status' shows as failed");
    else
        draft_advise(draft, "replace the member that 'btrfs filesystem show' misses");
}

const struct rule rule_degraded = {.pause_s = 30,
                                   .explains = KIND(slowdown),
                                   .look = look,
                                   .is_confirmed = is_confirmed,
                                   .describe = describe};
