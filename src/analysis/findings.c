#include "analysis/findings.h"

#include <stdlib.h>

#include "analysis/rules/rule.h"
#include "analysis/shares.h"
#include "model/history.h"
#include "util/text.h"

#define EACH_RULE(DO) \
    DO(stall) DO(writeback) DO(thrashing) DO(amplification) DO(flush_bound) DO(slow_member)

#define DECLARE(name) extern const struct rule rule_##name;
#define POINT_AT(name) &rule_##name,
EACH_RULE(DECLARE)
static const struct rule *const rules[] = {EACH_RULE(POINT_AT)};

#define FIELD(field, how, unit) \
    { \
        COLUMN_FIELD(struct finding, field, how, unit, #field, 8, 0, "") \
    }
static const struct column columns[] = {
    FIELD(kind, STORE_POINTER, UNIT_TEXT), FIELD(device, STORE_CHARS, UNIT_TEXT),
    FIELD(start, STORE_TIME, UNIT_TIME), FIELD(end, STORE_TIME, UNIT_TIME),
    FIELD(text, STORE_CHARS, UNIT_TEXT)};
const struct schema finding_schema = {COLUMNS_OF(columns)};

struct sums {
    double seconds[EPISODE_FIGURES], weighted[EPISODE_FIGURES];
};

struct tracked {
    const struct rule *rule;
    char device[DEVICE_NAME_MAX], other[DEVICE_NAME_MAX], who[112];
    struct timestamp start, end;
    double matched_s, peaks[EPISODE_FIGURES];
    struct sums sums, since_match;
    struct program_totals busy;
    bool confirmed, kept;
    uint64_t number; /* of its finding, counting those dropped */
};

struct rule_context {
    struct findings *findings;
    const struct frame *frame;
    const struct rule *rule;
    struct scope *scope;
};

static struct episode episode_of(const struct tracked *tracked)
{
    struct episode episode = {
        .device = tracked->device,
        .other = tracked->other,
        .matched_s = tracked->matched_s,
        .length_s = (double)(timestamp_ms(tracked->end) - timestamp_ms(tracked->start)) / 1000};
    for (size_t i = 0; i < EPISODE_FIGURES; i++) {
        episode.means[i] = ratio(tracked->sums.weighted[i], tracked->sums.seconds[i]);
        episode.peaks[i] = tracked->peaks[i];
    }
    return episode;
}

static struct finding *finding_of(const struct findings *findings, const struct tracked *tracked)
{
    const uint64_t first = findings->keeps_latest ? findings->dropped : 0;
    return tracked->kept && tracked->number >= first ? &findings->all[tracked->number - first]
                                                     : NULL;
}

static void confirm(struct findings *findings, struct tracked *tracked)
{
    const bool is_full = findings->count == findings->most;
    tracked->confirmed = true;
    tracked->kept = !is_full || findings->keeps_latest;
    if (is_full)
        findings->dropped++;
    if (!tracked->kept)
        return;
    if (is_full) {
        findings->count--;
        memmove(findings->all, findings->all + 1, findings->count * sizeof *findings->all);
    }
    tracked->number = findings->count + (findings->keeps_latest ? findings->dropped : 0);
    struct finding *finding = ARRAY_PUSH(findings->all, findings->count, findings->capacity);
    *finding = (struct finding){
        .kind = tracked->rule->kind, .start = tracked->start, .end = tracked->end, .open = true};
    text_copy(finding->device, sizeof finding->device, tracked->device);
}

static void write_up(const struct findings *findings, const struct tracked *tracked, bool open)
{
    struct finding *finding = finding_of(findings, tracked);
    if (finding == NULL)
        return;
    const struct episode episode = episode_of(tracked);
    tracked->rule->describe(&episode, finding->text, sizeof finding->text);
    if (tracked->who[0] != '\0')
        text_append(finding->text, sizeof finding->text, " (%s)", tracked->who);
    text_append(finding->text, sizeof finding->text, ".");
    finding->end = tracked->end;
    finding->open = open;
    finding->busy_count = program_totals_rank(&tracked->busy, finding->busy, BUSY_PROGRAMS, NULL);
    if (!open && findings->on_end != NULL)
        findings->on_end(findings->context, finding);
}

/* Only a device's own list counts, which takes tracing: the machine's busiest process may never
 * have touched that disk. */
static void note_busiest(struct tracked *tracked, const struct frame *frame,
                         const struct disk_row *row)
{
    const enum suspects suspects = tracked->rule->suspects;
    double most_kib_s = 0;
    if (tracked->who[0] != '\0' || row->type == TYPE_TOTAL)
        return;
    for (size_t i = 0; i < MIN(row->share_count, NAMED_SHARES); i++) {
        const struct share_row *share = share_of(frame, row, i);
        const double kib_s = ((suspects & READERS) != 0 ? share->read_kib_s : 0) +
                             ((suspects & WRITERS) != 0 ? share->write_kib_s : 0);
        if (kib_s > most_kib_s)
            text_format(tracked->who, sizeof tracked->who, "busiest process: %s",
                        process_name_of(share->command, share->pid).text);
        most_kib_s = max_known(most_kib_s, kib_s);
    }
}

static void note_busy(struct tracked *tracked, const struct frame *frame,
                      const struct disk_row *row)
{
    const struct table *processes = frame_table(frame, &process_schema);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (row->type == TYPE_TOTAL || frame_is_over(frame, process->device, row->device))
            program_totals_take(&tracked->busy, process);
    }
}

static void prolong(struct tracked *tracked, const struct match *match, const struct frame *frame)
{
    for (size_t i = 0; i < EPISODE_FIGURES; i++) {
        tracked->sums.seconds[i] += tracked->since_match.seconds[i];
        tracked->sums.weighted[i] += tracked->since_match.weighted[i];
        tracked->peaks[i] = max_known(tracked->peaks[i], match->figures[i]);
    }
    tracked->since_match = (struct sums){{0}, {0}};
    tracked->matched_s += or_zero(frame->interval_s);
    tracked->end = frame->time;
    text_copy(tracked->other, sizeof tracked->other, text_or(match->other, ""));
    note_busiest(tracked, frame, match->row);
}

void rule_report(struct rule_context *context, const struct match *match)
{
    const struct frame *frame = context->frame;
    struct name_map *episodes = &context->findings->episodes;
    char key[DEVICE_NAME_MAX + 32];
    bool added = false;
    if (!match->matches && episodes->count == 0)
        return;
    if (!scope_has(context->scope, match->row->device))
        return;
    text_format(key, sizeof key, "%s %s", context->rule->kind, match->row->device);
    if (match->matches)
        name_map_obtain(episodes, key, &added);
    struct tracked *tracked = name_map_find(episodes, key);
    if (tracked == NULL)
        return;
    if (added) {
        tracked->rule = context->rule;
        tracked->start =
            timestamp_minus(frame->time, max_known(frame->interval_s, context->rule->lead_s));
        text_copy(tracked->device, sizeof tracked->device, match->row->device);
    }
    for (size_t i = 0; i < EPISODE_FIGURES; i++)
        if (known(match->figures[i] * frame->interval_s)) {
            tracked->since_match.seconds[i] += frame->interval_s;
            tracked->since_match.weighted[i] += match->figures[i] * frame->interval_s;
        }
    if (!match->matches)
        return;
    prolong(tracked, match, frame);
    if (context->findings->lists_busy)
        note_busy(tracked, frame, match->row);
    const struct episode episode = episode_of(tracked);
    if (!tracked->confirmed && tracked->rule->is_confirmed(&episode))
        confirm(context->findings, tracked);
}

/* Ends the episodes that have paused for too long; with no frame, all of them. */
static void end_episodes(struct findings *findings, const struct frame *frame)
{
    for (size_t i = 0; i < findings->episodes.count; i++) {
        const struct tracked *tracked = name_map_at(&findings->episodes, i);
        const bool goes_on =
            frame != NULL && (double)(timestamp_ms(frame->time) - timestamp_ms(tracked->end)) <=
                                 tracked->rule->pause_s * 1000;
        if (goes_on)
            name_map_obtain(&findings->episodes, name_map_name(tracked), NULL);
        else
            write_up(findings, tracked, false);
    }
    name_map_sweep(&findings->episodes);
}

static void release_tracked(void *tracked)
{
    program_totals_free(&((struct tracked *)tracked)->busy);
}

void findings_take(struct findings *findings, const struct frame *frame)
{
    findings->episodes.release = release_tracked;
    findings->episodes.record_size = sizeof(struct tracked);
    if (is_gap(findings->last_time, frame->time, frame->interval_s))
        end_episodes(findings, NULL);
    findings->last_time = frame->time;
    struct scope scope = {.selection = findings->selection, .frame = frame};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        rules[i]->look(&(struct rule_context){findings, frame, rules[i], &scope}, frame);
    scope_free(&scope);
    end_episodes(findings, frame);
}

void findings_refresh(struct findings *findings)
{
    for (size_t i = 0; i < findings->episodes.count; i++)
        write_up(findings, name_map_at(&findings->episodes, i), true);
}

static int earlier_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    if (a->start.ns != b->start.ns)
        return a->start.ns < b->start.ns ? -1 : 1;
    return text_equal(a->kind, b->kind) ? strcmp(a->device, b->device) : strcmp(a->kind, b->kind);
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
        const bool near =
            finding->start.ns < time.ns && seconds_of(time.ns - finding->end.ns) <= grace_s;
        if (!near || !scope_has(scope, finding->device))
            continue;
        if (best == NULL || MIN(finding->end.ns, time.ns) >= MIN(best->end.ns, time.ns))
            best = finding;
    }
    return best;
}

void findings_free(struct findings *findings)
{
    name_map_clear(&findings->episodes);
    free(findings->all);
    *findings = (struct findings){0};
}
