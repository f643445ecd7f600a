/* Calls are refused for want of space; or a filesystem or thin pool that is being written has no
 * space or inodes left, or soon will not. */
#include "why/faults/rule.h"

enum { USED_PCT, FREE_KIB, INODES_PCT, IS_FULL, IS_POOL, OVER_QUOTA };

/* Any large copy would fill its disk if it went on, so a forecast counts only near the end. */
#define WATCHED_PCT 80.0
#define WATCHED_HORIZON_S 30.0
#define NEARLY_FULL_PCT 90.0
#define NEARLY_FULL_HORIZON_S 600.0
#define LEAST_TREND_S 2.9

static bool is_pool(const struct disk_row *row)
{
    return known(row->pool_metadata_pct);
}

static bool stands_on_full_pool(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_list parents = frame_parents(frame, row);
    for (size_t i = 0; i < parents.count; i++)
        if (is_pool(parents.rows[i]) && has_health(parents.rows[i], "full"))
            return true;
    return false;
}

struct writers {
    bool any;
    const struct process_row *refused; /* or NULL */
};

static struct writers writers_of(struct rule_context *context, const struct disk_row *row)
{
    struct writers writers = {false, NULL};
    for (const struct device_use *use = rule_users(context, row); use != NULL; use = use->next) {
        if (use->process == NULL)
            continue;
        writers.any |= use->writes && use->process->write_kib_s > 0;
        const bool is_named = writers.refused != NULL && writers.refused->refused_on != NULL;
        if (use->process->refusals_s > 0 && !is_named)
            writers.refused = use->process;
    }
    return writers;
}

static void report(struct rule_context *context, const struct disk_row *row, bool is_full,
                   const struct process_row *refused)
{
    const char *detail = is_pool(row) ? row->health_detail : row->deleted_files;
    rule_report(context, &(struct match){row, true,
                                         .figures = {row->space_used_pct, row->space_free_kib,
                                                     row->inodes_used_pct, is_full, is_pool(row),
                                                     refused != NULL && refused->over_quota_s > 0},
                                         .other = detail, .refuses = is_full && !is_pool(row),
                                         .spares = is_pool(row) && is_full ? 0 : UINT32_MAX});
}

/* A refused call without a descriptor, such as mkdir, is known of no device. It is put down to one
 * that is full, and else to the machine. */
static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    const bool has_refusals = total != NULL && total->refusals_s > 0;
    const struct process_row *unplaced = has_refusals ? writers_of(context, total).refused : NULL;
    bool is_placed = false;
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        const double used_pct =
            max_known(max_known(row->space_used_pct, row->inodes_used_pct), row->pool_metadata_pct);
        if (row == total || !(has_refusals || used_pct >= WATCHED_PCT) ||
            stands_on_full_pool(frame, row))
            continue;
        struct writers writers = writers_of(context, row);
        if (writers.refused != NULL &&
            !text_equal(text_or(writers.refused->device, ""), row->device))
            writers.refused = NULL; /* it was on a filesystem above */
        if (has_health(row, "full") && unplaced != NULL && unplaced->refused_on == NULL)
            writers.refused = unplaced;
        is_placed |=
            writers.refused != NULL && unplaced != NULL && writers.refused->pid == unplaced->pid;
        const bool is_full = has_health(row, "full") || writers.refused != NULL;
        /* A pool counts no request, and delayed writes take their space before a device sees them.
         */
        const bool is_written =
            is_pool(row) || row->op[OP_WRITE].kib_s > 0 || writers.any || writers.refused != NULL;
        const bool may_fill = used_pct >= WATCHED_PCT &&
                              (is_written || total == NULL || !(total->machine.dirtied_kib_s == 0));
        if (is_full ? is_written : may_fill)
            report(context, row, is_full, writers.refused);
    }
    if (unplaced == NULL || is_placed)
        return;
    const bool has_no_device = unplaced->refused_on != NULL;
    if (!has_no_device || !rule_is_narrowed(context))
        report(context, total, true, unplaced);
}

/* At the rate since the episode began; unknown if it does not fall. */
static double seconds_left(const struct episode *episode, double left_before, double left)
{
    return ratio(left * episode_length_s(episode), left_before - left);
}

static double space_left_s(const struct episode *episode)
{
    return seconds_left(episode, episode->firsts[FREE_KIB], episode->lasts[FREE_KIB]);
}

static double inodes_left_s(const struct episode *episode)
{
    return seconds_left(episode, 100 - episode->firsts[INODES_PCT],
                        100 - episode->lasts[INODES_PCT]);
}

static bool ends_soon(double used_pct, double left_s)
{
    const double nearness =
        min_known(1, (used_pct - WATCHED_PCT) / (NEARLY_FULL_PCT - WATCHED_PCT));
    const double horizon_s =
        WATCHED_HORIZON_S + nearness * nearness * (NEARLY_FULL_HORIZON_S - WATCHED_HORIZON_S);
    return used_pct >= WATCHED_PCT && left_s <= horizon_s;
}

/* Space that comes back, as when a log is begun anew, is not filling up. */
static bool has_come_back(const struct episode *episode)
{
    const double lost_kib = episode->firsts[FREE_KIB] - episode->lasts[FREE_KIB];
    return episode->peaks[IS_FULL] == 0 && episode->rises[FREE_KIB] > max_known(0, lost_kib / 2) &&
           !(episode->lasts[INODES_PCT] > episode->peaks[USED_PCT]);
}

static bool is_confirmed(const struct episode *episode)
{
    if (episode->lasts[IS_FULL] > 0)
        return true;
    return episode->matched_s >= LEAST_TREND_S && !has_come_back(episode) &&
           (ends_soon(episode->lasts[USED_PCT], space_left_s(episode)) ||
            ends_soon(episode->lasts[INODES_PCT], inodes_left_s(episode)));
}

static double suspect_filler(const struct user_total *program)
{
    return suspect_writer(program) + program->refusals;
}

static void say_state(const struct subject *subject, bool of_inodes, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double left_s = of_inodes ? inodes_left_s(episode) : space_left_s(episode);
    const size_t used = of_inodes ? INODES_PCT : USED_PCT;
    if (episode->peaks[IS_FULL] > 0 && episode->lasts[IS_POOL] > 0)
        draft_say(draft, "%s is full (%s)", subject->place, text_or(episode->other, "a thin pool"));
    else if (episode->peaks[OVER_QUOTA] > 0)
        draft_say(draft, "A quota on %s is used up, with the filesystem %.0f%% used",
                  subject->place, episode->peaks[USED_PCT]);
    else if (episode->peaks[IS_FULL] > 0 && episode->peaks[used] < NEARLY_FULL_PCT)
        draft_say(draft, "%s refuses writes for want of space, though only %.0f%% is used. %s",
                  subject->place, episode->peaks[USED_PCT],
                  text_equal(episode->filesystem, "btrfs")
                      ? "Its room for metadata has probably run out"
                      : "A project's quota or a directory's index may have run out");
    else if (episode->peaks[IS_FULL] > 0)
        draft_say(draft, "%s has no %s left, at %.0f%% used, and is being written", subject->place,
                  of_inodes ? "inodes" : "space", episode->peaks[used]);
    else if (known(left_s))
        draft_say(draft, "%s will have no %s left in %s at this rate, with %.0f%% used",
                  subject->place, of_inodes ? "inodes" : "space", say_seconds(left_s).text,
                  episode->lasts[used]);
    else
        draft_say(draft, "%s was filling up, to %.0f%% of its %s", subject->place,
                  episode->peaks[used], of_inodes ? "inodes" : "space");
}

static void say_failed_calls(const struct user_total *program, struct draft *draft)
{
    if (program != NULL && program->refusals > 0)
        draft_say(draft, ". %.0f calls of %s failed for that", program->refusals,
                  program_name_of(program).text);
}

/* Refusals that are on no device share one episode, though they may be on several filesystems. */
static void say_unplaced(const struct subject *subject, struct draft *draft)
{
    enum { MOST_PLACES = 3 };
    struct name_map said = {0};
    for (size_t i = 0; i < subject->programs.count && said.count < MOST_PLACES; i++) {
        const struct user_total *program = &subject->programs.at[i];
        const char *place = text_or(program->refused_on, "A filesystem that cannot be told");
        bool is_new = false;
        if (program->refusals > 0)
            name_map_obtain(&said, place, &is_new);
        if (!is_new)
            continue;
        draft_say(draft, "%s%s has no room%s", said.count > 1 ? ". " : "", place,
                  program->is_over_quota ? " under a quota" : "");
        say_failed_calls(program, draft);
    }
    name_map_clear(&said);
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const bool of_inodes = episode->peaks[INODES_PCT] > episode->peaks[USED_PCT];
    if (episode->type == TYPE_TOTAL) {
        say_unplaced(subject, draft);
    } else {
        say_state(subject, of_inodes, draft);
        say_failed_calls(subject->suspect, draft);
    }
    if (episode->lasts[IS_POOL] > 0) {
        draft_advise(draft, "grow the pool with lvextend, or trim or remove its volumes");
        draft_add_other_waiters(draft, subject, subject->suspect);
        return;
    }
    for (size_t i = 0; i < subject->programs.count; i++)
        if (subject->programs.at[i].refusals > 0)
            draft_add_victim(draft, subject, &subject->programs.at[i]);
    if (episode->type != TYPE_TOTAL && !text_empty(episode->other)) {
        draft_say(draft, ". %s", episode->other);
        draft_advise(draft, "restart that program or have it close the file; du does not see it");
    } else if (episode->peaks[OVER_QUOTA] > 0) {
        draft_advise(draft, "delete files, or raise the quota");
    } else if (episode->type == TYPE_TOTAL) {
        draft_advise(draft,
                     "look at df and df -i where it writes; on btrfs, at 'btrfs filesystem usage'");
    } else if (text_equal(episode->filesystem, "btrfs")) {
        draft_advise(
            draft, "delete files or snapshots, or balance it; 'btrfs filesystem usage' says which");
        /* With -x, du would stop at each subvolume. */
        advise_look(draft, "To see where they are",
                    ARGUMENTS("du", "-h", "-d2", "--", episode->mount));
    } else {
        draft_advise(draft, of_inodes ? "delete files" : "delete or move files, or grow it");
        advise_look(draft, "To see where they are",
                    ARGUMENTS("du", "-xh", of_inodes ? "--inodes" : "-d2", "--", episode->mount));
    }
}

const struct rule rule_full = {.pause_s = 30,
                               .explains = KIND(blocked) | KIND(errors) | KIND(stall) |
                                           KIND(writeback) | SLOWNESS,
                               .look = look,
                               .is_confirmed = is_confirmed,
                               .is_withdrawn = has_come_back,
                               .names_victims = true,
                               .describe = describe,
                               .suspicion = suspect_filler};
