#include "why/inquiry.h"

#include <stdlib.h>

#include "model/tables/cgroups.h"
#include "util/text.h"

/* A limit that held for less of the watch is a moment's burst. */
#define LEAST_WAITING_SHARE 0.15
/* A cause that lasted less than this share of a symptom's time does not explain all of it. */
#define LEAST_EXPLAINED_SHARE 0.1
/* Of a stack's limits, `serial` and `busy` say least, and each yields to one before it that
 * weighs this much less. */
#define OUTWEIGHING_FACTOR 4.0
enum { KEPT_FINDINGS = 4096, MOST_UNSEEN = 12 };

void inquiry_begin(struct inquiry *inquiry, const struct selection *selection, struct focus focus)
{
    *inquiry = (struct inquiry){.findings = {.most = KEPT_FINDINGS,
                                             .selection = selection,
                                             .wanted = FIND_EVERY_CAUSE,
                                             .keeps_latest = true,
                                             .focus = focus},
                                .focus_cpu_pct = UNKNOWN};
}

uint64_t inquiry_needs(void)
{
    return NEED_LABELS | NEED_READ_AHEAD | NEED_MEMORY | NEED_NFS | NEED_SPACE | NEED_FAULTS |
           NEED_HEALTH | NEED_PROCESS_DEVICES | NEED_COMMAND_LINES | NEED_PARENTS | NEED_CGROUPS |
           NEED_WAITS | NEED_TOTALS | table_need(&process_schema) |
           table_need(&active_file_schema) | table_need(&cgroup_schema);
}

void inquiry_note_unseen(struct inquiry *inquiry, const char *text)
{
    if (!text_empty(text) && inquiry->overview.unseen.count < MOST_UNSEEN)
        name_map_obtain(&inquiry->overview.unseen, text, NULL);
}

static void take_disks(struct inquiry *inquiry, struct scope *scope)
{
    struct overview *seen = &inquiry->overview;
    const struct disk_row *busiest = NULL;
    for (size_t i = 0; i < disk_count(scope->frame); i++) {
        const struct disk_row *row = disk_at(scope->frame, i);
        if (row->type == TYPE_TOTAL || !scope_has(scope, row->device))
            continue;
        if (row->busy_pct > (busiest != NULL ? busiest->busy_pct : 0))
            busiest = row;
    }
    if (busiest == NULL)
        return;
    seen->busiest_pct_s += busiest->busy_pct * or_zero(busiest->interval_s);
}

static bool is_in_scope(struct scope *scope, const char *devices)
{
    char name[DEVICE_NAME_MAX];
    while (text_next_word(&devices, ' ', name, sizeof name))
        if (scope_has(scope, name))
            return true;
    return scope->selection == NULL || !selection_narrows(scope->selection);
}

static bool is_wanted(const struct focus *focus, struct scope *scope,
                      const struct process_row *process)
{
    if (process->own || !known(process->pid) || process->command == NULL ||
        process_is_kernel(process))
        return false;
    if (focus->includes != NULL)
        return focus->includes(focus->context, process);
    return is_in_scope(scope, text_or(process->waiting_device, text_or(process->device, "")));
}

static void take_processes(struct inquiry *inquiry, struct scope *scope)
{
    struct overview *seen = &inquiry->overview;
    const struct table *processes = frame_table(scope->frame, &process_schema);
    const struct disk_row *total = frame_total(scope->frame);
    seen->sees_processes |= processes->state.fresh;
    if (processes->state.partial)
        inquiry_note_unseen(inquiry,
                            "What other users' processes move, and their files: run as root.");
    if (processes->state.stale_s >= 2) {
        inquiry_note_unseen(inquiry, "Processes: their scan is stuck, perhaps on a hung disk.");
        seen->blind_s = max_known(seen->blind_s, processes->state.stale_s);
    }
    inquiry_note_unseen(inquiry, processes->state.trouble);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (!is_wanted(&inquiry->findings.focus, scope, process))
            continue;
        const double share = process_waiting_share(process, total);
        user_totals_take(&seen->users, &(struct device_use){process, .reads = true, .writes = true},
                         scope->frame);
        seen->waited_s += share * or_zero(process->interval_s);
        seen->has_unplaced_waiter |= share >= IN_USE && !process->traced && process->device == NULL;
    }
}

static void take_curve(struct overview *seen, const struct frame *frame)
{
    const struct table *curves = frame_table(frame, &curve_schema);
    if (curves->count == 0)
        return;
    seen->curve = *(const struct curve_row *)table_row(curves, 0);
    memory_replace_text(&seen->curve_hits, text_or(seen->curve.hits, ""));
    seen->curve.hits = seen->curve_hits;
}

void inquiry_take(struct inquiry *inquiry, const struct frame *frame)
{
    struct overview *seen = &inquiry->overview;
    struct scope scope = {.selection = inquiry->findings.selection, .frame = frame};
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    if (!known(frame->interval_s))
        return;
    if (seen->seconds == 0)
        seen->start = timestamp_minus(frame->time, frame->interval_s);
    seen->end = frame->time;
    seen->seconds += frame->interval_s;
    seen->is_traced |= frame_is_traced(frame);
    inquiry_note_unseen(inquiry, cgroups->state.trouble);
    findings_take(&inquiry->findings, frame);
    ruled_out_take(inquiry, &scope);
    take_disks(inquiry, &scope);
    take_processes(inquiry, &scope);
    take_curve(seen, frame);
    scope_free(&scope);
}

/* Where the focus waits on a device that cannot be told, any cause may be its own. */
static bool counts(const struct inquiry *inquiry, const struct finding *finding)
{
    const struct overview *seen = &inquiry->overview;
    const double least_s = LEAST_WAITING_SHARE * seen->seconds;
    if (inquiry->findings.focus.includes == NULL)
        return kind_is_trouble(finding->kind) || finding->waited_s >= least_s;
    if (!finding->concerns_focus)
        return seen->has_unplaced_waiter && seen->waited_s >= least_s &&
               finding->seconds >= least_s;
    const bool fails = finding->kind == KIND_errors || finding->kind == KIND_full;
    return fails || finding->waited_s >= least_s;
}

/* Whether the first makes the second needless. Both are of one stack. */
static bool supersedes(const struct finding *a, const struct finding *b)
{
    if (kind_is_trouble(a->kind) && a->kind != b->kind)
        return (a->explains & KIND_BIT(b->kind)) != 0 &&
               (a->kind < b->kind || (b->explains & KIND_BIT(a->kind)) == 0) &&
               a->seconds >= LEAST_EXPLAINED_SHARE * b->seconds;
    if (a->kind == b->kind && a->waited_s != b->waited_s)
        return a->waited_s > b->waited_s;
    if (a->kind == b->kind)
        return a > b; /* the later found, which in a stack is the upper */
    if (kind_is_trouble(b->kind))
        return false;
    const double factor = MIN(a->kind, b->kind) < KIND_serial ? OUTWEIGHING_FACTOR : 1;
    return a->kind < b->kind ? factor * a->waited_s >= b->waited_s
                             : a->waited_s > factor * b->waited_s;
}

struct candidate {
    const struct finding *finding;
    double stack_waited_s; /* the most that any cause in its stack explains */
    bool is_superseded;
};

static int by_stack(const void *left, const void *right)
{
    return strcmp(((const struct candidate *)left)->finding->stack,
                  ((const struct candidate *)right)->finding->stack);
}

/* In one stack, trouble comes before a limit, and a root before what may follow from it. */
static int weightier_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    const double keys[][2] = {{b->is_superseded, a->is_superseded},
                              {a->stack_waited_s, b->stack_waited_s},
                              {b->finding->kind, a->finding->kind}};
    const int order = larger_first(keys, COUNT_OF(keys));
    return order != 0 ? order : strcmp(a->finding->device, b->finding->device);
}

static void weigh_stack(struct candidate *stack, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t other = 0; other < count; other++) {
            const struct finding *finding = stack[other].finding;
            stack[i].stack_waited_s = max_known(stack[i].stack_waited_s, finding->waited_s);
            stack[i].is_superseded |= other != i && supersedes(finding, stack[i].finding);
        }
}

static void rank(struct inquiry *inquiry, struct candidate *candidates, size_t count)
{
    qsort(candidates, count, sizeof *candidates, by_stack);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_stack(&candidates[first], &candidates[end]) == 0)
            end++;
        weigh_stack(candidates + first, end - first);
    }
    qsort(candidates, count, sizeof *candidates, weightier_first);
    for (size_t i = 0; i < MIN(count, MOST_CAUSES) && (i == 0 || !candidates[i].is_superseded); i++)
        inquiry->causes[inquiry->cause_count++] = candidates[i].finding;
}

void inquiry_conclude(struct inquiry *inquiry)
{
    struct findings *findings = &inquiry->findings;
    findings_refresh(findings);
    struct candidate *candidates = memory_new(findings->count + 1, sizeof *candidates);
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        if (counts(inquiry, &findings->all[i]))
            candidates[count++].finding = &findings->all[i];
    inquiry->cause_count = 0;
    rank(inquiry, candidates, count);
    free(candidates);
    if (inquiry->cause_count > 0)
        return;
    fallback_write(inquiry);
    inquiry->causes[inquiry->cause_count++] = &inquiry->fallback;
}

void inquiry_free(struct inquiry *inquiry)
{
    findings_free(&inquiry->findings);
    finding_free(&inquiry->fallback);
    user_totals_free(&inquiry->overview.users);
    name_map_clear(&inquiry->overview.unseen);
    free(inquiry->overview.curve_hits);
    inquiry->overview.curve_hits = NULL;
}
