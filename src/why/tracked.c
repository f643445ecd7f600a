#include "why/tracked.h"

#include <stdlib.h>

#include "why/process_facts.h"
#include "why/words.h"

struct tracked *tracked_new(enum kind kind, const struct rule *rule, struct stacks *stacks,
                            const struct disk_row *row)
{
    const struct frame *frame = stacks->frame;
    struct tracked *tracked = memory_new(1, sizeof *tracked);
    struct episode *episode = &tracked->episode;
    const char *mount = stack_mount(stacks, row);
    tracked->rule = rule;
    tracked->stack = memory_copy_text(stack_of(stacks, row)->device);
    episode->kind = kind;
    text_copy(episode->device, sizeof episode->device, row->device);
    episode->mount = mount != NULL ? memory_copy_text(mount) : NULL;
    const struct disk_row *mounted = stack_mounted(stacks, row);
    if (mounted != NULL) {
        text_copy(episode->mounted_device, DEVICE_NAME_MAX, mounted->device);
        text_copy(episode->filesystem, sizeof episode->filesystem,
                  text_or(mounted->filesystem, ""));
        text_copy(episode->filesystem_id, sizeof episode->filesystem_id,
                  text_or(mounted->filesystem_id, ""));
    }
    episode->type = row->type;
    episode->adds_time = layer_adds_time(frame, row);
    episode->start = episode->worse_since =
        timestamp_minus(frame->time, max_known(frame->interval_s, rule != NULL ? rule->lead_s : 0));
    if (frame->time.ns >= NUMBERED_NS) /* so that it bears this sample's number */
        episode->start.ns = episode->worse_since.ns = episode->start.ns + NS_PER_MS;
    return tracked;
}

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
        if (episode->matches > 0 && match->figures[i] > episode->lasts[i])
            episode->rises[i] += match->figures[i] - episode->lasts[i];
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
    if (match->refuses && use->process != NULL)
        return use->process->refusals_s > 0 || (use->writes && use->process->write_kib_s > 0);
    return match->cgroup == NULL || use->process == NULL || is_in_cgroup(match, use->process);
}

/* Neither a request that a limit holds nor a call that is refused space shows on a device. */
static bool is_concerned_unplaced(const struct match *match, const struct device_use *use)
{
    if (use->process == NULL)
        return false;
    if (match->refuses)
        return use->process->refusals_s > 0 && use->process->refused_on == NULL;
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
    if (!focus_has(focus, frame, process->pid, process->command))
        return 0;
    tracked->concerns_focus = true;
    return process_waiting_share(process);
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

/* A log has no table of processes, but with --top it has the busiest of each row. Untraced, a
 * process's figures are of all its devices, so only those count that this device can account for.
 */
void tracked_note_busy(struct tracked *tracked, const struct disk_row *row,
                       struct device_users *users)
{
    const struct frame *frame = users->frame;
    const struct table *processes = frame_current_table(frame, &process_schema);
    const bool is_of_machine = tracked->episode.kind == KIND_thrashing;
    row = is_of_machine && frame_total(frame) != NULL ? frame_total(frame) : row;
    for (size_t i = 0; processes->count == 0 && i < row->share_count; i++) {
        const struct share_row *share = share_of(frame, row, i);
        program_totals_take(&tracked->busy,
                            &(struct process_row){.time = frame->time,
                                                  .interval_s = frame->interval_s,
                                                  .pid = share->pid,
                                                  .command = share->command,
                                                  .read_kib_s = share->read_kib_s,
                                                  .write_kib_s = share->write_kib_s});
    }
    for (size_t i = 0; is_of_machine && i < processes->count; i++)
        program_totals_take(&tracked->busy, table_row(processes, i));
    const struct device_use *use =
        processes->count > 0 && !is_of_machine ? device_users_of(users, row) : NULL;
    for (; use != NULL; use = use->next) {
        if (use->process == NULL)
            continue;
        struct process_row here = *use->process;
        here.read_kib_s = use->reads ? here.read_kib_s : 0;
        here.write_kib_s = use->writes ? here.write_kib_s : 0;
        program_totals_take(&tracked->busy, &here);
    }
}

static void prolong(struct tracked *tracked, const struct match *match, const struct frame *frame)
{
    struct episode *episode = &tracked->episode;
    tracked_add_figures(tracked, match, frame->interval_s);
    keep_figures(episode, match);
    keep_text(&episode->other, match->other);
    keep_text(&episode->cgroup, match->cgroup);
    keep_curve(episode, frame);
    episode->matches++;
    episode->matched_s += or_zero(frame->interval_s);
    episode->end = frame->time;
    load_add(&episode->load, match->row);
}

void tracked_take_match(struct tracked *tracked, const struct match *match,
                        const struct focus *focus, struct device_users *users)
{
    const struct frame *frame = users->frame;
    const bool has_processes = frame_current_table(frame, &process_schema)->count > 0;
    const struct disk_row *row = match->row;
    prolong(tracked, match, frame);
    tracked->explains = tracked->rule->explains & ~match->spares;
    double waiters = has_processes ? take_users(tracked, match, focus, users) : 0;
    /* A deep queue of writeback is no more waiting than a short one. */
    if (!focus_narrows(focus))
        waiters =
            max_known(waiters, row->state == STATE_STALLED ? 1 : min_known(1, row_in_flight(row)));
    /* It costs only the waits that it takes from other causes. */
    if ((tracked->rule->explains & ANY_LIMIT) != 0 && match->spares != UINT32_MAX)
        tracked->lost_s += waiters * or_zero(frame->interval_s);
    /* The machine's busiest process may never have touched the disk, so `total` names nobody. */
    for (size_t i = 0; !has_processes && row->type != TYPE_TOTAL && i < row->share_count; i++)
        user_totals_take_share(&tracked->episode.users, share_of(frame, row, i));
}

static void prolong_measured(struct tracked *tracked, const struct frame *frame,
                             const struct disk_row *row, const struct cgroup_row *cramped)
{
    const struct disk_row *total = frame_total(frame);
    struct match match = {row, true, .cgroup = cramped != NULL ? cramped->cgroup : NULL};
    match.figures[FIGURE_REFAULT_KIB_S] = total != NULL ? total->machine.refault_kib_s : UNKNOWN;
    match.figures[FIGURE_EVICTED_KIB_S] = total != NULL ? total->machine.evicted_kib_s : UNKNOWN;
    match.figures[FIGURE_MEMORY_LIMIT_KIB] = cramped != NULL ? cramped->memory_limit_kib : UNKNOWN;
    const struct disk_row *mounted = frame_find(frame, tracked->episode.mounted_device);
    match.figures[FIGURE_READ_AHEAD_KIB] = mounted != NULL ? mounted->read_ahead_kib : UNKNOWN;
    prolong(tracked, &match, frame);
}

void tracked_take_thrashing(struct tracked *tracked, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    prolong_measured(tracked, frame, total, NULL);
    tracked->lost_s += min_known(1, total->machine.pressure_some_pct / 100) * frame->interval_s;
}

/* What is taken once a sample: the device's load, and all who use it. */
static void take_sample(struct tracked *tracked, const struct blame *blame, const struct loss *loss,
                        struct device_users *users)
{
    const struct parties *parties = blame->parties;
    struct episode *episode = &tracked->episode;
    if (episode->matches == 0) {
        episode->worse_since = timestamp_minus(episode->start, blame->model->worse_s);
        episode->saw_onset = blame->reading->is_worse && blame->model->worse_s < LEAST_EPISODE_S;
    }
    episode->is_timed = parties->is_timed;
    episode->is_worse |= blame->reading->is_worse;
    prolong_measured(tracked, parties->frame, parties->row, loss->cramped);
    const struct device_use *use =
        parties->member_count > 0 ? device_users_of(users, parties->row) : NULL;
    for (; use != NULL; use = use->next)
        if (use->file != NULL)
            user_totals_take(&episode->users, use, parties->frame);
    for (size_t i = 0; i < parties->member_count; i++)
        user_totals_take_member(&episode->users, parties, &parties->members[i]);
}

static void add_to_mean(struct weighted_mean *mean, double figure, double weight)
{
    mean->weighted += or_zero(figure * weight);
    mean->weight += known(figure) ? weight : 0;
}

/* By the device's time that it took; a lock's holder, by its own wait. */
static double part_of_blame(const struct member *member, const struct party *party, bool is_by_lock)
{
    const double part = is_by_lock
                            ? ratio(activity_waiting(&member->does), activity_waiting(&party->does))
                            : ratio(member->does.device_share, party->does.device_share);
    return known(part) ? part : member == party->first;
}

void tracked_take_loss(struct tracked *tracked, const struct blame *blame, const struct loss *loss,
                       struct device_users *users)
{
    const struct parties *parties = blame->parties;
    const struct frame *frame = parties->frame;
    struct episode *episode = &tracked->episode;
    if (episode->matches == 0 || episode->end.ns != frame->time.ns)
        take_sample(tracked, blame, loss, users);
    double in_focus = 0;
    for (size_t i = 0; i < parties->member_count; i++) {
        const struct member *member = &parties->members[i];
        if (&parties->at[member->party] != loss->victim)
            continue;
        const double part = blame_part_of(blame, member);
        const double lost_s = part * loss->threads * frame->interval_s;
        struct user_total *user = user_totals_of(&episode->users, member);
        user->lost_s += lost_s;
        add_to_mean(&user->now, loss->ms, lost_s);
        add_to_mean(&user->usual, loss->usual_ms, lost_s);
        tracked->lost_s += lost_s;
        tracked->concerns_focus |= part > 0 && member->command != NULL;
        in_focus += part;
    }
    for (size_t i = 0; loss->caused != NULL && i < parties->member_count; i++) {
        const struct member *member = &parties->members[i];
        const double caused_s =
            in_focus * loss->caused[member->party] * frame->interval_s *
            part_of_blame(member, &parties->at[member->party], loss->is_by_lock);
        if (!(caused_s > 0))
            continue;
        struct user_total *user = user_totals_of(&episode->users, member);
        if (user->blamed_s == 0)
            user->first_blamed = timestamp_minus(frame->time, frame->interval_s);
        if (user->last_blamed.ns != frame->time.ns)
            user->blamed_s += frame->interval_s;
        user->last_blamed = frame->time;
        user->caused_s += caused_s;
        user->held_s += loss->is_by_lock ? caused_s : 0;
        tracked->caused_s += caused_s;
    }
}

bool tracked_lacks_culprit(const struct tracked *tracked, const struct blame *blame,
                           const struct loss *loss)
{
    const struct user_totals *users = &tracked->episode.users;
    for (size_t p = 0; loss->caused != NULL && p < blame->parties->count; p++) {
        bool has_part = loss->caused[p] < FAIR_SHARE * loss->threads;
        for (size_t i = 0; !has_part && i < users->user_count; i++)
            has_part = users->users[i].caused_s + users->users[i].lost_s > 0 &&
                       text_equal(users->users[i].name, blame->parties->at[p].first->name);
        if (!has_part)
            return true;
    }
    return false;
}

static void describe_fault(const struct rule *rule, struct subject *subject, struct draft *draft)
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
    if (!rule->names_victims)
        draft_add_other_waiters(draft, subject, rule->suspect_is_victim ? NULL : suspect);
}

/* Fetching more of a file than it holds is reading it again. */
static bool refetches(const struct episode *episode)
{
    for (size_t i = 0; i < episode->users.file_count; i++)
        if (episode->users.files[i].passes > 1 + FAIR_SHARE &&
            episode->users.files[i].moved_kib >= episode->load.kib[OP_READ] / 2)
            return true;
    return false;
}

/* The whole episode, or a probe, can decide what its samples could not. */
static enum kind final_kind(const struct episode *episode, const struct headroom *headroom)
{
    const enum kind kind = episode->kind;
    if (kind != KIND_busy && kind != KIND_serial && kind != KIND_saturated)
        return kind;
    if (refetches(episode))
        return KIND_cache_misses;
    if (headroom->found == HEADROOM_NONE)
        return kind == KIND_serial ? kind : KIND_saturated;
    return headroom->found == HEADROOM_SOME ? KIND_serial : kind;
}

void tracked_write(struct tracked *tracked, const struct headroom *headroom, int64_t now_ns,
                   bool has_keys, struct finding *finding)
{
    static const struct headroom untried;
    const struct episode *episode = &tracked->episode;
    struct draft draft = {.purpose = NULL};
    struct subject subject;
    subject_prepare(&subject, &tracked->episode);
    subject.headroom = text_equal(headroom->device, episode->device) ? headroom : &untried;
    subject.now_ns = now_ns;
    subject.has_keys = has_keys;
    finding->kind = final_kind(episode, subject.headroom);
    if (tracked->rule != NULL)
        describe_fault(tracked->rule, &subject, &draft);
    else
        words_describe(finding->kind, &subject, &draft);
    text_copy(finding->device, sizeof finding->device, episode->device);
    finding->start = episode->start;
    finding->end = episode->end;
    finding_write(finding, &draft);
    memory_replace_text(&finding->stack, tracked->stack);
    finding->seconds = episode->matched_s;
    finding->lost_s = round_thousandths(tracked->lost_s);
    finding->counts_samples = episode->end.ns >= NUMBERED_NS;
    finding->has_culprit = tracked->caused_s > 0;
    finding->has_unnamed_culprit = draft.has_unnamed_culprit;
    finding->is_own_pace = !finding->has_culprit &&
                           (!kind_is_trouble(episode->kind) || episode->kind == KIND_flush_bound);
    finding->explains = tracked->explains;
    finding->is_withdrawn = tracked->is_withdrawn;
    finding->concerns_focus = tracked->concerns_focus;
    finding->busy_count = program_totals_rank(&tracked->busy, finding->busy, BUSY_PROGRAMS, NULL);
}

void tracked_free(struct tracked *tracked)
{
    episode_free(&tracked->episode);
    program_totals_free(&tracked->busy);
    free(tracked->stack);
    free(tracked);
}
