/* A filesystem or thin pool that is being written has no space or inodes left, or soon will not. */
#include "why/faults/rule.h"

enum { USED_PCT, FREE_KIB, INODES_PCT, IS_FULL, IS_POOL };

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

static bool has_writer(struct rule_context *context, const struct disk_row *row, bool refused_only)
{
    for (const struct device_use *use = rule_users(context, row); use != NULL; use = use->next) {
        const struct process_row *process = use->process;
        if (process != NULL && process->refusals_s > 0)
            return true;
        if (process != NULL && !refused_only && use->writes && process->write_kib_s > 0)
            return true;
    }
    return false;
}

/* A pool counts no request, and those that it holds show nowhere. A refused write reaches no
 * device, and a refused call without a descriptor is known of no device. */
static bool is_written(struct rule_context *context, const struct frame *frame,
                       const struct disk_row *row)
{
    if (is_pool(row) || row->op[OP_WRITE].kib_s > 0 || has_writer(context, row, false))
        return true;
    const struct disk_row *total = frame_total(frame);
    return has_health(row, "full") && total != NULL && has_writer(context, total, true);
}

static void look(struct rule_context *context, const struct frame *frame)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (!(max_known(row->space_used_pct, row->inodes_used_pct) >= WATCHED_PCT) &&
            !(row->pool_metadata_pct >= WATCHED_PCT))
            continue;
        const bool is_full = has_health(row, "full") || has_writer(context, row, true);
        /* Delayed writes take their space long before the device sees them. */
        const bool may_fill = !is_full && (frame_total(frame) == NULL || is_pool(row) ||
                                           !(frame_total(frame)->machine.dirtied_kib_s == 0));
        if (stands_on_full_pool(frame, row) || !(may_fill || is_written(context, frame, row)))
            continue;
        rule_report(context,
                    &(struct match){row, true,
                                    .figures = {row->space_used_pct, row->space_free_kib,
                                                row->inodes_used_pct, is_full, is_pool(row)},
                                    .other = row->health_detail, .refuses = is_full,
                                    .spares = is_pool(row) && is_full ? 0 : UINT32_MAX});
    }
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

static bool is_confirmed(const struct episode *episode)
{
    if (episode->lasts[IS_FULL] > 0)
        return true;
    return episode->matched_s >= LEAST_TREND_S &&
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

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const bool of_inodes = episode->peaks[INODES_PCT] > episode->peaks[USED_PCT];
    say_state(subject, of_inodes, draft);
    if (subject->suspect != NULL && subject->suspect->refusals > 0)
        draft_say(draft, ". %.0f calls of %s failed for that", subject->suspect->refusals,
                  program_name_of(subject->suspect).text);
    if (episode->lasts[IS_POOL] > 0) {
        draft_advise(draft, "grow the pool with lvextend, or trim or remove its volumes");
        return;
    }
    draft_advise(draft, of_inodes ? "delete files" : "delete or move files, or grow it");
    advise_look(draft, "To see where they are",
                ARGUMENTS("du", "-xh", of_inodes ? "--inodes" : "-d2", "--", episode->mount));
}

const struct rule rule_full = {.pause_s = 30,
                               .explains = KIND(blocked) | KIND(errors) | KIND(stall) |
                                           KIND(writeback) | SLOWNESS,
                               .look = look,
                               .is_confirmed = is_confirmed,
                               .describe = describe,
                               .suspicion = suspect_filler};
