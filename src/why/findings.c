/* The life of an episode: it opens, is confirmed as a finding or explained by a fault, and ends. */
#include "why/findings.h"

#include <stdlib.h>

#include "why/parameters.h"
#include "why/tracking.h"

/* A fault still explains its symptoms so long after its last sign. */
#define AFTERMATH_S 2.0
/* One that is not confirmed after so long no longer keeps them waiting. */
#define LONGEST_DOUBT_S 6.0
/* A report looks for its worst periods among stretches of load that are no longer than this. */
#define LONGEST_PERIOD_S 900.0

const struct rule *rule_of(enum kind kind)
{
#define POINT_AT(name) &rule_##name,
    static const struct rule *const rules[] = {EACH_FAULT(POINT_AT)};
    return kind < FIRST_MEASURED ? rules[kind] : NULL;
}

static void release_watched(void *record)
{
    free(((struct watched_device *)record)->model);
}

struct tracking *tracking_of(struct findings *findings)
{
    if (findings->tracking == NULL) {
        findings->tracking = memory_new(1, sizeof *findings->tracking);
        findings->tracking->devices = NAME_MAP_OF(struct watched_device, release_watched);
    }
    return findings->tracking;
}

static struct row_state *state_of_stack(struct tracking *tracking, const struct disk_row *row)
{
    return state_of(tracking, stack_of(&tracking->stacks, row));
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

struct tracked *tracking_episode_for(struct rule_context *context, const struct disk_row *row,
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
        *open = tracked_new(kind, rule_of(kind), &tracking->stacks, row);
        *ARRAY_PUSH(tracking->open, tracking->open_count, tracking->open_capacity) =
            (struct open_episode){*open, state->watched};
    }
    if (context->findings->lists_busy && (*open)->episode.end.ns != context->frame->time.ns)
        tracked_note_busy(*open, row, &tracking->users);
    return *open;
}

void tracking_weigh(struct rule_context *context, struct tracked *tracked,
                    const struct disk_row *row)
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

void tracking_end_episodes(struct findings *findings, const struct frame *frame)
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

void tracking_mark_lasting_symptoms(struct tracking *tracking, const struct frame *frame)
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
    tracking_end_episodes(findings, NULL);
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
