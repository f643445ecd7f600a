/* The most recent frames, for graphs and for stepping back. They are packed, since most figures of
 * most rows are unknown or 0, and bounded both in number and in bytes. */
#pragma once

#include "model/frame.h"

enum { HISTORY_FRAMES = 300 };

/* A zeroed one is empty. Frames are numbered from 0 in the order they were added. */
struct history {
    struct history_slot {
        struct timestamp time;
        double interval_s;
        size_t rows, capacity;
        char *bytes;
    } slots[HISTORY_FRAMES];
    uint64_t first, end;
    size_t bytes;
};

void history_add(struct history *history, const struct frame *frame);
/* The frame's texts point into the history, and last until the next change to it. */
void history_load(const struct history *history, uint64_t number, struct frame *frame);
/* One device's row of one frame. `hint` keeps its place from one call to the next. */
bool history_row(const struct history *history, uint64_t number, const char *device, size_t *hint,
                 struct disk_row *row);
/* True if time is missing before this frame: a restart, a suspend, or lost samples. */
bool history_gap_before(const struct history *history, uint64_t number);
/* `to` is empty. Frames keep their numbers. */
void history_copy(struct history *to, const struct history *from);
void history_clear(struct history *history);

/* The same judgement for any two frames in a row. */
bool is_gap(struct timestamp before, struct timestamp after, double interval_s);
