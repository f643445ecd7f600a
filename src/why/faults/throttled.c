/* A cgroup is held by its own I/O limit. No counter says so: the sign is a rate at the limit while
 * its tasks wait. */
#include "model/tables/cgroups.h"
#include "why/faults/rule.h"

enum { USED_PCT, PRESSURE_PCT, DISK_BUSY_PCT };

/* The kernel lets requests through in lumps, so one sample can be well off the mean. */
#define LEAST_SAMPLE_PCT 60.0
#define LEAST_MEAN_PCT 85.0
#define LEAST_PRESSURE_PCT 10.0
#define CROWDED_PCT 80.0
#define LEAST_SECONDS 1.9

/* A writer that is paused for its dirty data is under pressure too. Version 1 has no pressure. */
static bool is_held(const struct cgroup_row *row)
{
    return row->limit_pct >= LEAST_SAMPLE_PCT && row->limit != NULL && row->cgroup != NULL &&
           !(row->pressure_some_pct < LEAST_PRESSURE_PCT);
}

static const char *device_of(const struct cgroup_row *row)
{
    return text_or(row->limit_device, text_or(row->device, ""));
}

/* All below a cgroup show its limit, so the shortest path is the one that sets it. */
static bool is_more_held(const struct cgroup_row *row, const struct cgroup_row *other)
{
    if (cgroup_contains(other->cgroup, row->cgroup) || cgroup_contains(row->cgroup, other->cgroup))
        return strlen(row->cgroup) < strlen(other->cgroup);
    return row->pressure_some_pct > other->pressure_some_pct;
}

struct most_held {
    const struct cgroup_row *row;
};

static void report(struct rule_context *context, const struct disk_row *disk,
                   const struct cgroup_row *row)
{
    char limit[400];
    text_format(limit, sizeof limit, "%s is held by its I/O limit of %s",
                text_or(row->name, row->cgroup), row->limit);
    rule_report(context,
                &(struct match){disk, true,
                                .figures = {row->limit_pct, row->pressure_some_pct, disk->busy_pct},
                                .other = limit, .cgroup = row->cgroup,
                                .spares = disk->busy_pct >= CROWDED_PCT ? SLOWNESS : 0});
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct table *cgroups = frame_current_table(frame, &cgroup_schema);
    struct name_map by_device = NAME_MAP_OF(struct most_held, NULL);
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (!is_held(row))
            continue;
        struct most_held *most = name_map_obtain(&by_device, device_of(row), NULL);
        if (most->row == NULL || is_more_held(row, most->row))
            most->row = row;
    }
    for (size_t i = 0; i < by_device.count; i++) {
        const struct most_held *most = name_map_at(&by_device, i);
        const struct disk_row *disk = frame_find(frame, name_map_name(most));
        if (disk != NULL)
            report(context, disk, most->row);
    }
    name_map_clear(&by_device);
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS && episode_mean(episode, USED_PCT) >= LEAST_MEAN_PCT;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double *mean = subject->means;
    const char *unit = cgroup_unit(text_or(episode->cgroup, ""));
    draft_say(draft, "%s. It used %.0f%% of that for %s", episode->other,
              min_known(100, mean[USED_PCT]), subject->length.text);
    if (known(mean[PRESSURE_PCT]))
        draft_say(draft, " and waited %.0f%% of the time", mean[PRESSURE_PCT]);
    if (known(mean[DISK_BUSY_PCT]))
        draft_say(draft, ", while %s was %.0f%% busy", subject->place, mean[DISK_BUSY_PCT]);
    if (subject->suspect != NULL)
        draft_add_victim(draft, subject, subject->suspect);
    if (unit != NULL)
        draft_advise(draft, "raise the I/O limit in the settings of %s, or of its container", unit);
    else
        draft_advise(draft, "raise the limit in io.max of the cgroup %s", episode->cgroup);
}

const struct rule rule_throttled = {.pause_s = 3,
                                    .explains = KIND(stall) | KIND(writeback) | SLOWNESS,
                                    .look = look,
                                    .is_confirmed = is_confirmed,
                                    .describe = describe,
                                    .suspicion = suspect_waiter};
