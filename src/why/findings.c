#include "why/findings.h"

#include <stdlib.h>

#include "model/history.h"
#include "model/tables/cgroups.h"
#include "why/tracked.h"
#include "why/worst_periods.h"

#define POINT_AT(name) &rule_##name,
static const struct rule *const rules[] = {EACH_TROUBLE(POINT_AT)};

/* A cause still explains its symptoms so long after its last sign. */
#define AFTERMATH_S 2.0
/* One that is not confirmed after so long no longer keeps them waiting. */
#define LONGEST_DOUBT_S 6.0
#define LOAD_PAUSE_S 10.0
#define LONGEST_USUAL_LOAD_S 900.0
#define LEAST_WORSE_S 2.9
enum { MOST_BASELINES = 2048, SWEEP_FRAMES = 64, KEPT_ABSENT = 256 };

/* What the rules have made of a row, in this frame. */
struct row_state {
    struct watched_device *watched; /* NULL until it is needed */
    struct comparison comparison;
    uint32_t explained, doubted; /* kinds; on the row that stands for a stack */
};

struct tracking {
    struct name_map devices;
    size_t baseline_count;
    struct open_episode {
        struct tracked *tracked;
    } * open;
    size_t open_count, open_capacity;
    struct timestamp last_time;
    uint64_t frames;
    /* Of the frame in hand: */
    struct row_state *states;
    size_t state_capacity, row_capacity;
    struct disk_list rows;
    struct stacks stacks;
    struct device_users users;
    bool explains_any;
};

struct rule_context {
    struct findings *findings;
    const struct frame *frame;
    struct scope *scope;
    size_t track;
};

static void release_watched(void *record)
{
    free(((struct watched_device *)record)->baseline);
}

static struct tracking *tracking_of(struct findings *findings)
{
    if (findings->tracking == NULL) {
        findings->tracking = memory_new(1, sizeof *findings->tracking);
        findings->tracking->devices = NAME_MAP_OF(struct watched_device, release_watched);
    }
    return findings->tracking;
}

static struct row_state *state_of(const struct tracking *tracking, const struct disk_row *row)
{
    return &tracking->states[row - disk_at(tracking->users.frame, 0)];
}

static struct row_state *state_of_stack(struct tracking *tracking, const struct disk_row *row)
{
    return state_of(tracking, stack_of(&tracking->stacks, row));
}

/* NULL if there is no room for another. */
static struct baseline *baseline_of(struct tracking *tracking, struct watched_device *watched)
{
    if (watched->baseline == NULL && tracking->baseline_count < MOST_BASELINES) {
        watched->baseline = memory_new(1, sizeof *watched->baseline);
        tracking->baseline_count++;
    }
    return watched->baseline;
}

static struct finding *finding_of(const struct findings *findings, const struct tracked *tracked)
{
    const uint64_t first = findings->keeps_latest ? findings->dropped : 0;
    return tracked->is_kept && tracked->number >= first ? &findings->all[tracked->number - first]
                                                        : NULL;
}

/* A limit that is a finding stays what it was, if later samples blur its evidence. */
static void write_up(const struct findings *findings, struct tracked *tracked, bool open)
{
    struct finding *finding = finding_of(findings, tracked);
    struct draft draft;
    if (finding == NULL)
        return;
    const enum kind kind = tracked_describe(tracked, findings, &draft);
    if (kind_is_trouble(kind) || draft.is_much_worse || findings->wanted == FIND_EVERY_CAUSE)
        tracked_write(tracked, findings, kind, &draft, finding);
    finding->end = tracked->episode.end;
    finding->open = open;
    if (!open && findings->on_end != NULL)
        findings->on_end(findings->context, finding);
}

static void confirm(struct findings *findings, struct tracked *tracked)
{
    const bool is_full = findings->count == findings->most;
    tracked->is_confirmed = true;
    tracked->is_kept = !is_full || findings->keeps_latest;
    if (is_full)
        findings->dropped++;
    if (!tracked->is_kept)
        return;
    if (is_full) {
        finding_free(&findings->all[0]);
        findings->count--;
        memmove(findings->all, findings->all + 1, findings->count * sizeof *findings->all);
    }
    tracked->number = findings->count + (findings->keeps_latest ? findings->dropped : 0);
    *ARRAY_PUSH(findings->all, findings->count, findings->capacity) =
        (struct finding){.open = true};
    write_up(findings, tracked, true);
}

static bool is_ripe(const struct findings *findings, struct tracked *tracked)
{
    struct draft draft;
    if (tracked->rule != NULL)
        return tracked->rule->is_confirmed(&tracked->episode);
    if (findings->wanted == FIND_EVERY_CAUSE)
        return true;
    if (tracked->track != TRACK_WORSE_LOAD || tracked->episode.matched_s < LEAST_WORSE_S)
        return false;
    /* Judging is dear, and a long period seldom changes its nature. */
    if (tracked->episode.matches > 32 && tracked->episode.matches % 32 != 0)
        return false;
    tracked_describe(tracked, findings, &draft);
    return draft.is_much_worse;
}

static void mark_symptoms(struct tracking *tracking, const struct tracked *tracked,
                          const struct disk_row *row)
{
    struct row_state *stack = state_of_stack(tracking, row);
    if (tracked->is_confirmed)
        stack->explained |= tracked->explains;
    else if (episode_length_s(&tracked->episode) <= LONGEST_DOUBT_S)
        stack->doubted |= tracked->explains;
    tracking->explains_any = true;
}

static struct tracked *begin_episode(struct rule_context *context, const struct disk_row *row)
{
    struct tracking *tracking = context->findings->tracking;
    const struct frame *frame = context->frame;
    struct tracked *tracked = memory_new(1, sizeof *tracked);
    struct episode *episode = &tracked->episode;
    const char *mount = stack_mount(&tracking->stacks, row);
    tracked->track = context->track;
    tracked->rule = context->track < COUNT_OF(rules) ? rules[context->track] : NULL;
    tracked->watched = state_of(tracking, row)->watched;
    tracked->stack = memory_copy_text(stack_of(&tracking->stacks, row)->device);
    text_copy(episode->device, sizeof episode->device, row->device);
    episode->mount = mount != NULL ? memory_copy_text(mount) : NULL;
    const struct disk_row *mounted = stack_mounted(&tracking->stacks, row);
    if (mounted != NULL) {
        text_copy(episode->filesystem, sizeof episode->filesystem,
                  text_or(mounted->filesystem, ""));
        text_copy(episode->filesystem_id, sizeof episode->filesystem_id,
                  text_or(mounted->filesystem_id, ""));
    }
    episode->type = row->type;
    episode->adds_time = layer_adds_time(frame, row);
    episode->start = episode->worse_since =
        timestamp_minus(frame->time, max_known(frame->interval_s,
                                               tracked->rule != NULL ? tracked->rule->lead_s : 0));
    episode->is_worse = state_of(tracking, row)->comparison.is_worse;
    if (episode->is_worse) {
        episode->worse_since = tracked->watched->baseline->worse_since;
        memcpy(episode->before, tracked->watched->baseline->usual, sizeof episode->before);
    }
    tracked->watched->open[tracked->track] = tracked;
    ARRAY_PUSH(tracking->open, tracking->open_count, tracking->open_capacity)->tracked = tracked;
    return tracked;
}

/* What the causes that were found before it say of its stack. */
static struct row_state standing_of(const struct rule_context *context, const struct disk_row *row)
{
    struct tracking *tracking = context->findings->tracking;
    if (!tracking->explains_any || context->findings->wanted == FIND_EVERY_CAUSE)
        return (struct row_state){.watched = NULL};
    return *state_of_stack(tracking, row);
}

static void take_match(struct rule_context *context, const struct match *match)
{
    struct findings *findings = context->findings;
    struct tracking *tracking = findings->tracking;
    struct tracked *tracked = state_of(tracking, match->row)->watched->open[context->track];
    const struct row_state standing = standing_of(context, match->row);
    const uint32_t bit = KIND_BIT(MIN(context->track, FIRST_LIMIT));
    if ((standing.explained & bit) != 0) {
        if (tracked != NULL)
            tracked->is_explained = true;
        return;
    }
    if (tracked == NULL)
        tracked = begin_episode(context, match->row);
    tracked_add_figures(tracked, match, context->frame->interval_s);
    tracked_prolong(tracked, match, findings, &tracking->users);
    if (!tracked->is_confirmed && is_ripe(findings, tracked)) {
        tracked->is_deferred = (standing.doubted & bit) != 0;
        if (!tracked->is_deferred)
            confirm(findings, tracked);
    }
    if (tracked->explains != 0)
        mark_symptoms(tracking, tracked, match->row);
}

void rule_report(struct rule_context *context, const struct match *match)
{
    struct tracking *tracking = context->findings->tracking;
    struct row_state *state = state_of(tracking, match->row);
    if (!match->matches) {
        struct tracked *open = state->watched != NULL ? state->watched->open[context->track] : NULL;
        if (open != NULL)
            tracked_add_figures(open, match, context->frame->interval_s);
        return;
    }
    if (!scope_has(context->scope, match->row->device))
        return;
    if (state->watched == NULL)
        state->watched = name_map_obtain(&tracking->devices, match->row->device, NULL);
    take_match(context, match);
}

const struct device_use *rule_users(struct rule_context *context, const struct disk_row *row)
{
    if (frame_table(context->frame, &process_schema)->count == 0)
        return NULL;
    return device_users_of(&context->findings->tracking->users, row);
}

struct comparison rule_comparison(const struct rule_context *context, const struct disk_row *row)
{
    return state_of(context->findings->tracking, row)->comparison;
}

struct disk_list rule_rows(const struct rule_context *context)
{
    return context->findings->tracking->rows;
}

/* An array's members share one load, which may keep none of them in use. */
static bool has_own_limit(const struct frame *frame, const struct disk_row *row)
{
    const struct disk_list parents = frame_parents(frame, row);
    size_t working = 0;
    for (size_t i = 0; i < parents.count; i++)
        working +=
            row_in_flight(parents.rows[i]) >= row_in_flight(row) / (4 * (double)parents.count);
    return working > 1 || layer_takes_time(frame, row);
}

static void look_at_loads(struct rule_context *context)
{
    const struct tracking *tracking = context->findings->tracking;
    for (size_t i = 0; i < tracking->rows.count; i++) {
        const struct disk_row *row = tracking->rows.rows[i];
        const struct row_state *state = state_of(tracking, row);
        if (row_in_flight(row) < IN_USE || state->watched == NULL ||
            state->watched->baseline == NULL)
            continue;
        context->track = state->comparison.is_worse ? TRACK_WORSE_LOAD : TRACK_USUAL_LOAD;
        const bool is_wanted = state->comparison.is_worse || context->findings->keeps_worst ||
                               context->findings->wanted == FIND_EVERY_CAUSE;
        if (is_wanted && has_own_limit(context->frame, row))
            rule_report(context, &(struct match){row, true, .other = NULL});
    }
}

static void end_episode(struct findings *findings, struct tracked *tracked)
{
    if (tracked->is_deferred && !tracked->is_confirmed && !tracked->is_explained)
        confirm(findings, tracked);
    write_up(findings, tracked, false);
    if (findings->keeps_worst && tracked->rule == NULL && !tracked->is_confirmed &&
        !tracked->is_explained)
        worst_periods_offer(findings, tracked);
    tracked_free(tracked);
}

static double quiet_s(const struct tracked *tracked, const struct frame *frame)
{
    return (double)(timestamp_ms(frame->time) - timestamp_ms(tracked->episode.end)) / 1000;
}

static bool goes_on(const struct findings *findings, const struct tracked *tracked,
                    const struct frame *frame)
{
    if (tracked->is_explained && !tracked->is_confirmed)
        return false;
    if (tracked->rule != NULL)
        return quiet_s(tracked, frame) <= tracked->rule->pause_s;
    if (findings->wanted == FIND_EVERY_CAUSE)
        return true;
    if (tracked->track == TRACK_USUAL_LOAD && tracked->episode.matched_s >= LONGEST_USUAL_LOAD_S)
        return false;
    return quiet_s(tracked, frame) <= LOAD_PAUSE_S;
}

/* Ends the episodes that have paused for too long; with no frame, all of them. */
static void end_episodes(struct findings *findings, const struct frame *frame)
{
    struct tracking *tracking = tracking_of(findings);
    size_t kept = 0;
    for (size_t i = 0; i < tracking->open_count; i++) {
        struct tracked *tracked = tracking->open[i].tracked;
        if (frame != NULL && goes_on(findings, tracked, frame))
            tracking->open[kept++].tracked = tracked;
        else
            end_episode(findings, tracked);
    }
    tracking->open_count = kept;
}

static bool is_worth_keeping(void *context, void *record)
{
    struct tracking *tracking = context;
    const struct watched_device *watched = record;
    for (size_t i = 0; i < TRACKS; i++)
        if (watched->open[i] != NULL)
            return true;
    if (watched->baseline != NULL &&
        frame_find(tracking->users.frame, name_map_name(record)) != NULL)
        return true;
    tracking->baseline_count -= watched->baseline != NULL;
    return false;
}

static void take_row(struct tracking *tracking, const struct disk_row *row)
{
    struct row_state *state = state_of(tracking, row);
    state->watched = name_map_obtain(&tracking->devices, row->device, NULL);
    tracking->rows.rows[tracking->rows.count++] = row;
    const bool is_part =
        row->type == TYPE_PART && frame_parents(tracking->users.frame, row).count > 0;
    struct baseline *baseline = is_part ? NULL : baseline_of(tracking, state->watched);
    if (baseline != NULL)
        state->comparison = baseline_take(baseline, row);
}

static bool shows_any_sign(const struct disk_row *row)
{
    return row_is_active(row) || row->state == STATE_STALLED || row_is_unwell(row) ||
           row->op[OP_READ].per_s > 0 || row->op[OP_WRITE].per_s > 0 ||
           row->op[OP_DISCARD].per_s > 0 || row->op[OP_READ].kib_s > 0 ||
           row->op[OP_WRITE].kib_s > 0 || row->asked_kib_s > 0 || row->throttled_ms > 0 ||
           row->errors > 0;
}

void findings_learn(struct findings *findings, const struct frame *frame)
{
    struct tracking *tracking = tracking_of(findings);
    const size_t count = disk_count(frame);
    stacks_begin(&tracking->stacks, frame);
    device_users_begin(&tracking->users, frame);
    if (++tracking->frames % SWEEP_FRAMES == 0 && tracking->devices.count > count + KEPT_ABSENT)
        name_map_keep_if(&tracking->devices, is_worth_keeping, tracking);
    tracking->states = memory_grow(tracking->states, &tracking->state_capacity, count + 1,
                                   sizeof *tracking->states);
    memset(tracking->states, 0, count * sizeof *tracking->states);
    tracking->rows.rows =
        memory_grow(tracking->rows.rows, &tracking->row_capacity, count + 1, sizeof(void *));
    tracking->rows.count = 0;
    tracking->explains_any = false;
    for (size_t i = 0; i < count; i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row->type != TYPE_TOTAL && shows_any_sign(row))
            take_row(tracking, row);
    }
}

static void mark_lasting_symptoms(struct tracking *tracking, const struct frame *frame)
{
    for (size_t i = 0; i < tracking->open_count; i++) {
        const struct tracked *tracked = tracking->open[i].tracked;
        if (tracked->explains == 0 || quiet_s(tracked, frame) > AFTERMATH_S)
            continue;
        const struct disk_row *row = frame_find(frame, tracked->episode.device);
        if (row != NULL)
            mark_symptoms(tracking, tracked, row);
    }
}

uint64_t findings_tables(void)
{
    return table_need(&process_schema) | table_need(&active_file_schema) |
           table_need(&cgroup_schema) | table_need(&curve_schema);
}

void findings_take(struct findings *findings, const struct frame *frame)
{
    struct tracking *tracking = tracking_of(findings);
    struct scope scope = {.selection = findings->selection, .frame = frame};
    struct rule_context context = {findings, frame, &scope, 0};
    if (is_gap(tracking->last_time, frame->time, frame->interval_s))
        end_episodes(findings, NULL);
    tracking->last_time = frame->time;
    findings_learn(findings, frame);
    mark_lasting_symptoms(tracking, frame);
    for (; context.track < COUNT_OF(rules); context.track++)
        rules[context.track]->look(&context, frame);
    if (findings->wanted != FIND_TROUBLE)
        look_at_loads(&context);
    scope_free(&scope);
    end_episodes(findings, frame);
}

void findings_visit_baselines(const struct findings *findings, baseline_visitor *visit,
                              void *context)
{
    for (size_t i = 0; findings->tracking != NULL && i < findings->tracking->devices.count; i++) {
        const struct watched_device *watched = name_map_at(&findings->tracking->devices, i);
        if (watched->baseline != NULL)
            visit(context, name_map_name(watched), watched->baseline);
    }
}

void findings_adopt_baseline(void *context, const char *device, const struct baseline *baseline)
{
    struct tracking *tracking = tracking_of(context);
    struct baseline *own = baseline_of(tracking, name_map_obtain(&tracking->devices, device, NULL));
    if (own != NULL)
        *own = *baseline;
}

const struct load *findings_load_of(const struct findings *findings, const char *device)
{
    const struct watched_device *watched =
        findings->tracking != NULL ? name_map_find(&findings->tracking->devices, device) : NULL;
    const struct tracked *latest = NULL;
    for (size_t track = TRACK_USUAL_LOAD; watched != NULL && track < TRACKS; track++) {
        const struct tracked *period = watched->open[track];
        if (period != NULL && (latest == NULL || period->episode.end.ns > latest->episode.end.ns))
            latest = period;
    }
    return latest != NULL ? &latest->episode.load : NULL;
}

void findings_refresh(struct findings *findings)
{
    const struct tracking *tracking = tracking_of(findings);
    for (size_t i = 0; i < tracking->open_count; i++)
        write_up(findings, tracking->open[i].tracked, true);
}

static int earlier_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->start.ns != b->start.ns)
        return a->start.ns < b->start.ns ? -1 : 1;
    return a->kind == b->kind ? strcmp(a->device, b->device)
                              : strcmp(kind_words[a->kind], kind_words[b->kind]);
}

void findings_finish(struct findings *findings)
{
    end_episodes(findings, NULL);
    if (findings->count > 1)
        qsort(findings->all, findings->count, sizeof *findings->all, earlier_first);
}

const struct finding *findings_at(const struct findings *findings, struct scope *scope,
                                  double grace_s)
{
    const struct timestamp time = scope->frame->time;
    const struct finding *best = NULL;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->all[i];
        if (!finding_is_near(finding, time, grace_s) || !scope_has(scope, finding->device))
            continue;
        if (best == NULL || MIN(finding->end.ns, time.ns) >= MIN(best->end.ns, time.ns))
            best = finding;
    }
    return best;
}

static void tracking_free(struct tracking *tracking)
{
    for (size_t i = 0; i < tracking->open_count; i++)
        tracked_free(tracking->open[i].tracked);
    name_map_clear(&tracking->devices);
    stacks_free(&tracking->stacks);
    device_users_free(&tracking->users);
    free(tracking->open);
    free(tracking->states);
    free(tracking->rows.rows);
    free(tracking);
}

void findings_free(struct findings *findings)
{
    if (findings->tracking != NULL)
        tracking_free(findings->tracking);
    for (size_t i = 0; i < findings->count; i++)
        finding_free(&findings->all[i]);
    for (size_t i = 0; i < findings->worst_count; i++)
        finding_free(&findings->worst[i]);
    free(findings->all);
    *findings = (struct findings){0};
}
