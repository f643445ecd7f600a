#include "model/frame.h"

#include <stdlib.h>

#include "model/frame_index.h"
#include "util/text.h"

const char *const state_words[] = {"ok", "new", "reset", "stalled", "suspect", NULL};

static double *figures_of(struct disk_row *row)
{
    return (void *)((char *)row + ROW_FIGURES_AT);
}

void frame_reset(struct frame *frame)
{
    frame->count = 0;
    arena_reset(&frame->texts);
    frame_reindex(frame);
}

struct disk_row *frame_add(struct frame *frame, const char *device, enum device_type type)
{
    if (frame->index == NULL)
        frame_reindex(frame);
    struct disk_row *row = ARRAY_PUSH(frame->rows, frame->count, frame->capacity);
    memset(row, 0, ROW_FIGURES_AT);
    /* All bits set is a NaN. */
    memset(figures_of(row), 0xff, ROW_FIGURES * sizeof(double));
    row->time = frame->time;
    row->interval_s = frame->interval_s;
    row->device = device;
    row->type = type;
    return row;
}

struct disk_row *frame_total(const struct frame *frame)
{
    const bool there = frame->count > 0 && frame->rows[frame->count - 1].type == TYPE_TOTAL;
    return there ? &frame->rows[frame->count - 1] : NULL;
}

void list_add_item(struct buf *list, const char *kind, const char *text)
{
    buf_separate(list, "; ");
    const size_t start = list->length;
    if (kind != NULL)
        buf_printf(list, "%s: ", kind);
    text_add_visible(list, text);
    for (size_t i = start; i < list->length; i++)
        if (list->bytes[i] == ';')
            list->bytes[i] = ',';
}

void frame_add_note(struct frame *frame, const char *kind, const char *text)
{
    struct disk_row *total = frame_total(frame);
    if (total == NULL)
        return;
    struct buf note = {0};
    buf_add_text(&note, text_or(total->note, ""));
    list_add_item(&note, kind, text);
    total->note = arena_text(&frame->texts, note.bytes, note.length);
    buf_free(&note);
}

void frame_free(struct frame *frame)
{
    frame_index_free(frame);
    free(frame->rows);
    arena_free(&frame->texts);
    *frame = (struct frame){0};
}

void row_round(struct disk_row *row)
{
    double *figures = figures_of(row);
    for (size_t i = 1; i < ROW_FIGURES; i++) /* the first is the interval, with six decimals */
        figures[i] = round_thousandths(figures[i]);
}

bool row_is_active(const struct disk_row *row)
{
    return row->ops_s > 0 || row->op[OP_FLUSH].per_s > 0 || row->queue > 0 || row->busy_pct >= 0.1;
}

double row_throttle_kib(const struct disk_row *total)
{
    return (total->memory.dirty_background_kib + total->memory.dirty_limit_kib) / 2;
}
