/* An array lacks a member, or multipath a path. */
#include "why/faults/rule.h"

/* Each device of a btrfs has the filesystem's health, which is one finding. */
static bool repeats_an_earlier(struct disk_list rows, size_t index)
{
    const struct disk_row *row = rows.rows[index];
    for (size_t i = 0; i < index && row->filesystem_id != NULL; i++)
        if (text_equal(text_or(rows.rows[i]->filesystem_id, ""), row->filesystem_id) &&
            text_equal(text_or(rows.rows[i]->health, ""), row->health) && row->type != TYPE_MD)
            return true;
    return false;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    (void)frame;
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++)
        if (has_health(rows.rows[i], "degraded") && !repeats_an_earlier(rows, i))
            rule_report(context,
                        &(struct match){rows.rows[i], true, .other = rows.rows[i]->health_detail});
}

/* The device's type does not say what is degraded: btrfs may stand on LUKS or on an array. The
 * sentence of its health does, in every release. */
static const char *remedy(const struct episode *episode)
{
    const char *detail = text_or(episode->other, "");
    if (strstr(detail, "btrfs lacks") != NULL)
        return "see which device 'btrfs filesystem show' misses, and put another in with btrfs "
               "replace";
    if (strstr(detail, " paths ") != NULL && episode->type == TYPE_DM)
        return "see which path 'multipath -ll' shows as failed, and mend its link";
    if (strstr(detail, " paths ") != NULL)
        return "see which path 'nvme list-subsys' shows as down, and mend its link";
    if (episode->type == TYPE_DM)
        return "see which member has failed with lvs or dmsetup, and replace it with lvconvert";
    if (episode->type == TYPE_MD)
        return "see which member is lost with 'mdadm --detail', and replace it";
    return "restore the member or the path that is lost";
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
    draft_advise(draft, "%s", remedy(episode));
}

const struct rule rule_degraded = {.pause_s = 30,
                                   .explains = KIND(slowdown),
                                   .look = look,
                                   .is_confirmed = is_confirmed,
                                   .describe = describe};
