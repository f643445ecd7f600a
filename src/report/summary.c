#include "report/summary.h"

#include <stdlib.h>

#include "model/history.h"
#include "report/file_totals.h"
#include "util/text.h"

/* These bound the memory of a log in which devices, or trouble, keep coming. */
enum { MOST_FINDINGS = 10000, MOST_TRACKS = 8 * 1024, CHART_BYTES = 8 * 1024 * 1024 };

static void release_device(void *record)
{
    struct device_summary *device = record;
    free(device->device);
    free(device->earlier_names);
    free(device->label);
    free(device->id);
    free(device->health_detail);
    free(device->processes);
    study_free(device->study);
}

void summary_init(struct summary *summary, const struct selection *selection, bool with_charts)
{
    *summary = (struct summary){.chart_bytes = with_charts ? CHART_BYTES : 0,
                                .timeline.slot_count = TIMELINE_MOST_SLOTS,
                                .findings = {.most = MOST_FINDINGS,
                                             .selection = selection,
                                             .focus = &summary->focus,
                                             .lists_busy = true,
                                             .keeps_worst = true},
                                .programs.counts_processes = true};
    summary->devices = NAME_MAP_OF(struct device_summary, release_device);
}

void summary_share_memory(struct summary *summary, size_t hosts)
{
    if (summary->chart_bytes == 0)
        return;
    summary->chart_bytes = CHART_BYTES / hosts;
    timeline_fit(&summary->timeline, summary->chart_bytes);
}

static void weigh(struct weighted *mean, double value, double weight)
{
    if (known(value * weight)) {
        mean->sum += value * weight;
        mean->weight += weight;
    }
}

static void keep_text(char **slot, const char *text)
{
    if (text != NULL && (*slot == NULL || !text_equal(*slot, text)))
        memory_replace_text(slot, text);
}

/* A program's processes are one entry, or a hundred short runs would each look slight. When the
 * list is full, a newcomer takes the place and the rank of the least busy, so that a heavy
 * process cannot be crowded out by many light ones (the Space-Saving method). */
static struct process_total *total_of(struct device_summary *device, const struct share_row *share)
{
    if (device->processes == NULL)
        device->processes = memory_new(KEPT_PROCESSES, sizeof *device->processes);
    struct process_total *least = &device->processes[0];
    for (size_t i = 0; i < device->process_count; i++) {
        struct process_total *each = &device->processes[i];
        if (strncmp(each->command, share->command, sizeof each->command - 1) == 0)
            return each;
        if (each->rank_bytes < least->rank_bytes)
            least = each;
    }
    if (device->process_count < KEPT_PROCESSES)
        least = &device->processes[device->process_count++];
    *least = (struct process_total){.pid = share->pid, .rank_bytes = least->rank_bytes};
    text_copy(least->command, sizeof least->command, share->command);
    return least;
}

static void take_share(struct device_summary *device, const struct share_row *share, double seconds)
{
    struct process_total *process = total_of(device, share);
    if (process->pid != share->pid)
        process->pid = UNKNOWN;
    process->read_bytes += share->read_kib_s * 1024 * seconds;
    process->write_bytes += share->write_kib_s * 1024 * seconds;
    process->rank_bytes += (share->read_kib_s + share->write_kib_s) * 1024 * seconds;
}

static void take_charts(struct summary *summary, struct device_summary *device,
                        const struct disk_row *row)
{
    struct timeline *timeline = &summary->timeline;
    const bool is_total = row->type == TYPE_TOTAL;
    if (!device->is_charted)
        device->is_charted = is_total || (timeline->track_count < MOST_TRACKS &&
                                          (summary->devices.count < 64 || row_is_active(row)));
    if (!device->is_charted)
        return;
    const double values[CHART_TRACKS] = {
        [CHART_READ] = row->op[OP_READ].kib_s,
        [CHART_WRITE] = row->op[OP_WRITE].kib_s,
        [CHART_OPS] = row->ops_s,
        [CHART_LATENCY] =
            max_known(row->op_ms, max_known(row->op[OP_READ].ms, row->op[OP_WRITE].ms)),
        [CHART_P99] = row->p99_ms,
        [CHART_BUSY] = row->busy_pct,
        [CHART_QUEUE] = max_known(row->queue, row->avg_queue),
        [CHART_MISSES] = 100 - row->hit_pct,
        [CHART_BLOCK_MISSES] = 100 - row->block_cache_hit_pct,
        [CHART_ARC_MISSES] = 100 - row->machine.arc_hit_pct,
        [CHART_CACHED] = row->machine.cached_kib,
        [CHART_DIRTY] = row->machine.dirty_kib,
        [CHART_REFAULT] = row->machine.refault_kib_s,
        [CHART_EVICTED] = row->machine.evicted_kib_s,
    };
    for (size_t i = 0; i < (is_total ? CHART_TRACKS : CHART_ARC_MISSES); i++) {
        if (!known(values[i]))
            continue;
        if (device->charts[i] == NULL) {
            device->charts[i] = timeline_new_track(timeline);
            timeline_fit(timeline, summary->chart_bytes);
        }
        timeline_put(timeline, device->charts[i], values[i]);
    }
}

static void take_figures(struct device_summary *device, const struct frame *frame,
                         const struct disk_row *row)
{
    const double seconds = row->interval_s;
    /* Pasted samples of unknown length add up to nothing, but weigh the same in a mean. */
    const double weight = known(seconds) || frame->printed_by == NULL ? seconds : 1;
    device->seconds += or_zero(seconds);
    for (size_t i = 0; i < OP_KINDS; i++) {
        const double requests = row->op[i].per_s * seconds;
        device->requests[i] = add_known(device->requests[i], requests);
        device->bytes[i] = add_known(device->bytes[i], row->op[i].kib_s * 1024 * seconds);
        weigh(&device->ms[i], row->op[i].ms, row->op[i].per_s * weight);
    }
    weigh(&device->op_ms, row->op_ms, row->ops_s * weight);
    weigh(&device->busy_pct, row->busy_pct, weight);
    weigh(&device->avg_queue, row->avg_queue, weight);
    weigh(&device->ops_s, row->ops_s, weight);
    weigh(&device->hit_pct, row->hit_pct, row->asked_kib_s * seconds);
    const double values[PEAKS] = {
        known(row->kib_s) ? row->kib_s : row->op[OP_READ].kib_s + row->op[OP_WRITE].kib_s,
        row->ops_s,
        row->op_ms,
        row->queue,
        row->busy_pct,
        row->space_used_pct,
        row->p99_ms};
    for (size_t i = 0; i < PEAKS; i++)
        if (known(values[i]) && !(device->peaks[i].value >= values[i]))
            device->peaks[i] = (struct peak){values[i], row->time};
}

static void take_health(struct device_summary *device, const struct disk_row *row)
{
    char word[32];
    device->errors = add_known(device->errors, row->errors);
    if (row->health != NULL && device->health[0] == '\0')
        text_copy(device->health, sizeof device->health, row->health);
    if (!row_is_unwell(row))
        return;
    if (device->health_detail == NULL) {
        device->health[0] = '\0';
        device->unwell_since = row->time;
    }
    keep_text(&device->health_detail, text_or(row->health_detail, ""));
    for (const char *at = row->health; text_next_word(&at, ' ', word, sizeof word);)
        if (!text_has_word(device->health, ' ', word))
            text_append(device->health, sizeof device->health, "%s%s",
                        device->health[0] != '\0' ? " " : "", word);
}

static void take_row(struct summary *summary, const struct frame *frame, const struct disk_row *row,
                     bool with_top)
{
    struct device_summary *device = summary_device_of(summary, frame, row);
    device->type = row->type;
    keep_text(&device->label, row->label);
    keep_text(&device->id, row->id);
    if (summary->makes_studies && row->type != TYPE_TOTAL &&
        (row->interval_s > 0 || frame->printed_by != NULL)) {
        if (device->study == NULL && row_is_active(row))
            device->study = study_new(device->seconds);
        if (device->study != NULL)
            study_take(device->study, &summary->users, row, &summary->focus);
    }
    take_figures(device, frame, row);
    take_health(device, row);
    summary->hides_failures |= row_hides_failures(row);
    summary->names_programs |= row->share_count > 0;
    if (!frame->lacks_states)
        device->stalled_s = add_known(device->stalled_s,
                                      row->state == STATE_STALLED ? or_zero(row->interval_s) : 0);
    for (size_t i = 0; with_top && i < row->share_count; i++)
        take_share(device, share_of(frame, row, i), or_zero(row->interval_s));
    if (summary->chart_bytes > 0)
        take_charts(summary, device, row);
}

static void take_processes(struct summary *summary, const struct frame *frame)
{
    const struct table *processes = frame_table(frame, &process_schema);
    const struct selection *selection = summary->findings.selection;
    const struct disk_row *total = frame_total(frame);
    if (processes->count > 0 && total != NULL) {
        const bool sees_ends = known(total->oldest_ms) || waits_are_timed(frame);
        summary->some_traced |= sees_ends;
        summary->some_untraced |= !sees_ends;
    }
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (focus_has(&summary->focus, frame, process->pid, process->command) &&
            selection_covers_user(selection, frame, process->command, process->device))
            program_totals_take(&summary->programs, process);
    }
    summary->names_programs |= processes->count > 0;
    summary->names_files |= frame_table(frame, &active_file_schema)->count > 0;
    if (!focus_narrows(&summary->focus))
        file_totals_take(&summary->files, frame, selection);
}

static void take_waits(struct summary *summary, const struct frame *frame)
{
    const struct wait_list waits = waits_of(frame);
    double threads[WAIT_CLASSES] = {0};
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        const bool is_elsewhere =
            wait_is_storage(wait->kind) &&
            !selection_covers_user(summary->findings.selection, frame, wait->command, wait->device);
        if (is_elsewhere || !wait_is_a_programs(wait) ||
            !focus_has(&summary->focus, frame, wait->pid, wait->command))
            continue;
        accounts_take_wait(&summary->accounts, frame, wait);
        threads[wait->kind] += wait_is_storage(wait->kind) ? wait->threads : 0;
    }
    double sum = 0;
    const struct track_slots *below = NULL;
    for (size_t kind = 0; summary->chart_bytes > 0 && waits.count > 0 && kind < WAIT_CLASSES;
         kind++) {
        struct track_slots **track = &summary->waiting[kind];
        if (*track == NULL && threads[kind] > 0) {
            *track = timeline_new_track(&summary->timeline);
            if (below != NULL)
                memcpy((*track)->peaks, below->peaks, summary->timeline.slot_count * sizeof(float));
        }
        sum += threads[kind];
        below = *track != NULL ? *track : below;
        if (*track != NULL)
            timeline_put(&summary->timeline, *track, sum);
    }
}

bool summary_take(struct summary *summary, const struct frame *frame, const struct listing *rows,
                  struct error *error)
{
    focus_take(&summary->focus, frame);
    findings_take(&summary->findings, frame);
    if (frame->before_period || frame->since_boot)
        return true;
    summary->seconds += or_zero(frame->interval_s);
    summary->changes_offset |=
        summary->samples > 0 && frame->time.offset_s != summary->previous.offset_s;
    if (summary->samples > 0 && is_gap(summary->previous, frame->time, frame->interval_s))
        summary->gaps++;
    summary->samples++;
    summary->previous = frame->time;
    timeline_advance(&summary->timeline, frame);
    device_users_begin(&summary->users, frame);
    take_processes(summary, frame);
    take_waits(summary, frame);
    summary->lacks_states |= frame->lacks_states;
    /* The processes on `total` may have used any device of the log. */
    const bool has_all = rows->count == disk_count(frame);
    for (size_t i = 0; i < rows->count; i++) {
        const struct disk_row *row = rows->entries[i].row;
        take_row(summary, frame, row, has_all || row->type != TYPE_TOTAL);
    }
    return MAX(summary->devices.count, summary->by_name.count) <= MAX_DEVICES + 1 ||
           fail(error,
                "more than %d devices; choose some with -f, or a shorter time with --from and --to",
                MAX_DEVICES);
}

static int busier_first(const void *left, const void *right)
{
    const struct process_total *a = left;
    const struct process_total *b = right;
    const double difference = (b->read_bytes + b->write_bytes) - (a->read_bytes + a->write_bytes);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->command, b->command);
}

void summary_finish(struct summary *summary)
{
    findings_finish(&summary->findings);
    for (size_t i = 0; i < summary->devices.count; i++) {
        struct device_summary *device = name_map_at(&summary->devices, i);
        if (device->process_count > 1)
            qsort(device->processes, device->process_count, sizeof *device->processes,
                  busier_first);
        device->process_count = MIN(device->process_count, SHOWN_PROCESSES);
        for (size_t p = 0; p < device->process_count; p++)
            device->processes[p].name =
                process_name_of(device->processes[p].command, device->processes[p].pid);
    }
}

void summary_fill_listing(const struct summary *summary, struct listing *listing)
{
    for (int totals = 0; totals <= 1; totals++)
        for (size_t i = 0; i < summary->devices.count; i++) {
            const struct device_summary *device = name_map_at(&summary->devices, i);
            if ((device->type == TYPE_TOTAL) == totals)
                listing_add(listing, device, 0);
        }
}

double summary_moved_bytes(const struct device_summary *device)
{
    return or_zero(device->bytes[OP_READ]) + or_zero(device->bytes[OP_WRITE]);
}

void summary_free(struct summary *summary)
{
    name_map_clear(&summary->by_name);
    name_map_clear(&summary->by_identity);
    name_map_clear(&summary->devices);
    free(summary->handovers);
    findings_free(&summary->findings);
    program_totals_free(&summary->programs);
    accounts_free(&summary->accounts);
    focus_free(&summary->focus);
    device_users_free(&summary->users);
    name_map_clear(&summary->files);
    for (size_t i = 0; i < summary->section_count; i++)
        section_free(&summary->sections[i]);
    timeline_free(&summary->timeline);
}

bool summary_has_unwell(const struct summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++)
        if (((const struct device_summary *)name_map_at(&summary->devices, i))->health_detail !=
            NULL)
            return true;
    return false;
}
