/* The cache keeps reading back what it has just evicted. */
#include "model/tables/cgroups.h"
#include "why/rules/rule.h"

enum { REFAULT, EVICTED, PRESSURE, MEMORY_LIMIT };

/* About what a hard disk gives at random. Less counts only if it is what keeps a disk in use. */
#define LEAST_KIB_S 1024.0
#define LEAST_PRESSURE_PCT 5.0
#define LEAST_SECONDS 3.9

/* Of the disks that read enough to account for it, the one where reads wait most; or NULL. */
static const struct disk_row *reading_disk(const struct rule_context *context,
                                           const struct frame *frame, double refault_kib_s)
{
    const struct disk_list rows = rule_rows(context);
    const struct disk_row *best = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        const struct op_figures *reads = &rows.rows[i]->op[OP_READ];
        if (!(reads->kib_s >= refault_kib_s / 2) || frame_parents(frame, rows.rows[i]).count > 0)
            continue;
        if (best == NULL || in_flight(reads) > in_flight(&best->op[OP_READ]))
            best = rows.rows[i];
    }
    return best;
}

/* The deepest with a limit on its memory that has most of the refaults; or NULL. */
static const struct cgroup_row *limited_cgroup(const struct frame *frame, double refault_kib_s)
{
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    const struct cgroup_row *best = NULL;
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (row->cgroup != NULL && row->memory_limit_kib > 0 &&
            row->refault_kib_s >= refault_kib_s / 2 &&
            (best == NULL || strlen(row->cgroup) > strlen(best->cgroup)))
            best = row;
    }
    return best;
}

static bool hurts(const struct disk_row *disk, double refault_kib_s)
{
    if (refault_kib_s >= LEAST_KIB_S)
        return true;
    return disk != NULL && in_flight(&disk->op[OP_READ]) >= IN_USE &&
           refault_kib_s >= disk->op[OP_READ].kib_s / 2;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    if (total == NULL)
        return;
    const double refault = total->machine.refault_kib_s;
    const double evicted = total->machine.evicted_kib_s;
    /* A large copy evicts without refaults; warming up again refaults without evicting. */
    if (!(refault > 0 && refault >= evicted / 2 && evicted >= refault / 2) ||
        total->machine.pressure_some_pct < LEAST_PRESSURE_PCT)
        return;
    const struct disk_row *disk = reading_disk(context, frame, refault);
    const struct cgroup_row *cgroup = limited_cgroup(frame, refault);
    if (hurts(disk, refault))
        rule_report(context,
                    &(struct match){
                        disk != NULL ? disk : total, true,
                        .figures = {refault, evicted, total->machine.pressure_some_pct,
                                    cgroup != NULL ? cgroup->memory_limit_kib : UNKNOWN},
                        .cgroup = cgroup != NULL ? cgroup->cgroup : NULL, .is_of_machine = true});
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double *mean = subject->means;
    draft_say(draft, "The cache thrashed for %s, reading back %s while it evicted %s",
              say_seconds(subject->length_s).text, say_speed(mean[REFAULT]).text,
              say_speed(mean[EVICTED]).text);
    if (known(mean[PRESSURE]))
        draft_say(draft, " and tasks waited %.0f%% of the time", mean[PRESSURE]);
    if (episode->type != TYPE_TOTAL)
        draft_say(draft, ". The reads go to %s", subject->place);
    if (episode->curve != NULL && known(episode->curve->working_set_bytes))
        draft_say(draft, ", and over at least %s",
                  say_bytes(episode->curve->working_set_bytes).text);
    if (text_empty(episode->cgroup)) {
        draft_advise(draft, "the working set needs more memory, or a higher cgroup limit");
        return;
    }
    const char *unit = cgroup_unit(episode->cgroup);
    draft_advise(draft, "raise the limit of %s on the memory of %s",
                 say_bytes(1024 * mean[MEMORY_LIMIT]).text, text_or(unit, episode->cgroup));
}

const struct rule rule_thrashing = {.pause_s = 5,
                                    .explains = SLOWNESS,
                                    .look = look,
                                    .is_confirmed = is_confirmed,
                                    .describe = describe,
                                    .suspicion = suspect_reader};
