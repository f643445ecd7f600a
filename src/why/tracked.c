#include "why/tracked.h"

#include <stdlib.h>

#include "model/tables/cgroups.h"

#define POINT_AT(name) limit_##name,
static limit_judge *const limits[] = {EACH_LIMIT(POINT_AT)};

void tracked_add_figures(struct tracked *tracked, const struct match *match, double interval_s)
{
    struct figure_sums *sums = &tracked->episode.since_match;
    for (size_t i = 0; i < EPISODE_FIGURES; i++)
        if (known(match->figures[i] * interval_s)) {
            sums->seconds[i] += interval_s;
            sums->weighted[i] += match->figures[i] * interval_s;
        }
}

static void keep_figures(struct episode *episode, const struct match *match)
{
    for (size_t i = 0; i < EPISODE_FIGURES; i++) {
        episode->sums.seconds[i] += episode->since_match.seconds[i];
        episode->sums.weighted[i] += episode->since_match.weighted[i];
        episode->peaks[i] = max_known(episode->peaks[i], match->figures[i]);
        episode->lasts[i] = match->figures[i];
        if (episode->matches == 0)
            episode->firsts[i] = match->figures[i];
    }
    episode->since_match = (struct figure_sums){{0}, {0}};
}

static void keep_text(char **slot, const char *text)
{
    if (!text_equal(text_or(*slot, ""), text_or(text, "")))
        memory_replace_text(slot, text_or(text, ""));
}

static void keep_curve(struct episode *episode, const struct frame *frame)
{
    const struct table *curves = frame_table(frame, &curve_schema);
    if (curves->count == 0)
        return;
    if (episode->curve == NULL)
        episode->curve = memory_new(1, sizeof *episode->curve);
    *episode->curve = *(const struct curve_row *)table_row(curves, 0);
    episode->curve->hits = NULL;
}

static bool is_in_cgroup(const struct match *match, const struct process_row *process)
{
    return match->cgroup != NULL && cgroup_contains(match->cgroup, text_or(process->cgroup, ""));
}

static bool is_concerned(const struct match *match, const struct device_use *use)
{
    return match->cgroup == NULL || use->process == NULL || is_in_cgroup(match, use->process);
}

/* Neither a request that a limit holds nor a call that is refused space shows on a device. */
static bool is_concerned_unplaced(const struct match *match, const struct device_use *use)
{
    if (use->process == NULL)
        return false;
    if (match->refuses)
        return use->process->refusals_s > 0;
    return is_in_cgroup(match, use->process) && use->process->wait_pct > 0;
}

/* Returns the share of the interval for which it waited, if it is in the focus. */
static double take_use(struct tracked *tracked, const struct device_use *use,
                       const struct focus *focus, const struct frame *frame)
{
    const struct process_row *process = use->process;
    user_totals_take(&tracked->episode.users, use, frame);
    if (process == NULL || process_is_kernel(process))
        return 0;
    if (focus->includes != NULL && !focus->includes(focus->context, process))
        return 0;
    tracked->concerns_focus = true;
    return process_waiting_share(process, frame_total(frame));
}

/* Returns how many of the focus's processes waited, on average. */
static double take_users(struct tracked *tracked, const struct match *match,
                         const struct focus *focus, struct device_users *users)
{
    const struct disk_row *total = frame_total(users->frame);
    const struct device_use *use = device_users_of(users, match->row);
    double waiters = 0;
    for (; use != NULL; use = use->next)
        if (is_concerned(match, use))
            waiters += take_use(tracked, use, focus, users->frame);
    if (total != NULL && total != match->row)
        use = device_users_of(users, total);
    for (; use != NULL; use = use->next)
        if (is_concerned_unplaced(match, use))
            waiters += take_use(tracked, use, focus, users->frame);
    return waiters;
}

/* A log has no table of processes, but with --top it has the busiest of each row. */
static void note_busy_shares(struct tracked *tracked, const struct frame *frame,
                             const struct disk_row *row)
{
    for (size_t i = 0; row != NULL && i < row->share_count; i++) {
        const struct share_row *share = share_of(frame, row, i);
        program_totals_take(&tracked->busy,
                            &(struct process_row){.time = frame->time,
                                                  .interval_s = frame->interval_s,
                                                  .pid = share->pid,
                                                  .command = share->command,
                                                  .read_kib_s = share->read_kib_s,
                                                  .write_kib_s = share->write_kib_s});
    }
}

static void note_busy(struct tracked *tracked, const struct frame *frame, const struct match *match)
{
    const struct table *processes = frame_table(frame, &process_schema);
    const bool is_of_all = match->row->type == TYPE_TOTAL || match->is_of_machine;
    if (processes->count == 0)
        note_busy_shares(tracked, frame, is_of_all ? frame_total(frame) : match->row);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (is_of_all || frame_is_over(frame, process->device, match->row->device))
            program_totals_take(&tracked->busy, process);
    }
}

/* A deep queue of writeback is no more waiting than a short one, so requests count as one waiter at
 * most. */
static double least_waiters(const struct disk_row *row)
{
    if (row->type == TYPE_TOTAL)
        return or_zero(row->machine.pressure_some_pct) / 100;
    return row->state == STATE_STALLED ? 1 : min_known(1, row_in_flight(row));
}

void tracked_prolong(struct tracked *tracked, const struct match *match,
                     const struct findings *findings, struct device_users *users)
{
    const struct frame *frame = users->frame;
    const struct table *processes = frame_table(frame, &process_schema);
    const struct disk_row *row = match->row;
    struct episode *episode = &tracked->episode;
    keep_figures(episode, match);
    keep_text(&episode->other, match->other);
    keep_text(&episode->cgroup, match->cgroup);
    keep_curve(episode, frame);
    episode->matches++;
    episode->matched_s += or_zero(frame->interval_s);
    episode->end = frame->time;
    episode->sees_every_process = processes->state.collected && !processes->state.partial;
    load_add(&episode->load, row, frame_total(frame));
    tracked->is_of_machine = match->is_of_machine;
    tracked->explains = tracked->rule != NULL ? tracked->rule->explains & ~match->spares : 0;

    double waiters = processes->count > 0 ? take_users(tracked, match, &findings->focus, users) : 0;
    if (findings->focus.includes == NULL)
        waiters = max_known(waiters, least_waiters(row));
    tracked->waited_s += waiters * or_zero(frame->interval_s);
    /* The machine's busiest process may never have touched the disk, so `total` names nobody. */
    for (size_t i = 0; processes->count == 0 && row->type != TYPE_TOTAL && i < row->share_count;
         i++)
        user_totals_take_share(&episode->users, share_of(frame, row, i));
    if (findings->lists_busy && tracked->track != TRACK_USUAL_LOAD)
        note_busy(tracked, frame, match);
}

static void describe_trouble(const struct rule *rule, struct subject *subject, struct draft *draft)
{
    const struct user_total *suspect =
        rule->suspicion != NULL ? subject_most(subject, rule->suspicion) : NULL;
    subject->suspect = suspect;
    if (!rule->suspect_is_victim)
        draft_name_process(draft, subject, suspect);
    if (!text_empty(subject->episode->cgroup))
        text_copy_elided(draft->cgroup, sizeof draft->cgroup, subject->episode->cgroup);
    rule->describe(subject, draft);
    if (suspect != NULL && strstr(draft->evidence, program_name_of(suspect).text) == NULL)
        text_format(draft->aside, sizeof draft->aside, " (busiest process: %s)",
                    process_name_of(suspect->name, suspect->pid).text);
    draft_add_other_waiters(draft, subject, rule->suspect_is_victim ? NULL : suspect);
}

enum kind tracked_describe(struct tracked *tracked, const struct findings *findings,
                           struct draft *draft)
{
    static const struct headroom untried;
    struct subject subject;
    subject_prepare(&subject, &tracked->episode);
    subject.baseline = tracked->watched->baseline;
    subject.headroom = text_equal(findings->headroom.device, tracked->episode.device)
                           ? &findings->headroom
                           : &untried;
    *draft = (struct draft){.is_much_worse = false};
    if (tracked->rule != NULL) {
        describe_trouble(tracked->rule, &subject, draft);
        return (enum kind)tracked->track;
    }
    size_t limit = 0;
    while (!limits[limit](&subject, draft) && limit + 1 < COUNT_OF(limits))
        limit++;
    return (enum kind)(FIRST_LIMIT + limit);
}

/* Writeback that nobody waits for holds nobody back, however busy it keeps the disk. */
static bool is_in_background(const struct episode *episode)
{
    const struct load *load = &episode->load;
    double waited_s = 0;
    for (size_t i = 0; i < episode->users.user_count; i++) {
        const struct user_total *user = &episode->users.users[i];
        waited_s += user->is_kernel ? 0 : user->waited_s + user->glimpsed_s;
    }
    return episode->sees_every_process && waited_s < IN_USE / 2 * load->seconds &&
           load->time_s[OP_READ] + load->other_call_s < IN_USE / 2 * load->seconds &&
           load->written_back_kib >= load->kib[OP_WRITE] / 2;
}

void tracked_write(const struct tracked *tracked, const struct findings *findings, enum kind kind,
                   const struct draft *draft, struct finding *finding)
{
    const struct episode *episode = &tracked->episode;
    const bool is_of_total = tracked->is_of_machine && findings->wanted != FIND_EVERY_CAUSE;
    finding->kind = kind;
    text_copy(finding->device, sizeof finding->device, is_of_total ? "total" : episode->device);
    finding->start = episode->start;
    finding->end = episode->end;
    finding_write(finding, draft);
    memory_replace_text(&finding->stack, tracked->stack);
    finding->explains = tracked->explains;
    finding->seconds = episode->matched_s;
    finding->waited_s = tracked->rule == NULL && is_in_background(episode) ? 0 : tracked->waited_s;
    finding->concerns_focus = tracked->concerns_focus;
    finding->busy_count = program_totals_rank(&tracked->busy, finding->busy, BUSY_PROGRAMS, NULL);
}

void tracked_free(struct tracked *tracked)
{
    tracked->watched->open[tracked->track] = NULL;
    episode_free(&tracked->episode);
    program_totals_free(&tracked->busy);
    free(tracked->stack);
    free(tracked);
}
