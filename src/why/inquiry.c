#include "why/inquiry.h"

#include <stdlib.h>

#include "model/tables/active_files.h"
#include "model/tables/cgroups.h"
#include "util/text.h"
#include "why/notes.h"
#include "why/pasted.h"
#include "why/stacks.h"

enum { KEPT_FINDINGS = 4096, MOST_USERS = 65536 };

void inquiry_begin(struct inquiry *inquiry, const struct selection *selection)
{
    *inquiry = (struct inquiry){.findings = {.most = KEPT_FINDINGS,
                                             .selection = selection,
                                             .wanted = FIND_EVERY_CAUSE,
                                             .keeps_latest = true,
                                             .focus = &inquiry->focus,
                                             .accounts = &inquiry->accounts}};
    inquiry->overview.loads = NAME_MAP_OF(struct device_load, NULL);
    inquiry->overview.users = NAME_MAP_OF(bool, NULL);
}

uint64_t inquiry_needs(void)
{
    return NEED_LABELS | NEED_READ_AHEAD | NEED_MEMORY | NEED_NFS | NEED_SPACE | NEED_FAULTS |
           NEED_HEALTH | NEED_PROCESS_DEVICES | NEED_COMMAND_LINES | NEED_PARENTS | NEED_CGROUPS |
           NEED_WAITS | NEED_TOTALS | table_need(&process_schema) |
           table_need(&active_file_schema) | table_need(&cgroup_schema) | table_need(&wait_schema);
}

static void take_loads(struct overview *seen, struct scope *scope)
{
    const struct frame *frame = scope->frame;
    struct stacks stacks = {0};
    stacks_begin(&stacks, frame);
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row->type == TYPE_TOTAL || !(row->ops_s > 0) || !scope_has(scope, row->device) ||
            layer_that_limits(frame, row) != row)
            continue;
        struct device_load *device = name_map_obtain(&seen->loads, row->device, NULL);
        const char *mount = stack_mount(&stacks, row);
        load_add(&device->load, row);
        text_copy(device->place, sizeof device->place, row->device);
        if (mount != NULL)
            text_append(device->place, sizeof device->place, " (%.120s)", mount);
    }
    stacks_free(&stacks);
}

static bool is_accounted(struct inquiry *inquiry, const struct scope *scope,
                         const struct wait_row *wait)
{
    if (focus_narrows(&inquiry->focus))
        return focus_has(&inquiry->focus, scope->frame, wait->pid, wait->command);
    return scope->selection == NULL || !selection_narrows(scope->selection) ||
           name_map_find(&inquiry->overview.users, say_id(wait->pid).text) != NULL;
}

static void take_waits(struct inquiry *inquiry, struct scope *scope)
{
    const struct frame *frame = scope->frame;
    const struct wait_list waits = waits_of(frame);
    struct name_map *users = &inquiry->overview.users;
    if (users->count >= MOST_USERS)
        name_map_clear(users);
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        if (wait->device != NULL && wait->threads > 0 && scope_has(scope, wait->device))
            name_map_obtain(users, say_id(wait->pid).text, NULL);
    }
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        if (!is_accounted(inquiry, scope, wait))
            continue;
        accounts_take_wait(&inquiry->accounts, frame, wait);
        /* Where the focus waits on a device that cannot be told, any load may be its own. */
        if (!wait->exact && wait->device == NULL && (wait->blocked || wait_is_storage(wait->kind)))
            inquiry->findings.judges_unnamed = true;
    }
}

static void take_gaps(struct inquiry *inquiry, const struct frame *frame)
{
    const struct table_state *scan = &frame_table(frame, &process_schema)->state;
    struct name_map *unseen = &inquiry->overview.unseen;
    size_t index = 0;
    if (scan->partial)
        unseen_note(unseen, "What other users' processes move, and their files: run as root.");
    if (scan->stale_s >= LEAST_EPISODE_S)
        unseen_note(unseen, "Processes: their scan is stuck, perhaps on a hung disk.");
    unseen_note(unseen, scan->trouble);
    unseen_note(unseen, frame_table(frame, &cgroup_schema)->state.trouble);
    /* A live watch ends with its whole list, of which the samples alone show only a part. */
    if (notes_next(frame, "unseen", &(size_t){0}) != NULL)
        name_map_clear(unseen);
    for (const char *note; (note = notes_next(frame, "unseen", &index)) != NULL;)
        unseen_note(unseen, note);
}

static void take_paste(struct overview *seen, const struct frame *frame)
{
    seen->printed_by = frame->printed_by;
    seen->has_times |= !frame->lacks_states && !frame->since_boot;
    unseen_note(&seen->unseen,
                "Programs, files, errors, and what stands on what: these figures have "
                "none of them. 'sudo dmon why' on that machine sees them.");
    if (frame->may_be_since_boot)
        unseen_note(&seen->unseen,
                    "Whether the first block is iostat's average since boot: 'iostat "
                    "-xty 1 60' prints only samples, with their times.");
    if (text_equal(frame->printed_by, "sar"))
        unseen_note(&seen->unseen,
                    "Reads and writes apart, and trouble that is shorter than sar's interval.");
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
    if (frame->printed_by != NULL)
        take_paste(seen, frame);
    if (frame->since_boot)
        return;
    frame = pasted_frame_to_judge(frame, &inquiry->to_judge);
    struct scope scope = {.selection = inquiry->findings.selection, .frame = frame};
    if (!frame->before_period)
        take_gaps(inquiry, frame);
    if (!known(frame->interval_s))
        return;
    if (frame->before_period || notes_next(frame, "aside", &(size_t){0}) != NULL) {
        findings_learn(&inquiry->findings, frame);
        return;
    }
    if (seen->seconds == 0)
        seen->start = timestamp_minus(frame->time, frame->interval_s);
    seen->end = frame->time;
    seen->seconds += frame->interval_s;
    seen->scanned_s += waits_are_seen(frame) ? frame->interval_s : 0;
    seen->has_timed_waits |= waits_are_timed(frame);
    seen->is_traced |= frame_is_traced(frame);
    focus_take(&inquiry->focus, frame);
    take_waits(inquiry, &scope);
    findings_take(&inquiry->findings, frame);
    ruled_out_take(&seen->coverage, &seen->unseen, &scope);
    take_loads(seen, &scope);
    take_curve(seen, frame);
    scope_free(&scope);
}

const struct curve_row *inquiry_curve(const struct inquiry *inquiry)
{
    return inquiry->overview.curve_hits != NULL ? &inquiry->overview.curve : NULL;
}

void inquiry_free(struct inquiry *inquiry)
{
    findings_free(&inquiry->findings);
    frame_free(&inquiry->to_judge);
    finding_free(&inquiry->unplaced);
    finding_free(&inquiry->fallback);
    accounts_free(&inquiry->accounts);
    focus_free(&inquiry->focus);
    name_map_clear(&inquiry->overview.loads);
    name_map_clear(&inquiry->overview.users);
    name_map_clear(&inquiry->overview.unseen);
    free(inquiry->overview.curve_hits);
    inquiry->overview.curve_hits = NULL;
}
