#include "model/attribution.h"

#include <stdlib.h>

#include "util/name_map.h"
#include "util/text.h"

/* What reaches a device that another is built from is that other's I/O once more. */
static void gather_members(const struct frame *frame, struct name_map *members)
{
    char name[DEVICE_NAME_MAX];
    for (size_t i = 0; i < frame->count; i++) {
        const struct disk_row *row = &frame->rows[i];
        const char *parents = row->type != TYPE_PART ? row->parents : NULL;
        while (text_next_word(&parents, ' ', name, sizeof name))
            name_map_obtain(members, name, NULL);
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
static void add_traced(struct scan *merged, size_t scanned_count, const struct process_row *traced)
{
    struct process_row row = *traced;
    struct process_row *scanned =
        bsearch(traced, merged->processes, scanned_count, sizeof row, by_pid);
    if (scanned != NULL) {
        text_copy(row.user, sizeof row.user, scanned->user);
        text_copy(row.waiting_on, sizeof row.waiting_on, scanned->waiting_on);
    }
    /* The first traced row takes the scanned one's place, and the figures that only /proc has. */
    if (scanned != NULL && !known(scanned->read_kib_s)) {
        row.app_read_kib_s = scanned->app_read_kib_s;
        row.app_write_kib_s = scanned->app_write_kib_s;
        row.cancelled_kib_s = scanned->cancelled_kib_s;
        *scanned = row;
    } else {
        *ARRAY_PUSH(merged->processes, merged->count, merged->capacity) = row;
    }
}

void attribution_merge(const struct scan *scanned, const struct scan *traced,
                       const struct frame *frame, struct scan *merged)
{
    scan_copy(merged, scanned);
    if (traced == NULL)
        return;
    struct name_map members = {0};
    struct scan ordered = {0};
    gather_members(frame, &members);
    /* So that cancelled writes go to the device on which the process wrote most. */
    scan_copy(&ordered, traced);
    qsort(ordered.processes, ordered.count, sizeof *ordered.processes, by_writes);
    qsort(merged->processes, merged->count, sizeof *merged->processes, by_pid);
    for (size_t i = 0; i < merged->count; i++)
        merged->processes[i].read_kib_s = merged->processes[i].write_kib_s = UNKNOWN;
    for (size_t i = 0; i < ordered.count; i++)
        if (name_map_find(&members, ordered.processes[i].device) == NULL)
            add_traced(merged, scanned->count, &ordered.processes[i]);
    for (size_t i = 0; i < merged->count; i++) {
        merged->processes[i].read_kib_s = or_zero(merged->processes[i].read_kib_s);
        merged->processes[i].write_kib_s = or_zero(merged->processes[i].write_kib_s);
    }
    merged->measured = true;
    scan_sort(merged);
    scan_free(&ordered);
    name_map_clear(&members);
}
