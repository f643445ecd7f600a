#include "collect/process/attribution.h"
#include "model/tables/disks.h"

#include <stdlib.h>

#include "util/name_map.h"
#include "util/text.h"

/* What reaches a device that another is built from is that other's I/O once more. */
static void gather_members(const struct frame *frame, struct name_map *members)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_list parents = frame_parents(frame, disk_at(frame, i));
        for (size_t p = 0; disk_at(frame, i)->type != TYPE_PART && p < parents.count; p++)
            name_map_obtain(members, parents.rows[p]->device, NULL);
    }
}

static int by_pid(const void *left, const void *right)
{
    const struct process_row *a = left;
    const struct process_row *b = right;
    return (a->pid > b->pid) - (a->pid < b->pid);
}

static int by_writes(const void *left, const void *right)
{
    const struct process_row *a = left;
    const struct process_row *b = right;
    return (a->write_kib_s < b->write_kib_s) - (a->write_kib_s > b->write_kib_s);
}

/* The first `scanned_count` rows are in the order of their pids. */
static void add_traced(struct frame *frame, size_t scanned_count, const struct process_row *traced)
{
    void *rows = frame_open_table(frame, &process_schema)->rows;
    struct process_row *scanned =
        scanned_count > 0 ? bsearch(traced, rows, scanned_count, sizeof *traced, by_pid) : NULL;
    struct process_row row = *traced;
    if (scanned != NULL) {
        row.user = scanned->user;
        row.cmdline = scanned->cmdline;
        row.ppid = scanned->ppid;
        row.parent = scanned->parent;
        row.waiting_on = scanned->ended ? NULL : scanned->waiting_on;
    }
    if (scanned == NULL || scanned->traced) {
        *(struct process_row *)frame_add_row(frame, &process_schema) = row;
        return;
    }
    /* The first traced row replaces the scanned one, and gets the figures that only /proc has. */
    row.app_read_kib_s = scanned->app_read_kib_s;
    row.app_write_kib_s = scanned->app_write_kib_s;
    row.cancelled_kib_s = scanned->cancelled_kib_s;
    *scanned = row;
}

static void forget_scanned_figures(struct table *processes)
{
    for (size_t i = 0; i < processes->count; i++) {
        struct process_row *row = table_row(processes, i);
        row->read_kib_s = row->write_kib_s = 0;
        if (!processes->state.fresh) /* they are of an earlier interval */
            row->app_read_kib_s = row->app_write_kib_s = row->cancelled_kib_s = UNKNOWN;
    }
}

static void join_traced(struct frame *frame, const struct table *traced)
{
    struct table *processes = frame_open_table(frame, &process_schema);
    const size_t scanned_count = processes->count;
    struct name_map members = {0};
    gather_members(frame, &members);
    forget_scanned_figures(processes);
    /* So that cancelled writes go to the device on which the process wrote most. */
    if (traced->count > 1)
        qsort(traced->rows, traced->count, sizeof(struct process_row), by_writes);
    if (scanned_count > 1)
        qsort(processes->rows, scanned_count, sizeof(struct process_row), by_pid);
    for (size_t i = 0; i < traced->count; i++) {
        const struct process_row *row = table_row(traced, i);
        if (name_map_find(&members, row->device) == NULL)
            add_traced(frame, scanned_count, row);
    }
    processes->state.fresh = true;
    processes_sort(processes);
    name_map_clear(&members);
}

void attribution_join(struct frame *frame)
{
    const struct table *traced = frame_table(frame, &traced_process_schema);
    if (traced->state.collected)
        join_traced(frame, traced);
    struct table *processes = frame_open_table(frame, &process_schema);
    struct process_row *rows = processes->rows;
    size_t kept = 0;
    for (size_t i = 0; i < processes->count; i++)
        if (!rows[i].ended)
            rows[kept++] = rows[i];
    processes->count = kept;
}
