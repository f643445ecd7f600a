#include "why/findings.h"

#include <stdlib.h>

#include "model/history.h"
#include "model/tables/latencies.h"
#include "model/tables/owners.h"
#include "model/tables/requests.h"
#include "why/gather.h"
#include "why/notes.h"
#include "why/own_pace.h"
#include "why/pasted.h"
#include "why/tracked.h"

#define POINT_AT(name) &rule_##name,
static const struct rule *const rules[] = {EACH_FAULT(POINT_AT)};

/* A fault still explains its symptoms so long after its last sign. */
#define AFTERMATH_S 2.0
/* One that is not confirmed after so long no longer keeps them waiting. */
#define LONGEST_DOUBT_S 6.0
/* A report looks for its worst periods among stretches of load that are no longer than this. */
#define LONGEST_PERIOD_S 900.0
enum { MOST_MODELS = 2048, SWEEP_FRAMES = 64, KEPT_ABSENT = 256 };

struct watched_device {
    struct device_model *model; /* NULL if there is no room for one */
    struct tracked *open[KINDS];
};

/* What has been made of a row, in this frame. */
struct row_state {
    struct watched_device *watched; /* NULL until it is needed */
    uint32_t explained, doubted;    /* kinds; on the row that stands for a stack */
    bool is_covered;                /* a layer above it is judged in its place */
};

struct tracking {
    struct name_map devices;
    size_t model_count;
    struct open_episode {
        struct tracked *tracked;
        struct watched_device *watched;
    } * open;
    size_t open_count, open_capacity;
    struct timestamp last_time;
    uint64_t frames;
    double pasted_s; /* of samples that another program printed */
    struct frame to_judge;
    /* Of the frame in hand: */
    struct row_state *states;
    size_t state_capacity, row_capacity;
    struct disk_list rows;
    struct stacks stacks;
    struct device_users users;
    struct parties parties;
    struct model_reading reading;
    bool explains_any, has_thrashing;
};

struct rule_context {
    struct findings *findings;
    const struct frame *frame;
    struct scope *scope;
    enum kind kind;            /* whose rule is looking */
    const struct blame *blame; /* of the device that is being judged */
};

static void release_watched(void *record)
{
    free(((struct watched_device *)record)->model);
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
static struct device_model *model_of(struct tracking *tracking, struct watched_device *watched)
{
    if (watched->model == NULL && tracking->model_count < MOST_MODELS) {
        watched->model = memory_new(1, sizeof *watched->model);
        tracking->model_count++;
    }
    return watched->model;
}

static struct finding *finding_of(const struct findings *findings, const struct tracked *tracked)
{
    const uint64_t first = findings->keeps_latest ? findings->dropped : 0;
    return tracked->is_kept && tracked->number >= first ? &findings->all[tracked->number - first]
                                                        : NULL;
}

static void write_finding(const struct findings *findings, struct tracked *tracked,
                          struct finding *finding)
{
    tracked_write(tracked, &findings->headroom,
                  findings->is_current ? findings->tracking->last_time.ns : 0, findings->has_keys,
                  finding);
    /* Several disks may take turns in serving the one cache that thrashes. */
    if (finding->kind == KIND_thrashing && findings->wanted != FIND_EVERY_CAUSE)
        text_copy(finding->device, sizeof finding->device, "total");
}

static void write_up(const struct findings *findings, struct tracked *tracked, bool open)
{
    struct finding *finding = finding_of(findings, tracked);
    if (finding == NULL)
        return;
    write_finding(findings, tracked, finding);
    finding->open = open && !tracked->is_withdrawn;
    if (!open && !tracked->is_withdrawn && findings->on_end != NULL)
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

/* A few slow requests are a tail only if they come again and again. */
static bool has_lasted(const struct tracked *tracked)
{
    const struct episode *episode = &tracked->episode;
    const size_t least_samples = episode->kind == KIND_tail ? 3 : 2;
    return episode->matched_s >= LEAST_EPISODE_S &&
           (episode->matches >= least_samples || episode->matched_s >= EPISODE_PAUSE_S) &&
           tracked->lost_s >= LEAST_LOST_THREADS * episode_length_s(episode);
}

static bool is_looked_for(const struct findings *findings, const struct tracked *tracked)
{
    const struct episode *episode = &tracked->episode;
    return findings->wanted == FIND_EVERY_CAUSE || kind_is_trouble(episode->kind) ||
           tracked->caused_s > 0 || (episode->kind == KIND_saturated && episode->is_worse);
}

static bool is_ripe(const struct findings *findings, const struct tracked *tracked)
{
    if (tracked->rule != NULL)
        return tracked->rule->is_confirmed(&tracked->episode);
    return is_looked_for(findings, tracked) && has_lasted(tracked);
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

/* What the faults that were found before say of its stack. */
static struct row_state standing_of(const struct rule_context *context, const struct disk_row *row)
{
    struct tracking *tracking = context->findings->tracking;
    return tracking->explains_any ? *state_of_stack(tracking, row) : (struct row_state){0};
}

/* The open episode of that kind on the row, or a new one; NULL if a fault explains it. */
static struct tracked *episode_for(struct rule_context *context, const struct disk_row *row,
                                   enum kind kind)
{
    struct tracking *tracking = context->findings->tracking;
    struct row_state *state = state_of(tracking, row);
    if (state->watched == NULL)
        state->watched = name_map_obtain(&tracking->devices, row->device, NULL);
    struct tracked **open = &state->watched->open[kind];
    if ((standing_of(context, row).explained & KIND_BIT(kind)) != 0) {
        if (*open != NULL)
            (*open)->is_explained = true;
        return NULL;
    }
    if (*open == NULL) {
        *open =
            tracked_new(kind, kind < FIRST_MEASURED ? rules[kind] : NULL, &tracking->stacks, row);
        *ARRAY_PUSH(tracking->open, tracking->open_count, tracking->open_capacity) =
            (struct open_episode){*open, state->watched};
    }
    if (context->findings->lists_busy && (*open)->episode.end.ns != context->frame->time.ns)
        tracked_note_busy(*open, row, &tracking->users);
    return *open;
}

static void weigh(struct rule_context *context, struct tracked *tracked, const struct disk_row *row)
{
    struct findings *findings = context->findings;
    if (!tracked->is_confirmed && is_ripe(findings, tracked)) {
        tracked->is_deferred =
            (standing_of(context, row).doubted & KIND_BIT(tracked->episode.kind)) != 0;
        if (!tracked->is_deferred)
            confirm(findings, tracked);
    }
    if (tracked->rule != NULL && tracked->rule->is_withdrawn != NULL &&
        tracked->rule->is_withdrawn(&tracked->episode) != tracked->is_withdrawn) {
        tracked->is_withdrawn = !tracked->is_withdrawn;
        write_up(findings, tracked, true);
    }
    if (tracked->explains != 0)
        mark_symptoms(findings->tracking, tracked, row);
}

void rule_report(struct rule_context *context, const struct match *match)
{
    struct findings *findings = context->findings;
    const struct watched_device *watched = state_of(findings->tracking, match->row)->watched;
    if (!match->matches) {
        struct tracked *open = watched != NULL ? watched->open[context->kind] : NULL;
        if (open != NULL)
            tracked_add_figures(open, match, context->frame->interval_s);
        return;
    }
    if (!scope_has(context->scope, match->row->device))
        return;
    struct tracked *tracked = episode_for(context, match->row, context->kind);
    if (tracked == NULL)
        return;
    tracked_take_match(tracked, match, findings->focus, &findings->tracking->users);
    weigh(context, tracked, match->row);
}

const struct device_use *rule_users(struct rule_context *context, const struct disk_row *row)
{
    if (frame_current_table(context->frame, &process_schema)->count == 0)
        return NULL;
    return device_users_of(&context->findings->tracking->users, row);
}

struct disk_list rule_rows(const struct rule_context *context)
{
    return context->findings->tracking->rows;
}

static bool is_wanted(const struct findings *findings, const struct rule_context *context,
                      const struct loss *loss)
{
    if (kind_is_trouble(loss->kind) || findings->wanted == FIND_EVERY_CAUSE ||
        findings->keeps_worst)
        return true;
    return findings->wanted == FIND_PROBLEMS &&
           (loss->caused != NULL || context->blame->reading->is_worse);
}

static void take_loss(void *argument, const struct loss *loss)
{
    struct rule_context *context = argument;
    struct tracking *tracking = context->findings->tracking;
    const struct disk_row *row = context->blame->parties->row;
    struct tracked **open = &state_of(tracking, row)->watched->open[loss->kind];
    tracking->has_thrashing |= loss->kind == KIND_thrashing;
    if (!is_wanted(context->findings, context, loss))
        return;
    /* A new culprit begins a new episode, so that it is not blamed for the time before it. */
    if (*open != NULL && episode_length_s(&(*open)->episode) >= LEAST_EPISODE_S &&
        (*open)->episode.end.ns != context->frame->time.ns &&
        tracked_lacks_culprit(*open, context->blame, loss))
        *open = NULL;
    struct tracked *tracked = episode_for(context, row, loss->kind);
    if (tracked == NULL)
        return;
    tracked_take_loss(tracked, context->blame, loss, &tracking->users);
    weigh(context, tracked, row);
}

static bool cover(void *tracking, const struct disk_row *row)
{
    struct row_state *state = state_of(tracking, row);
    const bool is_new = !state->is_covered;
    state->is_covered = true;
    return is_new;
}

/* Reads each working device against its model, has its waits judged, and then learns from it.
 * Without a context it only learns. */
static void judge_devices(struct findings *findings, const struct frame *frame,
                          struct rule_context *context)
{
    struct tracking *tracking = findings->tracking;
    for (size_t i = 0; i < tracking->rows.count; i++) {
        const struct disk_row *row = tracking->rows.rows[i];
        const struct disk_list parents = frame_parents(frame, row);
        for (size_t p = 0; p < parents.count && layer_that_limits(frame, row) == row; p++)
            frame_walk_down(frame, parents.rows[p], cover, tracking);
    }
    for (size_t i = 0; i < tracking->rows.count; i++) {
        const struct disk_row *row = tracking->rows.rows[i];
        const struct row_state *state = state_of(tracking, row);
        const bool is_part = row->type == TYPE_PART && frame_parents(frame, row).count > 0;
        struct device_model *model = is_part ? NULL : model_of(tracking, state->watched);
        if (model == NULL || !(row->interval_s > 0))
            continue;
        const bool limits = layer_that_limits(frame, row) == row;
        gather_parties(&tracking->parties, &tracking->users, row, limits && !state->is_covered);
        model_read(model, &tracking->parties, &tracking->reading);
        if (context != NULL && limits && scope_has(context->scope, row->device)) {
            const struct blame blame = {&tracking->parties,
                                        model,
                                        &tracking->reading,
                                        findings->focus,
                                        findings->judges_unnamed,
                                        findings->accounts,
                                        take_loss,
                                        context};
            context->blame = &blame;
            blame_device(&blame);
            context->blame = NULL;
        }
        model_learn(model, &tracking->parties, &tracking->reading);
    }
}

/* Where nobody's waits were timed, the machine's own pressure says whether thrashing costs any. */
static void judge_machine(struct rule_context *context)
{
    const struct frame *frame = context->frame;
    const struct disk_row *total = frame_total(frame);
    if (context->findings->tracking->has_thrashing || !machine_thrashes(frame) ||
        total->machine.pressure_some_pct < 100 * LEAST_LOST_THREADS || waits_are_timed(frame) ||
        focus_narrows(context->findings->focus) || !scope_has(context->scope, total->device))
        return;
    struct tracked *tracked = episode_for(context, total, KIND_thrashing);
    if (tracked == NULL)
        return;
    tracked_take_thrashing(tracked, frame);
    weigh(context, tracked, total);
}

static void end_episode(struct findings *findings, struct open_episode open)
{
    struct tracked *tracked = open.tracked;
    if (tracked->is_deferred && !tracked->is_confirmed && !tracked->is_explained)
        confirm(findings, tracked);
    write_up(findings, tracked, false);
    if (findings->keeps_worst && !tracked->is_confirmed && !tracked->is_explained &&
        !kind_is_trouble(tracked->episode.kind)) {
        struct finding period = {.open = false};
        write_finding(findings, tracked, &period);
        worst_periods_offer(findings->worst, &findings->worst_count, period);
    }
    if (open.watched->open[tracked->episode.kind] == tracked)
        open.watched->open[tracked->episode.kind] = NULL;
    tracked_free(tracked);
}

static double quiet_s(const struct tracked *tracked, const struct frame *frame)
{
    return (double)(timestamp_ms(frame->time) - timestamp_ms(tracked->episode.end)) / 1000;
}

static bool goes_on(const struct findings *findings, struct open_episode open,
                    const struct frame *frame)
{
    const struct tracked *tracked = open.tracked;
    if (open.watched->open[tracked->episode.kind] != tracked)
        return false;
    if (tracked->is_explained && !tracked->is_confirmed)
        return false;
    if (findings->keeps_worst && !tracked->is_confirmed && tracked->rule == NULL &&
        tracked->episode.matched_s >= LONGEST_PERIOD_S)
        return false;
    return quiet_s(tracked, frame) <=
           (tracked->rule != NULL ? tracked->rule->pause_s : EPISODE_PAUSE_S);
}

/* Ends the episodes that have paused for too long; with no frame, all of them. */
static void end_episodes(struct findings *findings, const struct frame *frame)
{
    struct tracking *tracking = tracking_of(findings);
    size_t kept = 0;
    for (size_t i = 0; i < tracking->open_count; i++) {
        if (frame != NULL && goes_on(findings, tracking->open[i], frame))
            tracking->open[kept++] = tracking->open[i];
        else
            end_episode(findings, tracking->open[i]);
    }
    tracking->open_count = kept;
}

static bool is_worth_keeping(void *context, void *record)
{
    struct tracking *tracking = context;
    const struct watched_device *watched = record;
    for (size_t i = 0; i < KINDS; i++)
        if (watched->open[i] != NULL)
            return true;
    if (watched->model != NULL && frame_find(tracking->users.frame, name_map_name(record)) != NULL)
        return true;
    tracking->model_count -= watched->model != NULL;
    return false;
}

static bool shows_any_sign(const struct disk_row *row)
{
    return row_is_active(row) || row->state == STATE_STALLED || row_is_unwell(row) ||
           row->op[OP_READ].per_s > 0 || row->op[OP_WRITE].per_s > 0 ||
           row->op[OP_DISCARD].per_s > 0 || row->op[OP_READ].kib_s > 0 ||
           row->op[OP_WRITE].kib_s > 0 || row->asked_kib_s > 0 || row->throttled_ms > 0 ||
           row->errors > 0;
}

static void take_notes(struct findings *findings, const struct frame *frame)
{
    char device[DEVICE_NAME_MAX];
    struct device_model model;
    size_t index = 0;
    for (const char *note; (note = notes_next(frame, "model", &index)) != NULL;) {
        if (!text_next_word(&note, ' ', device, sizeof device))
            continue;
        model_from_text(&model, note);
        findings_adopt_baseline(findings, device, &model);
    }
    index = 0;
    const char *note = notes_next(frame, "headroom", &index);
    if (note != NULL)
        headroom_from_text(&findings->headroom, note);
}

/* False if the frame is not to be judged, or learnt from. */
static bool begin_frame(struct findings *findings, const struct frame *frame)
{
    struct tracking *tracking = tracking_of(findings);
    const size_t count = disk_count(frame);
    take_notes(findings, frame);
    if (notes_next(frame, "aside", &(size_t){0}) != NULL)
        return false;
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
    tracking->explains_any = tracking->has_thrashing = false;
    for (size_t i = 0; i < count; i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row->type == TYPE_TOTAL || !shows_any_sign(row))
            continue;
        state_of(tracking, row)->watched = name_map_obtain(&tracking->devices, row->device, NULL);
        tracking->rows.rows[tracking->rows.count++] = row;
    }
    return true;
}

void findings_learn(struct findings *findings, const struct frame *frame)
{
    if (frame->since_boot)
        return;
    frame = pasted_frame_to_judge(frame, &tracking_of(findings)->to_judge);
    if (begin_frame(findings, frame))
        judge_devices(findings, frame, NULL);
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
           table_need(&cgroup_schema) | table_need(&curve_schema) | table_need(&wait_schema) |
           table_need(&request_schema) | table_need(&owner_schema) | table_need(&latency_schema);
}

void findings_take(struct findings *findings, const struct frame *frame)
{
    struct tracking *tracking = tracking_of(findings);
    if (frame->before_period || frame->since_boot) {
        findings_learn(findings, frame);
        return;
    }
    frame = pasted_frame_to_judge(frame, &tracking->to_judge);
    tracking->pasted_s += frame->printed_by != NULL ? frame->interval_s : 0;
    struct scope scope = {.selection = findings->selection, .frame = frame};
    struct rule_context context = {findings, frame, &scope, .blame = NULL};
    if (!begin_frame(findings, frame))
        return;
    if (is_gap(tracking->last_time, frame->time, frame->interval_s))
        end_episodes(findings, NULL);
    tracking->last_time = frame->time;
    mark_lasting_symptoms(tracking, frame);
    for (context.kind = 0; context.kind < FIRST_MEASURED; context.kind++)
        rules[context.kind]->look(&context, frame);
    judge_devices(findings, frame, &context);
    judge_machine(&context);
    scope_free(&scope);
    end_episodes(findings, frame);
}

void findings_visit_baselines(const struct findings *findings, baseline_visitor *visit,
                              void *context)
{
    for (size_t i = 0; findings->tracking != NULL && i < findings->tracking->devices.count; i++) {
        const struct watched_device *watched = name_map_at(&findings->tracking->devices, i);
        if (watched->model != NULL)
            visit(context, name_map_name(watched), watched->model);
    }
}

void findings_adopt_baseline(void *context, const char *device, const struct device_model *model)
{
    struct tracking *tracking = tracking_of(context);
    struct device_model *own =
        model_of(tracking, name_map_obtain(&tracking->devices, device, NULL));
    if (own != NULL)
        *own = *model;
}

const struct load *findings_load_of(const struct findings *findings, const char *device)
{
    const struct tracked *most = NULL;
    for (size_t i = 0; findings->tracking != NULL && i < findings->tracking->open_count; i++) {
        const struct tracked *tracked = findings->tracking->open[i].tracked;
        if (text_equal(tracked->episode.device, device) &&
            (most == NULL || tracked->lost_s > most->lost_s))
            most = tracked;
    }
    return most != NULL ? &most->episode.load : NULL;
}

/* A paste is often one block, so there a fault needs no more than the rest do. Faults were opened
 * before their symptoms, and so come first here too. */
void findings_settle(struct findings *findings, double least_s)
{
    const struct tracking *tracking = tracking_of(findings);
    for (size_t i = 0; i < tracking->open_count; i++) {
        struct tracked *tracked = tracking->open[i].tracked;
        const bool is_long_enough = (tracked->rule == NULL || tracking->pasted_s > 0) &&
                                    tracked->episode.matched_s >= least_s;
        if (tracked->is_confirmed || tracked->is_explained || !is_looked_for(findings, tracked) ||
            !(tracked->is_deferred || is_long_enough))
            continue;
        confirm(findings, tracked);
        for (size_t o = i + 1; o < tracking->open_count; o++) {
            struct tracked *other = tracking->open[o].tracked;
            other->is_explained |= (tracked->explains & KIND_BIT(other->episode.kind)) != 0 &&
                                   text_equal(other->stack, tracked->stack);
        }
    }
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
    if (tracking_of(findings)->pasted_s > 0)
        findings_settle(findings, findings->tracking->pasted_s / 2);
    end_episodes(findings, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->all[i].is_withdrawn)
            finding_free(&findings->all[i]);
        else
            findings->all[kept++] = findings->all[i];
    }
    findings->count = kept;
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
    frame_free(&tracking->to_judge);
    stacks_free(&tracking->stacks);
    device_users_free(&tracking->users);
    parties_free(&tracking->parties);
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
