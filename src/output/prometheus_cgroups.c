#include "output/prometheus_cgroups.h"

#include <stdlib.h>

#include "model/tables/cgroups.h"
#include "output/prometheus_text.h"
#include "util/text.h"
#include "why/account.h"
#include "why/process_facts.h"

/* A recording has only the active ones, so there none is forgotten but for room. */
enum { MOST_ABSENT = 10000 };

struct totals_of_cgroup {
    char *name;
    struct name_map devices; /* each has values, as below */
    int64_t taken_ns;
    double values[]; /* for each column */
};

static void release_cgroup(void *record)
{
    struct totals_of_cgroup *own = record;
    free(own->name);
    name_map_clear(&own->devices);
}

static bool is_of_device(const struct column *column)
{
    return column->adds_up || column->takes_largest;
}

static void make_unknown(double *values, bool only_gauges)
{
    for (size_t i = 0; i < cgroup_schema.count; i++)
        if (!only_gauges || cgroup_schema.columns[i].metric.kind == GAUGE)
            values[i] = UNKNOWN;
}

static void advance(double *values, const struct cgroup_row *row, bool of_device)
{
    for (size_t i = 0; i < cgroup_schema.count; i++) {
        const struct column *column = &cgroup_schema.columns[i];
        if (column->metric.name != NULL && is_of_device(column) == of_device)
            values[i] = metric_advance(column, values[i], row);
    }
}

static void take_row(struct cgroup_totals *totals, const struct cgroup_row *row)
{
    bool added = false;
    struct totals_of_cgroup *own = name_map_obtain(&totals->cgroups, row->cgroup, &added);
    if (added) {
        own->devices.record_size = cgroup_schema.count * sizeof(double);
        make_unknown(own->values, false);
    }
    if (added || own->taken_ns != row->time.ns) {
        own->taken_ns = row->time.ns;
        if (added || !text_equal(own->name, text_or(row->name, "")))
            memory_replace_text(&own->name, text_or(row->name, ""));
        advance(own->values, row, false);
        for (size_t i = 0; i < own->devices.count; i++)
            make_unknown(name_map_at(&own->devices, i), true);
    }
    if (row->device == NULL && !(row->read_kib_s + row->write_kib_s > 0))
        return;
    double *values = name_map_obtain(&own->devices, text_or(row->device, ""), &added);
    if (added)
        make_unknown(values, false);
    advance(values, row, true);
}

static void take_waits(struct cgroup_totals *totals, const struct selection *selection,
                       const struct frame *frame)
{
    const struct table *waits = frame_table(frame, &wait_schema);
    totals->waits.record_size = WAIT_CLASSES * sizeof(double);
    for (size_t i = 0; waits->state.fresh && i < waits->count; i++) {
        const struct wait_row *wait = table_row(waits, i);
        if (!wait_is_storage(wait->kind) || !wait_is_a_programs(wait) ||
            !selection_covers_user(selection, frame, wait->command, wait->device))
            continue;
        const struct process_row *process = process_find(frame, wait->pid);
        const char *cgroup = process != NULL ? text_or(process->cgroup, "") : "";
        double *seconds = name_map_obtain(&totals->waits, cgroup, NULL);
        seconds[wait->kind] += wait->threads * wait->interval_s;
    }
}

static bool is_still_there(void *context, void *record)
{
    const struct cgroup_totals *totals = context;
    const char *path = name_map_name(record);
    return strlen(path) <= 1 || name_map_find(&totals->cgroups, path) != NULL;
}

void cgroup_totals_take(struct cgroup_totals *totals, const struct selection *selection,
                        const struct frame *frame)
{
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    struct scope scope = {.selection = selection, .frame = frame};
    take_waits(totals, selection, frame);
    if (!cgroups->state.fresh)
        return;
    totals->cgroups.record_size =
        sizeof(struct totals_of_cgroup) + cgroup_schema.count * sizeof(double);
    totals->cgroups.release = release_cgroup;
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (row->cgroup == NULL)
            continue;
        const bool is_known = name_map_find(&totals->cgroups, row->cgroup) != NULL;
        const bool is_of_note = is_known || cgroup_is_active(row) || row->limit != NULL ||
                                name_map_find(&totals->waits, row->cgroup) != NULL;
        if (is_of_note &&
            ((is_known && row->device == NULL) || scope_has_user(&scope, row->name, row->device)))
            take_row(totals, row);
    }
    scope_free(&scope);
    if (!totals->keeps_absent || totals->cgroups.count > MOST_ABSENT)
        name_map_sweep(&totals->cgroups);
    name_map_keep_if(&totals->waits, is_still_there, totals);
}

static void add_of_cgroup(struct buf *out, size_t index, const struct totals_of_cgroup *own,
                          bool *headed)
{
    const struct column *column = &cgroup_schema.columns[index];
    const char *path = name_map_name(own);
    if (!is_of_device(column))
        metric_add_column(out, column, LABELS("cgroup", path, "name", own->name),
                          own->values[index], headed);
    for (size_t i = 0; is_of_device(column) && i < own->devices.count; i++) {
        const double *values = name_map_at(&own->devices, i);
        metric_add_column(
            out, column, LABELS("cgroup", path, "name", own->name, "device", name_map_name(values)),
            values[index], headed);
    }
}

void prometheus_add_cgroups(struct buf *out, const struct cgroup_totals *totals)
{
    for (size_t index = 0; index < cgroup_schema.count; index++) {
        bool headed = false;
        for (size_t i = 0;
             cgroup_schema.columns[index].metric.name != NULL && i < totals->cgroups.count; i++)
            add_of_cgroup(out, index, name_map_at(&totals->cgroups, i), &headed);
    }
    if (totals->waits.count > 0)
        metric_add_heading(out, "cgroup_wait_seconds_total", "counter",
                           "Time that its own threads waited for storage, by class.");
    for (size_t i = 0; i < totals->waits.count; i++) {
        const double *seconds = name_map_at(&totals->waits, i);
        for (size_t kind = 0; kind < WAIT_CLASSES; kind++)
            if (seconds[kind] > 0)
                metric_add_sample(
                    out, "cgroup_wait_seconds_total",
                    LABELS("cgroup", name_map_name(seconds), "class", wait_class_words[kind]),
                    seconds[kind]);
    }
}

void cgroup_totals_free(struct cgroup_totals *totals)
{
    name_map_clear(&totals->cgroups);
    name_map_clear(&totals->waits);
}
