#include "views/selected_total.h"

#include "model/delta.h"

enum { DEVICE_FIGURES = ROW_FIGURES - HOST_FIGURES };

bool selection_has_own_total(const struct selection *selection)
{
    return selection->names.count > 0 || selection->filter_text != NULL;
}

struct search {
    const struct selection *selection;
    const struct disk_row *top;
    bool found;
};

static bool look_for_selected(void *context, const struct disk_row *row)
{
    struct search *search = context;
    search->found |= row != search->top && selection_covers(search->selection, row);
    return !search->found;
}

void selected_total_parts(const struct selection *selection, const struct frame *frame,
                          struct listing *parts)
{
    parts->count = 0;
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        struct search search = {selection, row, false};
        if (row->type == TYPE_TOTAL || !selection_covers(selection, row))
            continue;
        frame_walk_down(frame, row, look_for_selected, &search);
        if (!search.found)
            listing_add(parts, row, 0);
    }
}

/* What the row's device did in one second. */
static struct delta delta_of_row(const struct disk_row *row)
{
    struct delta delta = {.queue_ms = 1000 * row->avg_queue, .busy_ms = 10 * row->busy_pct};
    for (size_t i = 0; i < OP_KINDS; i++) {
        const struct op_figures *op = &row->op[i];
        delta.op[i] = (struct op_delta){.requests = op->per_s,
                                        .sectors = 2 * op->kib_s,
                                        .merges = op->merges_s,
                                        .ms = op->per_s == 0 ? 0 : op->ms * op->per_s};
    }
    return delta;
}

void selected_total_begin(struct disk_row *total)
{
    double *figures = (void *)((char *)total + ROW_FIGURES_AT);
    for (size_t i = 0; i < DEVICE_FIGURES; i++)
        figures[i] = UNKNOWN;
}

void selected_total_add(struct disk_row *total, const struct disk_row *part)
{
    const struct disk_row before = *total;
    const struct delta added = delta_of_row(part);
    struct delta sum = delta_of_row(total);
    delta_add(&sum, &added);
    total->interval_s = 1;
    delta_fill_row(&sum, total);
    total->interval_s = before.interval_s;
    total->queue = add_known(before.queue, part->queue);
    total->max_ms = max_known(before.max_ms, part->max_ms);
    total->oldest_ms = max_known(before.oldest_ms, part->oldest_ms);
    /* Percentiles do not add up. */
    const bool is_first = !(before.ops_s > 0);
    if (!(part->ops_s > 0))
        return;
    total->p50_ms = is_first ? part->p50_ms : UNKNOWN;
    total->p99_ms = is_first ? part->p99_ms : UNKNOWN;
}

void selected_total_fill(const struct selection *selection, struct arrangement arrangement,
                         const struct frame *frame, struct listing *listing, struct disk_row *total)
{
    const bool is_own = selection_has_own_total(selection) && frame_total(frame) != NULL;
    if (is_own) {
        *total = *frame_total(frame);
        selected_total_parts(selection, frame, listing);
        selected_total_begin(total);
        for (size_t i = 0; i < listing->count; i++)
            selected_total_add(total, listing->entries[i].row);
    }
    selection_fill(selection, arrangement, frame, listing);
    if (is_own)
        listing->entries[listing->count - 1].row = total;
}
