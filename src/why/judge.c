/* Judges one frame: each fault's rule looks at it, and each device's waits are blamed. */
#include "model/history.h"
#include "model/tables/latencies.h"
#include "model/tables/owners.h"
#include "model/tables/requests.h"
#include "why/findings.h"
#include "why/gather.h"
#include "why/notes.h"
#include "why/own_pace.h"
#include "why/pasted.h"
#include "why/slowness.h"
#include "why/tracking.h"

enum { MOST_MODELS = 2048, SWEEP_FRAMES = 64, KEPT_ABSENT = 256 };

/* NULL if there is no room for another. */
static struct device_model *model_of(struct tracking *tracking, struct watched_device *watched)
{
    if (watched->model == NULL && tracking->model_count < MOST_MODELS) {
        watched->model = memory_new(1, sizeof *watched->model);
        tracking->model_count++;
    }
    return watched->model;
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
    struct tracked *tracked = tracking_episode_for(context, match->row, context->kind);
    if (tracked == NULL)
        return;
    tracked_take_match(tracked, match, findings->focus, &findings->tracking->users);
    tracking_weigh(context, tracked, match->row);
}

const struct device_use *rule_users(struct rule_context *context, const struct disk_row *row)
{
    if (frame_current_table(context->frame, &process_schema)->count == 0)
        return NULL;
    return device_users_of(&context->findings->tracking->users, row);
}

bool rule_is_narrowed(const struct rule_context *context)
{
    const struct selection *selection = context->findings->selection;
    return selection != NULL && selection_narrows(selection);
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
    struct tracked *tracked = tracking_episode_for(context, row, loss->kind);
    if (tracked == NULL)
        return;
    tracked_take_loss(tracked, context->blame, loss, &tracking->users);
    tracking_weigh(context, tracked, row);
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
        slowness_read(model, &tracking->parties, &tracking->reading);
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
    struct tracked *tracked = tracking_episode_for(context, total, KIND_thrashing);
    if (tracked == NULL)
        return;
    tracked_take_thrashing(tracked, frame);
    tracking_weigh(context, tracked, total);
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
        tracking_end_episodes(findings, NULL);
    tracking->last_time = frame->time;
    tracking_mark_lasting_symptoms(tracking, frame);
    for (context.kind = 0; context.kind < FIRST_MEASURED; context.kind++)
        rule_of(context.kind)->look(&context, frame);
    judge_devices(findings, frame, &context);
    judge_machine(&context);
    scope_free(&scope);
    tracking_end_episodes(findings, frame);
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
